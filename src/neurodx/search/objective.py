"""A trial's score: a metric over subjects, by cross-validation among training subjects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.estimators.base import SubjectEstimator
from neurodx.estimators.target import HeldOut, Target
from neurodx.evaluation.folds.job import FoldJob, run_folds
from neurodx.evaluation.splits import KFold
from neurodx.splitter import FINAL, Fold, Splitter, inner_groups
from neurodx.text.wording import suggest
from neurodx.views.segments import View

Answers: TypeAlias = list[HeldOut] | str  # a fold's, or why it failed


@dataclass(frozen=True)
class TrialScorer:
    target: Target
    cohort: Cohort  # the training subjects, cached
    view: View  # chosen on all of them, so that every trial and inner fold can share it
    validation: float
    inner_folds: int
    seed: int
    metric: str

    def __post_init__(self) -> None:
        if self.metric not in self.target.metrics:
            hint = suggest(self.metric, self.target.metrics)
            raise UserError(f"metric={self.metric} cannot be searched for. {hint}")

    def score(self, answers: Sequence[HeldOut]) -> float:
        return self.target.score(answers, self.metric)

    @cached_property
    def folds(self) -> list[Fold]:
        """The same for every trial, so that their scores differ by their settings alone."""
        strata = np.asarray(self.target.strata(self.cohort))
        groups = inner_groups(strata, self.cohort.groups)
        if (most := Splitter(strata, groups).most_folds) < 2:
            raise UserError("A sweep needs two training subjects of each class. Add subjects.")
        split = KFold(self.validation, min(self.inner_folds, most))
        return [fold for fold in split.folds(strata, self.seed, 1, groups) if fold.repeat != FINAL]

    def job(self, estimator: SubjectEstimator, fold: Fold) -> partial[Answers]:
        """To be called with the cohort."""
        tried = estimator.answers_only()
        tried.set_params(model=tried.method().model, view=self.view)
        return partial(_answers, FoldJob({"trial": tried}, KFold(), fold))


def _answers(job: FoldJob, cohort: Cohort) -> Answers:
    try:
        (outcome,) = run_folds([job], cohort)
    except Exception as error:  # Any settings may be tried, and a failure is a result too.
        return f"{type(error).__name__}: {error}"
    return outcome["answers"]
