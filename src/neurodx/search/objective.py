"""A trial's score: balanced accuracy over subjects, by cross-validation among training subjects."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeAlias

import pandas as pd

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.classifier.scheme import MULTICLASS
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.evaluation.fold import FoldJob, run_folds
from neurodx.evaluation.rows import table_of
from neurodx.evaluation.run import answers_only
from neurodx.evaluation.splits import FINAL, Fold, KFold
from neurodx.splitter import Splitter, inner_groups

Answers: TypeAlias = pd.DataFrame | str  # a fold's rows of `subjects.csv`, or why it failed


@dataclass(frozen=True)
class Objective:
    seen: Cohort  # the training subjects, through the model's view
    validation: float
    inner_folds: int
    seed: int

    @cached_property
    def folds(self) -> list[Fold]:
        """The same for every trial, so that their scores differ by their settings alone."""
        labels = self.seen.labels
        groups = inner_groups(labels, self.seen.groups)
        if (most := Splitter(labels, groups).most_folds) < 2:
            raise UserError("A sweep needs two training subjects of each class. Add subjects.")
        folds = KFold(self.validation, min(self.inner_folds, most)).folds(
            labels, self.seed, 1, groups
        )
        return [fold for fold in folds if fold.repeat != FINAL]

    def job(self, classifier: SubjectClassifier, fold: Fold) -> partial[Answers]:
        """To be called with `seen`."""
        return partial(_answers, FoldJob({"trial": answers_only(classifier)}, KFold(), fold))


def _answers(job: FoldJob, seen: Cohort) -> Answers:
    try:
        (outcome,) = run_folds([job], seen)
    except Exception as error:  # Any settings may be tried, and a failure is a result too.
        return f"{type(error).__name__}: {error}"
    tables = outcome["tables"]
    return table_of([r for name, r in tables if name == "subjects" and r["task"] == MULTICLASS])
