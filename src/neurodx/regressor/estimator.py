"""The estimator of scores: from a cohort to an estimate for each recording."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError, require_flag, require_share
from neurodx.estimators.base import SubjectEstimator, Trained
from neurodx.estimators.cache import profile_of
from neurodx.estimators.evidence import Said
from neurodx.estimators.members import Members
from neurodx.estimators.target import Predicted
from neurodx.estimators.training import Method, Training, view_and_model
from neurodx.models.network import MCDropoutRegressor
from neurodx.models.protocols import Network
from neurodx.presets import for_scores
from neurodx.regressor import estimates
from neurodx.regressor.chain import ScoreChain, SegmentRegressor
from neurodx.regressor.estimates import Estimate
from neurodx.regressor.fitting import ScoreModels, fit_all, person_weights, scores_of
from neurodx.regressor.joined import JoinedScores
from neurodx.regressor.scale import Scale, require_ends
from neurodx.regressor.target import Scores
from neurodx.stats.summaries import weighted_median
from neurodx.views.segments import View

FEWEST_WITH_A_MODALITY = 6


class SubjectRegressor(SubjectEstimator[ScoreChain]):
    """Estimates a clinical score for each recording, with an interval. People weigh alike.

    Parameters
    ----------
    model : str, scikit-learn regressor or torch.nn.Module
        A shipped model by name ("ensemble", "few_measures", "cnn_lstm"), or any regressor.
    view : callable, optional
        As for `SubjectClassifier`. A model's estimates of a recording's segments are averaged.
    coverage : float or None
        How often an interval should hold a new person's true score. None makes no intervals.
    scale : pair of float, optional
        The lowest and the highest possible score, at which intervals end. Estimates always stay
        among the training scores.
    check_input, mc_dropout, validation, inner_folds, random_state, name, modalities
        As for `SubjectClassifier`.

    Examples
    --------
    >>> import neurodx
    >>> cohort = neurodx.read("simulated", target="score")
    >>> regressor = neurodx.SubjectRegressor(model="few_measures").fit(cohort)
    >>> list(regressor.predict(cohort))[:5]
    ['subject', 'recording', 'prediction', 'low', 'high']
    """

    target = Scores()

    def __init__(
        self,
        model: Any = "ensemble",
        view: View | None = None,
        coverage: float | None = 0.9,
        scale: Sequence[float] | None = None,
        check_input: bool = True,
        mc_dropout: bool = True,
        validation: float = 0.0,
        inner_folds: int = 5,
        random_state: int = 0,
        name: str | None = None,
        modalities: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.model = model
        self.view = view
        self.coverage = coverage
        self.scale = scale
        self.check_input = check_input
        self.mc_dropout = mc_dropout
        self.validation = validation
        self.inner_folds = inner_folds
        self.random_state = random_state
        self.name = name
        self.modalities = modalities

    # Before fitting

    def method(self) -> Method:
        model = for_scores(self.model) if isinstance(self.model, str) else self.model
        return Method(*view_and_model(self.view, model, MCDropoutRegressor))

    def method_name(self) -> str:
        return self.name or (
            self.model if isinstance(self.model, str) else type(self.model).__name__
        )

    def check(self, cohort: Cohort) -> None:
        super().check(cohort)
        require_flag("mc_dropout", self.mc_dropout)
        if self.coverage is not None:
            require_share("coverage", self.coverage)
        if is_classifier(model := self.method().model):
            raise UserError(
                f"{type(model).__name__} is a classifier, and a score needs a regressor. Choose "
                "the model ensemble, few_measures or cnn_lstm, or one of scikit-learn's regressors."
            )
        if cohort.recordings is not None and cohort.recordings.scores is not None:
            require_ends(self.scale, cohort.recordings.scores)

    def answers_only(self) -> Self:
        return clone(self).set_params(coverage=None)

    def described(self, cohort: Cohort | None = None) -> dict[str, Any]:
        return super().described(cohort) | {"mc_dropout": self.as_fitted.mc_dropout}

    # Fitting

    @classmethod
    def _fit_models(
        cls, families: Sequence[Sequence[Self]], trainings: Sequence[Training]
    ) -> list[ScoreModels]:
        shared = [
            ScoreModels(first.method().model, training, first.inner_folds, first.random_state)
            for (first, *_), training in zip(families, trainings, strict=True)
        ]
        fit_all(
            fit
            for family, models in zip(families, shared, strict=True)
            for fit in models.fits(calibrated=any(each.coverage for each in family))
        )
        return shared

    def _fit_chain(self, training: Training, models: ScoreModels) -> ScoreChain:
        chain = self._uncalibrated(training.cohort, models.model)
        if self.coverage is None:
            return chain
        unseen, cases = models.unseen.under(self.mc_dropout).means, models.calibration
        return chain.calibrated(
            unseen, scores_of(cases), cases.subjects, not len(models.validation)
        )

    def _uncalibrated(self, cases: Cohort, model: SegmentRegressor) -> ScoreChain:
        scale = Scale.of(cases.target or "score", scores_of(cases), self.scale)
        guess = weighted_median(scores_of(cases), person_weights(cases))
        return ScoreChain(model, scale, self.mc_dropout, guess, self.coverage)

    # With several modalities

    def member(self, modality: str) -> Self:
        """With a coverage, it estimates its training cases out of fold."""
        return super().member(modality).set_params(coverage=self.coverage or 0.9)

    def can_learn(self, people: Cohort) -> bool:
        return len(people) >= FEWEST_WITH_A_MODALITY and np.ptp(scores_of(people)) > 0

    def _held_out(self, trained: Trained) -> tuple[Cohort, np.ndarray]:
        unseen = trained.models.unseen.under(self.mc_dropout).means
        return trained.models.calibration, self.chain_.within_scale(unseen)[:, None]

    def _join(self, training: Training, fitted: Members, said: Said) -> ScoreChain:
        plain = self._uncalibrated(training.cohort, SegmentRegressor(None))
        out_of_fold = not training.aside.any()
        return JoinedScores.of(plain, said, fitted.pooled, training.cohort, out_of_fold)

    # Once fitted

    def _refitted(self, params: dict[str, Any]) -> dict[str, Any]:
        chain, held_out = self.chain_, self.record_.held_out
        if (coverage := params.get("coverage", chain.coverage)) is not None:
            require_share("coverage", coverage)
            if chain.margins is None:
                raise UserError("This model was trained without intervals. Train it again.")
        scale = chain.scale.ending(params["scale"]) if "scale" in params else chain.scale
        if held_out and (coverage, scale) != (chain.coverage, chain.scale):
            lost = ("coverage", "interval_width")
            kept = {key: each for key, each in held_out.scores.items() if not key.startswith(lost)}
            held_out = replace(held_out, scores=kept)
        return super()._refitted(params) | {
            "chain_": replace(chain, coverage=coverage, scale=scale),
            "record_": replace(self.record_, held_out=held_out),
        }

    def table(self, answers: Sequence[Estimate]) -> pd.DataFrame:
        return estimates.table_of(answers, self.chain_, self.record_.simulated)

    def table_of_recordings(self, cohort: Cohort) -> pd.DataFrame:
        """Every estimate is a recording's."""
        return self.table(self.explain(cohort, profile_of(cohort)))

    def _explained(self, chain: ScoreChain, cohort: Cohort, predicted: Predicted) -> list[Estimate]:
        ranges, bands = self.reference_.measures, list(self.record_.subjects)
        return estimates.estimates(chain, cohort, predicted, ranges, bands)

    def _with_confidence(self, answer: Estimate, doubts: list[str]) -> Estimate:
        return answer.with_confidence(doubts, self.record_.held_out)

    # Saving

    def about(self) -> dict[str, Any]:
        chain = self.chain_
        return super().about() | {
            "score": chain.scale.name,
            "coverage": chain.coverage,
            "margin": chain.margin,
            "noise": chain.noise,
        }

    def card(self) -> dict[str, Any]:
        scale, about = self.chain_.scale, self.about()
        read_by = {key: about[key] for key in ("score", "coverage", "margin", "noise")}
        return {**read_by, "range": [scale.lowest, scale.highest], **super().card()}

    def output_columns(self) -> dict[str, str]:
        numbers = ["prediction", "low", "high", "model_uncertainty"]
        if self.chain_.scale.is_rating:
            numbers.insert(3, "grade")
        return {
            **dict.fromkeys(("subject", "recording"), "string"),
            **dict.fromkeys(numbers, "double"),
            **{"segments": "long", "simulated": "boolean"},
            **dict.fromkeys(("reason", "confidence"), "string"),
        }

    def self_check(self) -> list[np.ndarray]:
        """In parts of the scale. A network is left out: it is only its weights."""
        model, measures = self.chain_.model.estimator, self.reference_.measures
        if measures is None or isinstance(model, Network):
            return []
        scale = self.chain_.scale
        return [np.ravel(model.predict(measures.rows())) / (scale.highest - scale.lowest)]
