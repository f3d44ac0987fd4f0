"""A trial's score: a metric over subjects, by cross-validation among training subjects."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.classifier.profile import Profile
from neurodx.classifier.scheme import MULTICLASS
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.evaluation.fold import FoldJob, run_folds
from neurodx.evaluation.metrics import balanced_accuracy
from neurodx.evaluation.rows import table_of
from neurodx.evaluation.schedule import answers_only
from neurodx.evaluation.splits import FINAL, Fold, KFold
from neurodx.splitter import Splitter, inner_groups
from neurodx.text.wording import suggest

Answers: TypeAlias = pd.DataFrame | str  # a fold's rows of `subjects.csv`, or why it failed
METRICS = ("balanced_accuracy", "auc")


@dataclass(frozen=True)
class TrialScorer:
    seen: Cohort  # the training subjects, through the model's view
    profile: Profile
    validation: float
    inner_folds: int
    seed: int
    metric: str = "balanced_accuracy"

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise UserError(
                f"metric={self.metric} cannot be searched for. {suggest(self.metric, METRICS)}"
            )

    def score(self, answers: pd.DataFrame) -> float:
        """Of rows of `subjects.csv`. No answer counts as a wrong one, or as a toss-up."""
        if self.metric == "balanced_accuracy":
            return balanced_accuracy(answers)
        classes = self.seen.classes
        areas = [
            roc_auc_score(own, answers[f"p_{name}"].fillna(1 / len(classes)))
            for name in classes
            if 0 < (own := answers["label"] == name).mean() < 1
        ]
        return float(np.mean(areas)) if areas else 0.5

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
        """To be called with `seen` and `profile`."""
        return partial(_answers, FoldJob({"trial": answers_only(classifier)}, KFold(), fold))


def _answers(job: FoldJob, seen: Cohort, profile: Profile) -> Answers:
    try:
        (outcome,) = run_folds([job], seen, profile)
    except Exception as error:  # Any settings may be tried, and a failure is a result too.
        return f"{type(error).__name__}: {error}"
    tables = outcome["tables"]
    return table_of([r for name, r in tables if name == "subjects" and r["task"] == MULTICLASS])
