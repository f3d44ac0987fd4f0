"""A trial's score: balanced accuracy over subjects, by cross-validation among training subjects."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.diagnosis.method import Family
from neurodx.diagnosis.scheme import MULTICLASS, Task
from neurodx.errors import UserError
from neurodx.evaluation.job import Job
from neurodx.evaluation.splits import FINAL, Fold, KFold

Answers: TypeAlias = pd.DataFrame | str  # a fold's rows of `subjects.csv`, or why it failed


@dataclass(frozen=True)
class Objective:
    seen: Cohort  # the training subjects, through the model's view
    tasks: list[Task]
    validation: float
    inner_folds: int
    seed: int

    @cached_property
    def folds(self) -> list[Fold]:
        """The same for every trial, so that their scores differ by their settings alone."""
        smallest = int(np.unique(self.seen.labels, return_counts=True)[1].min())
        if smallest < 2:
            raise UserError("A sweep needs two training subjects of each class. Add subjects.")
        split = KFold(self.validation, min(self.inner_folds, smallest))
        return [f for f in split.folds(self.seen.labels, self.seed, 1) if f.repeat != FINAL]

    def job(self, family: Family, fold: Fold) -> partial[Answers]:
        return partial(_answers, Job(family, self.seen, self.tasks, [fold], self.inner_folds))


def _answers(job: Job) -> Answers:
    try:
        ((outcome, _),) = job()
    except Exception as error:  # Any settings may be tried, and a failure is a result too.
        return f"{type(error).__name__}: {error}"
    answers = pd.concat(outcome.tables["subjects"])
    return answers.loc[answers["task"] == MULTICLASS, ["label", "prediction"]]
