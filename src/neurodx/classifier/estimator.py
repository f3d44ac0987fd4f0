"""The estimator of classes: from a cohort to a diagnosis of each subject."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from neurodx.classifier.answers import diagnosis
from neurodx.classifier.answers.calibration import (
    SETTINGS,
    Calibration,
    model_shares,
    stated_shares,
)
from neurodx.classifier.answers.chain import ClassChain
from neurodx.classifier.answers.confidence import restated
from neurodx.classifier.answers.diagnosis import Diagnosis
from neurodx.classifier.answers.joined import JoinedClasses, log_probabilities
from neurodx.classifier.answers.reasons import explanations
from neurodx.classifier.fitting.method import ClassMethod
from neurodx.classifier.fitting.segment_models import SegmentModels
from neurodx.classifier.scheme import MULTICLASS, Scheme, Task, answering, chosen_positive, join
from neurodx.classifier.target import Classes
from neurodx.data.checks import require_labels
from neurodx.data.cohort import Cohort
from neurodx.decisions.decision import Decision
from neurodx.errors import UserError, require_flag, require_share
from neurodx.estimators.base import SubjectEstimator, Trained
from neurodx.estimators.evidence import Said
from neurodx.estimators.members import Members
from neurodx.estimators.record import described
from neurodx.estimators.target import Predicted
from neurodx.estimators.training import Training
from neurodx.models.protocols import Network, has_probabilities
from neurodx.models.segments import Fit, fit_all
from neurodx.views.segments import View

FEWEST_OF_A_CLASS = 3  # who have a modality
CUTS = ("sensitivity", "threshold")


class SubjectClassifier(SubjectEstimator[ClassChain]):
    """Diagnoses subjects: a model predicts each segment, and a decision joins the predictions.

    On a fitted classifier, `set_params` applies `coverage`, `calibrate`, `positive`, `sensitivity`,
    `threshold`, `prevalence` and `check_input` at once. The others wait for the next `fit`.

    Parameters
    ----------
    model : str, scikit-learn classifier or torch.nn.Module
        A shipped model by name ("ensemble", "psmerge", "trees", "cnn_lstm", …), or any classifier.
    view : callable, optional
        What the model sees of a cohort, such as `Description()`. A named model brings its own,
        a network sees windows, and any other model sees the rows as they are.
    decision : str, scikit-learn classifier or Decision
        "mean", "vote", "tree", "forest" or "psmerge"; or a classifier of subject features.
    scheme : str or Scheme
        The tasks that get a model: "multiclass", "ovo", "ova", "ovo_ova" or "all".
    coverage : float or None
        How often a prediction set should hold the true class, for each class. None makes no sets.
    calibrate : bool
        Scale the probabilities, so that the method is as often right as it is sure.
    positive : str, optional
        The class that sensitivity is about. Of two, it is the one that is not the controls.
    sensitivity : float, optional
        Cut the positive class's probability so that this share of it is found.
    threshold : float, optional
        Or cut it at this probability.
    prevalence : float, optional
        How common the positive class is where the model will be used. It moves the probabilities,
        and no answer.
    check_input : bool
        Treat what is implausible as missing, and give no answer that rests on it.
    mc_dropout : bool
        False asks a network once, with dropout off.
    validation : float
        A share of the subjects that is kept from the model, for the decision and the calibration.
        With 0 these learn from out-of-fold predictions.
    inner_folds : int
        How many folds give those predictions.
    random_state : int
        Seeds the model, the decision and the inner folds.
    name : str, optional
        What results call the method.
    class_names : dict, optional
        Full names for reasons and pages, such as {"hd": "Huntington's disease"}.
    modalities : dict, optional
        Settings that differ for a modality, such as {"gait": {"model": "cnn_lstm"}}.

    Examples
    --------
    >>> import neurodx
    >>> cohort = neurodx.read("simulated", kind="gait")
    >>> classifier = neurodx.SubjectClassifier(model="psmerge", decision="vote").fit(cohort)
    >>> new_people = neurodx.read("simulated", kind="gait", seed=1, subjects=8)
    >>> len(classifier.predict(new_people)[["subject", "prediction", "set"]])
    8
    """

    target = Classes()

    def __init__(
        self,
        model: Any = "ensemble",
        view: View | None = None,
        decision: Any = "mean",
        scheme: Scheme | str = "multiclass",
        coverage: float | None = 0.9,
        calibrate: bool = True,
        positive: str | None = None,
        sensitivity: float | None = None,
        prevalence: float | None = None,
        check_input: bool = True,
        mc_dropout: bool = True,
        validation: float = 0.0,
        inner_folds: int = 5,
        random_state: int = 0,
        name: str | None = None,
        class_names: Mapping[str, str] | None = None,
        threshold: float | None = None,
        modalities: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.model = model
        self.view = view
        self.decision = decision
        self.scheme = scheme
        self.coverage = coverage
        self.calibrate = calibrate
        self.positive = positive
        self.sensitivity = sensitivity
        self.prevalence = prevalence
        self.check_input = check_input
        self.mc_dropout = mc_dropout
        self.validation = validation
        self.inner_folds = inner_folds
        self.random_state = random_state
        self.name = name
        self.class_names = class_names
        self.threshold = threshold
        self.modalities = modalities

    @property
    def classes_(self) -> tuple[str, ...]:
        return self.chain_.classes

    def full_names(self) -> dict[str, str]:
        given = {str(name): full for name, full in (self.class_names or {}).items()}
        given = self.inputs_.class_names | given
        return {name: str(given.get(name, name)) for name in self.classes_}

    # Before fitting

    def method(self) -> ClassMethod:
        return ClassMethod.of(self.view, self.model, self.decision, self.scheme)

    def method_name(self) -> str:
        parts = [self.model] if self.decision == "mean" else [self.model, self.decision]
        return self.name or "_".join(p if isinstance(p, str) else type(p).__name__ for p in parts)

    def check(self, cohort: Cohort) -> None:
        super().check(cohort)
        require_labels(cohort)
        require_flag("mc_dropout", self.mc_dropout)
        _check_answers(vars(self), cohort.present_classes)
        for key in CUTS:
            if vars(self)[key] and not self.has_one_answer(cohort):
                raise UserError(f"{key} needs an answer among all classes. Set scheme.multiclass.")
        if cohort.parts and not self.has_one_answer(cohort):
            raise UserError(
                "Modalities join in an answer among all classes. Set scheme.multiclass."
            )

    def has_one_answer(self, cohort: Cohort) -> bool:
        return self.method().scheme.answers(cohort.classes)

    def answers_only(self) -> Self:
        scheme = self.method().scheme.answering()
        return clone(self).set_params(scheme=scheme, coverage=None, calibrate=False)

    def described(self, cohort: Cohort | None = None) -> dict[str, Any]:
        settings = self.as_fitted if cohort is None else self
        method = settings.method()
        decision = described(method.decision.rule)
        decision["settings"] |= {"features": method.decision.features}
        if cohort is None:
            assumed, calibrated = self.chain_.assumed, self.chain_.calibration.calibrate
        else:
            assumed, calibrated = self._assumed(method, cohort, self.prevalence), self.calibrate
        return super().described(cohort) | {
            "decision": decision,
            "scheme": described(method.scheme)["settings"],
            "calibrated": calibrated,
            "mc_dropout": settings.mc_dropout,
            "assumed_shares": assumed,
        }

    # Fitting

    @classmethod
    def _fit_models(
        cls, families: Sequence[Sequence[Self]], trainings: Sequence[Training]
    ) -> list[SegmentModels]:
        """The networks of all trainings learn side by side."""
        shared: list[SegmentModels] = []
        fits: list[Fit] = []
        for family, training in zip(families, trainings, strict=True):
            first, methods = family[0], [each.method() for each in family]
            model, scheme, classes = methods[0].model, methods[0].scheme, training.cohort.classes
            tasks = scheme.tasks(classes)
            models = SegmentModels(model, tasks, training, first.inner_folds, first.random_state)
            calibrated = scheme.answers(classes) and any(each._calibrates for each in family)
            decisions = [each.decision for each in methods]
            fits += models.fits(decisions, answering(tasks) if calibrated else [])
            shared.append(models)
        fit_all(fits)
        return shared

    def _fit_chain(self, training: Training, models: SegmentModels) -> ClassChain:
        method, classes = self.method(), training.cohort.classes
        decision, dropout = method.decision, self.mc_dropout
        out_of_sample = None
        if decision.learns or len(models.validation):
            out_of_sample = {t: models.out_of_sample(t, decision, dropout) for t in models.models}
        chain = ClassChain(
            classes,
            tuple(models.task_model(task, decision, dropout) for task in models.models),
            self._calibration(method, models),
            self._assumed(method, models.calibration),
            dropout,
            method.scheme,
            out_of_sample,
        )
        asked = {key: vars(self)[key] for key in SETTINGS}
        if not method.scheme.answers(classes):
            asked |= {"coverage": None, "calibrate": False}
        return _under(chain, asked)

    @property
    def _calibrates(self) -> bool:
        return bool(self.calibrate or self.coverage or self.sensitivity)

    def _calibration(self, method: ClassMethod, models: SegmentModels) -> Calibration:
        decision, classes = method.decision, models.calibration.classes
        targets = Task(MULTICLASS, classes).targets(models.calibration.labels)
        if not (self._calibrates and method.scheme.answers(classes)):
            return Calibration()
        if not models.can_calibrate(decision):
            return Calibration.on(np.zeros((0, len(classes))), targets[:0])
        return Calibration.on(self._unseen(decision, models), targets)

    def _unseen(self, decision: Decision, models: SegmentModels) -> np.ndarray:
        tasks = answering(list(models.models))
        unseen = {task: models.probabilities(task, decision, self.mc_dropout) for task in tasks}
        return join(unseen, models.calibration.classes)

    def _assumed(
        self, method: ClassMethod, learned_from: Cohort, prevalence: float | None = None
    ) -> dict[str, float]:
        """How common the probabilities take each class to be."""
        classes = learned_from.classes
        sizes = np.array([np.sum(learned_from.labels == name) for name in classes])
        shares = model_shares(method.model, method.decision, sizes)
        if prevalence is not None:
            positive = classes.index(chosen_positive(self.positive, classes) or "")
            shares = stated_shares(shares, positive, prevalence)
        return dict(zip(classes, shares.tolist(), strict=True))

    # With several modalities

    def member(self, modality: str) -> Self:
        """Sets and cuts are for the joined answer."""
        own = super().member(modality)
        plain = dict.fromkeys(("coverage", "prevalence", *CUTS))
        return own.set_params(scheme=own.method().scheme.answering(), calibrate=True, **plain)

    def wording(self) -> dict[str, Any]:
        return {"class_names": self.full_names()}

    def can_learn(self, people: Cohort) -> bool:
        return all(np.sum(people.labels == name) >= FEWEST_OF_A_CLASS for name in people.classes)

    def _held_out(self, trained: Trained) -> tuple[Cohort, np.ndarray]:
        models, decision = trained.models, self.method().decision
        if not models.can_calibrate(decision):
            return models.calibration.take(np.zeros(0, dtype=int)), np.zeros(0)
        scaled = self.chain_.calibration.scaled(self._unseen(decision, models))
        return models.calibration, log_probabilities(scaled)

    def _join(self, training: Training, fitted: Members, said: Said) -> ClassChain:
        chain = JoinedClasses.of(said, fitted.pooled, training.cohort)
        return _under(chain, {key: vars(self)[key] for key in SETTINGS})

    # Once fitted

    def _refitted(self, params: dict[str, Any]) -> dict[str, Any]:
        if any(key in params for key in CUTS):  # A new cut takes the old one's place.
            kept = {} if any(params.get(key) for key in CUTS) else vars(self)
            params = {key: kept.get(key) for key in CUTS} | params
        fitted = super()._refitted(params) | {key: params[key] for key in CUTS if key in params}
        if asked := {key: params[key] for key in SETTINGS if key in params}:
            _check_answers(vars(self) | asked, self.classes_)
            chain = _under(self.chain_, {"positive": self.positive} | asked)
            held_out = self.record_.held_out and restated(self.record_.held_out, self.chain_, chain)
            fitted |= {"chain_": chain, "record_": replace(self.record_, held_out=held_out)}
        return fitted

    def recentred(self, train: Cohort, test: Cohort) -> Self:
        moved = copy(self)
        moved.chain_ = self.chain_.recentred(train, test)
        return moved

    def table(self, answers: Sequence[Diagnosis]) -> pd.DataFrame:
        return diagnosis.table_of(answers, self.classes_, self.record_.simulated)

    def _explained(
        self, chain: ClassChain, cohort: Cohort, predicted: Predicted
    ) -> list[Diagnosis]:
        ranges, names = self.reference_.measures, self.full_names()
        reasons = explanations(chain, cohort, predicted, ranges, names)
        return diagnosis.diagnoses(cohort, predicted.answers.tasks[MULTICLASS], reasons)

    def _with_confidence(self, answer: Diagnosis, doubts: list[str]) -> Diagnosis:
        return answer.with_confidence(doubts, self.record_.held_out, self.full_names())

    # Saving

    def about(self) -> dict[str, Any]:
        chain, calibration = self.chain_, self.chain_.calibration
        return super().about() | {
            "coverage": calibration.coverage,
            "positive": chain.positive,
            "sensitivity": calibration.sensitivity,
            "prevalence": calibration.prevalence,
            "threshold": calibration.threshold,
            "assumed": chain.assumed,
        }

    def card(self) -> dict[str, Any]:
        about = self.about()
        read_by = {key: about[key] for key in ("coverage", "assumed", "threshold")}
        return {"classes": list(self.classes_), **super().card(), **read_by}

    def output_columns(self) -> dict[str, str]:
        return {
            **dict.fromkeys(("subject", "prediction"), "string"),
            **{f"p_{name}": "double" for name in self.classes_},
            **dict.fromkeys(("data_uncertainty", "model_uncertainty"), "double"),
            **{"set": "string", "segments": "long", "simulated": "boolean"},
            **dict.fromkeys(("reason", "confidence"), "string"),
        }

    def self_check(self) -> list[np.ndarray]:
        """A network is left out: it is only its weights."""
        asked, measures = [], self.reference_.measures
        for each in self.chain_.tasks:
            if measures and not isinstance(each.model.estimator, Network):
                asked.append((each.model.estimator, measures.rows()))
            if each.ranges:
                asked.append((each.decision.rule, each.ranges.rows()))
        return [
            part.predict_proba(rows) if has_probabilities(part) else part.predict(rows)
            for part, rows in asked
        ]


def _check_answers(settings: Mapping[str, Any], classes: tuple[str, ...]) -> None:
    require_flag("calibrate", settings["calibrate"])
    for key in ("coverage", "prevalence", *CUTS):
        if settings[key] is not None:
            require_share(key, settings[key])
    if all(settings[key] for key in CUTS):
        raise UserError("sensitivity and threshold each set the cut. Give one of them.")
    positive = chosen_positive(settings["positive"], classes)
    for key in ("prevalence", *CUTS):
        if settings[key] and positive is None:
            raise UserError(f"{key} is about one class. Name it, as in positive={classes[-1]}.")


def _under(chain: ClassChain, asked: dict[str, Any]) -> ClassChain:
    """The same for settings as a user gives them."""
    positive = chosen_positive(asked["positive"], chain.classes)
    asked = asked | {"positive": None if positive is None else chain.classes.index(positive)}
    if asked.get("sensitivity"):  # The threshold then follows from it.
        del asked["threshold"]
    return chain.under(**asked)
