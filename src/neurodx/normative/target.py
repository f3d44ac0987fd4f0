"""The target of norms: how unusual a person is. Labels only say who the controls are."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from neurodx.data.checks import check_people
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.estimators.target import Rows, Summary, Tables, Target, Test, Tested, sample_of
from neurodx.evaluation.tables.rows import held_out_fields, subjects_table
from neurodx.normative.answers import z_columns
from neurodx.normative.chain import NormChain
from neurodx.normative.evidence import TASK, evidence
from neurodx.normative.held_out import HeldOutDeviations, Ranked
from neurodx.splitter import Fold, permuted
from neurodx.stats.intervals import Estimate, Interval, Sample
from neurodx.text.classes import CONTROLS

STRATUM = 10  # people; a smaller class could not be in every fold
COLUMNS = {  # of `subjects.csv`, with their fields in `HeldOutDeviations`
    "subject": "subjects",
    "label": "labels",
    "control": "is_control",
    "deviation": "deviations",
    "p_value": "p_values",
}


class Unusualness(Target[HeldOutDeviations]):
    name = "deviation"
    metrics = ("auc",)
    has_importance = False  # The z-scores say which measures matter.

    def checked(self, cohort: Cohort) -> Cohort:
        check_people(cohort)
        return cohort

    def external(self, chain: NormChain, cohort: Cohort) -> Cohort:
        if chain.control and not cohort.labels.any():
            raise UserError("The cohort has no labels. Set data.label, or use neurodx predict.")
        return self.checked(cohort)

    def are_controls(self, chain: NormChain, labels: np.ndarray) -> np.ndarray:
        """Another cohort may have another word for them."""
        own = np.array([each.casefold() == chain.control.casefold() for each in labels])
        return own if own.any() else np.array([bool(CONTROLS.fullmatch(each)) for each in labels])

    def strata(self, cohort: Cohort) -> pd.Categorical:
        """Small classes, such as a few carriers, go with the largest."""
        labels = pd.Series(cohort.labels)
        small = labels.map(labels.value_counts()) < STRATUM
        return pd.Categorical(labels.mask(small, labels.mode()[0]))

    def permuted(self, cohort: Cohort, random: np.random.Generator) -> Cohort:
        return replace(cohort, labels=permuted(cohort.labels, cohort.groups, random))

    def tested(self, test: Test) -> Tested[HeldOutDeviations]:
        if test.predicted is None:
            return Tested([])
        people, found, chain = test.cohort, test.predicted.answers, test.chain
        is_control = people.labels == chain.control
        if not test.fold.learners.any():
            is_control = self.are_controls(chain, people.labels)
        held_out = HeldOutDeviations(
            task=TASK,
            method=test.method,
            subjects=people.subjects,
            groups=people.groups,
            labels=people.labels,
            is_control=is_control,
            deviations=found.values,
            p_values=found.p_values,
        )
        if test.fold.repeat > 0:
            return Tested([held_out])
        rows: Rows = {"task": TASK, "method": test.method, "subject": people.subjects}
        rows |= {"label": people.labels, "controls": chain.controls}
        rows |= dict(zip(z_columns(chain), found.z.T, strict=False))
        return Tested([held_out], [("z_scores", rows)])

    def table(self, answers: Sequence[HeldOutDeviations]) -> pd.DataFrame:
        return subjects_table(answers, COLUMNS)

    def parsed(self, subjects: pd.DataFrame) -> list[HeldOutDeviations]:
        labelled = subjects.fillna({"label": ""})
        return [HeldOutDeviations(**each) for each in held_out_fields(labelled, COLUMNS)]

    def score(self, answers: Sequence[HeldOutDeviations], metric: str) -> float:
        return float(_area(answers, sample_of(answers)).value)

    def headline(self, answers: Sequence[HeldOutDeviations], sample: Sample) -> Interval:
        return sample.of_share(_area(answers, sample))

    def gain(
        self,
        answers: Sequence[HeldOutDeviations],
        others: Sequence[HeldOutDeviations],
        sample: Sample,
    ) -> Interval:
        return sample.of_difference(_area(answers, sample), _area(others, sample))

    def can_score(self, answers: Sequence[HeldOutDeviations]) -> bool:
        ranked = Ranked.of(answers, sample_of(answers))
        return bool(ranked.controls.any() and ranked.patients.any())

    def evidence(
        self,
        cohort: Cohort,
        folds: Sequence[Fold],
        answers: Sequence[HeldOutDeviations],
        tables: Tables,
        about: Mapping[str, Any],
    ) -> tuple[Summary, Tables]:
        sample = sample_of(answers)
        methods = {name: Ranked.of(own, sample) for name, own in self.by_method(answers).items()}
        return evidence(cohort, methods, tables["z_scores"], about["primary_method"])

    def compared(
        self, summary: Summary, answers: Sequence[HeldOutDeviations], sample: Sample
    ) -> Iterator[tuple[Hashable, Rows, Estimate]]:
        methods = self.by_method(answers)
        for method in sorted(methods, key=lambda name: name != summary["primary_method"]):
            area, scores = _area(methods[method], sample), summary["scores"][TASK][method]
            row = {"method": method, "task": TASK, "subjects": (area.weights > 0).sum()}
            row |= {"repeats": len(area.repeats), "chance": 0.5}
            row |= {name: scores[name] for name in ("flagged", "false_alarms")}
            yield TASK, row | sample.of_share(area).named("auc"), area

    def differences(self, scores: Estimate, reference: Estimate, sample: Sample) -> Rows:
        return sample.of_difference(scores, reference).named("auc_difference")


def _area(answers: Sequence[HeldOutDeviations], sample: Sample) -> Estimate:
    ranked = Ranked.of(answers, sample)
    if (area := ranked.scores(ranked.patients).get("auc")) is None:
        raise UserError(
            "This needs an AUC, and so both controls and patients. Add labelled people."
        )
    return area
