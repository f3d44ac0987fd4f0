"""Held-out classes as arrays, and as the rows of `subjects.csv`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from neurodx.classifier.answers.predictions import SubjectPredictions
from neurodx.classifier.scheme import Task
from neurodx.estimators.target import HeldOut, Rows, Test
from neurodx.evaluation.tables.rows import table_of
from neurodx.explanation import UNDECIDED


@dataclass(frozen=True, kw_only=True)
class HeldOutClasses(HeldOut):
    classes: tuple[str, ...]
    targets: np.ndarray  # class numbers
    choices: np.ndarray  # class numbers, and -1 for undecided
    probabilities: np.ndarray  # subject × class
    sets: np.ndarray | None = None
    unadjusted: np.ndarray | None = None  # the choices before any threshold
    details: Rows | None = None  # further columns, which are not scored

    @classmethod
    def of(cls, test: Test, task: Task, predictions: SubjectPredictions) -> Self:
        """For those test subjects who belong to the task."""
        cohort = test.transformed
        targets = task.targets(cohort.labels)
        inside, (data, model) = targets >= 0, predictions.uncertainties
        details = {"data_uncertainty": data, "model_uncertainty": model, "segments": cohort.counts}
        return cls(
            task=task.name,
            method=test.method,
            subjects=cohort.subjects[inside],
            groups=None if cohort.groups is None else cohort.groups[inside],
            classes=task.classes,
            targets=targets[inside],
            choices=predictions.choices[inside],
            probabilities=predictions.probabilities[inside],
            sets=None if predictions.sets is None else predictions.sets[inside],
            unadjusted=None if predictions.unadjusted is None else predictions.unadjusted[inside],
            details={name: each[inside] for name, each in details.items()},
        )

    def rows(self) -> Rows:
        names, details = np.array(self.classes, dtype=object), dict(self.details or {})
        sets = np.full(len(self.targets), None)
        if self.sets is not None:
            sets[:] = ["|".join(names[row]) for row in self.sets]
        last = {"segments": details.pop("segments")} if "segments" in details else {}
        if self.groups is not None:
            last["group"] = self.groups
        return {
            **{"task": self.task, "method": self.method, "repeat": self.repeat},
            **{"subject": self.subjects, "label": names[self.targets]},
            "prediction": np.append(names, UNDECIDED)[self.choices],
            **{f"p_{name}": p for name, p in zip(names, self.probabilities.T, strict=True)},
            **details,
            "set": sets,
            **last,
            "fold": self.fold,
        }


def as_table(answers: Sequence[HeldOutClasses]) -> pd.DataFrame:
    """The probabilities of all tasks' classes stand together."""
    table = table_of([each.rows() for each in answers])
    first = ["task", "method", "repeat", "subject", "label", "prediction"]
    first += list(table.filter(regex="^p_"))
    return table[first + [name for name in table if name not in first]]


def from_table(subjects: pd.DataFrame) -> list[HeldOutClasses]:
    found = []
    for (task, method), own in subjects.groupby(["task", "method"], sort=False):
        rated = own.filter(regex="^p_").dropna(axis=1, how="all")
        classes = pd.Index([*(name.removeprefix("p_") for name in rated), *own["label"]]).unique()
        for repeat, rows in own.groupby("repeat"):
            sets = rows["set"].fillna("").astype(str).str.split("|")
            found.append(
                HeldOutClasses(
                    task=task,
                    method=method,
                    repeat=repeat,
                    fold=rows["fold"].to_numpy(),
                    subjects=rows["subject"].to_numpy(dtype=object),
                    groups=rows["group"].to_numpy(dtype=object) if "group" in rows else None,
                    classes=tuple(classes),
                    targets=classes.get_indexer(rows["label"]),
                    choices=classes.get_indexer(rows["prediction"]),
                    probabilities=rows.reindex(columns="p_" + classes).to_numpy(dtype=float),
                    sets=np.array([[name in each for name in classes] for each in sets]),
                )
            )
    return found
