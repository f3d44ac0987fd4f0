"""The estimator of norms: from controls to how unusual anyone else is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError, require_flag
from neurodx.estimators.base import SubjectEstimator, Trained
from neurodx.estimators.cache import part
from neurodx.estimators.checks.profile import Profile
from neurodx.estimators.evidence import Said
from neurodx.estimators.members import Members
from neurodx.estimators.target import Predicted
from neurodx.estimators.training import Method, Training
from neurodx.normative import answers
from neurodx.normative.answers import Standing
from neurodx.normative.chain import NormChain
from neurodx.normative.joined import JoinedNorms
from neurodx.normative.target import Unusualness
from neurodx.normative.view import NormMeasures
from neurodx.persistence.mlmodel import optional_column
from neurodx.text.classes import class_named, control_among
from neurodx.text.wording import counted, listed
from neurodx.views.segments import View

FEWEST_CONTROLS = 8


class RegressionNorms(BaseEstimator):
    """It has nothing to set, and names the method."""


class NormativeModel(SubjectEstimator[NormChain]):
    """Learns from controls alone, and says how unusual each person is among them.

    Parameters
    ----------
    control : str, optional
        The controls' label. By default the class that is plainly named so, or else everyone in a
        cohort of one class or none.
    adjust : bool
        Allow for age and sex, where they are among the covariates.
    view : callable, optional
        By default the measures of `neurodx.measure`, and for the deviation finer ones too.
    check_input, name
        As for `SubjectClassifier`.

    Examples
    --------
    >>> import neurodx
    >>> cohort = neurodx.read("simulated", kind="gait")
    >>> norms = neurodx.NormativeModel().fit(cohort.take(cohort.labels == "control"))
    >>> list(norms.predict(cohort.take(cohort.labels == "als")))[:3]
    ['subject', 'deviation', 'p_value']
    """

    target = Unusualness()
    pools_modalities = False  # A mean over several tests is no measure.
    validation, inner_folds, random_state = 0.0, 2, 0  # Controls are held out by a formula.

    def __init__(
        self,
        control: str | None = None,
        adjust: bool = True,
        view: View | None = None,
        check_input: bool = True,
        name: str | None = None,
    ) -> None:
        self.control = control
        self.adjust = adjust
        self.view = view
        self.check_input = check_input
        self.name = name

    # Before fitting

    def method(self) -> Method:
        return Method(self.view or NormMeasures(), RegressionNorms())

    def method_name(self) -> str:
        return self.name or "norms"

    def check(self, cohort: Cohort) -> None:
        super().check(cohort)
        require_flag("adjust", self.adjust)
        if (count := np.sum(cohort.labels == self._control(cohort))) < FEWEST_CONTROLS:
            raise UserError(
                f"The cohort has {counted(count, 'control')}, and norms need {FEWEST_CONTROLS}. "
                "Add controls, or name their class with the setting control."
            )

    def _control(self, cohort: Cohort) -> str:
        if self.control is not None:
            return class_named("control", self.control, cohort.classes)
        present = sorted(set(cohort.labels) - {""})
        if (found := control_among(cohort.classes)) in present:
            return str(found)
        if len(present) > 1:
            raise UserError(
                f"Norms learn from controls, and none of {listed(present)} is plainly that class. "
                f"Name it, as in control={present[0]}."
            )
        return present[0] if present else ""

    # Fitting

    def _training_on(self, cohort: Cohort, aside: np.ndarray | None) -> Training:
        """Nobody else shapes the view or the input check, or is remembered."""
        control = self._control(cohort)
        chosen = cohort.labels == control
        controls = part(cohort, chosen)
        strata = pd.Categorical([control or "control"] * len(controls))
        nobody = np.zeros(len(controls), dtype=bool)
        training = Training.of(self.method(), controls, controls, strata, nobody)
        # What is implausible for a control may be grave illness, and must not pass for health.
        return replace(training, sets_aside=False)

    @classmethod
    def _fit_models(
        cls, families: Sequence[Sequence[Self]], trainings: Sequence[Training]
    ) -> list[None]:
        return [None] * len(trainings)

    def _fit_chain(self, training: Training, models: None) -> NormChain:
        controls = training.transformed.take(training.learners)
        if controls.values.ndim > 2:
            raise UserError("Norms need a view that gives measures, and not windows of a signal.")
        return NormChain.of(controls, training.cohort.labels[0], self.adjust)

    # With several modalities

    def can_learn(self, people: Cohort) -> bool:
        return len(people) >= FEWEST_CONTROLS - 2  # as a fold leaves

    def _held_out(self, trained: Trained) -> tuple[Cohort, np.ndarray]:
        controls = trained.training.transformed.take(trained.training.learners)
        return controls, self.chain_.held_out(controls)[:, None]

    def _join(self, training: Training, fitted: Members, said: Said) -> NormChain:
        chains = {name: each.estimator.chain_ for name, each in fitted.by_name.items()}
        return JoinedNorms.of_parts(chains, said, training.cohort)

    # Once fitted

    def shifts(self, people: Profile, by_stratum: bool = False) -> pd.DataFrame:
        """Patients are meant to be unlike the controls, so only other controls can show a shift."""
        own = self.target.are_controls(self.chain_, people.strata)
        if not (by_stratum and own.any()):
            return pd.DataFrame({"shifted": np.zeros(0, dtype=bool)})
        return super().shifts(people.take(own))

    def table(self, found: Sequence[Standing]) -> pd.DataFrame:
        return answers.table_of(found, self.chain_, self.record_.simulated)

    def _explained(self, chain: NormChain, cohort: Cohort, predicted: Predicted) -> list[Standing]:
        return list(answers.standings(chain, cohort, predicted))

    def _with_confidence(self, answer: Standing, doubts: list[str]) -> Standing:
        return answer.with_confidence(doubts, self.record_.held_out)

    # Saving

    def about(self) -> dict[str, Any]:
        chain = self.chain_
        return {
            "control": chain.control,
            "controls": chain.controls,
            "smallest_p": 1 / (chain.controls + 1),
            "adjusted_for": chain.adjusted_for,
            **self._modalities,
        }

    def card(self) -> dict[str, Any]:
        card = {**self.about(), **super().card()}
        card["request"] = [*card["request"], *map(optional_column, card["adjusted_for"])]
        return card

    def output_columns(self) -> dict[str, str]:
        return {
            "subject": "string",
            **dict.fromkeys(["deviation", "p_value", *answers.z_columns(self.chain_)], "double"),
            **{"segments": "long", "simulated": "boolean"},
            **dict.fromkeys(("reason", "confidence"), "string"),
        }

    def self_check(self) -> list[np.ndarray]:
        """It holds arrays alone, which no library reads in its own way."""
        return []
