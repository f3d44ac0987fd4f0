"""A target: all that differs between asking for a class and asking for a number.

Splits, cross-validation, external validation, sweeps and comparisons are written once, over this.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.splitter import Fold
from neurodx.stats.intervals import Interval, Sample

Rows = dict[str, Any]  # columns of a result table; a single value stands for a whole one
Tables = dict[str, pd.DataFrame]
Summary = dict[str, Any]


class Chain(Protocol):
    """All that is fitted between a view's columns and an answer."""

    def predict(self, cohort: Cohort, refused: np.ndarray) -> Any:
        """The answers as arrays, with those of the `refused` subjects withheld."""

    def distance(self, first: Any, second: Any) -> np.ndarray:
        """For each subject, between two of `predict`'s answers, in steps that matter.

        From 1 on they are different answers, and from 2 on they contradict each other.
        """

    def answering(self) -> Self:
        """Without the parts that were fitted only to be scored."""


@dataclass(frozen=True)
class Predicted:
    """An estimator's answers for a cohort, as arrays."""

    transformed: Cohort  # as the model saw it
    objections: list[str]  # for each subject, why it gets no answer; "" for the others
    answers: Any  # the chain's own
    parts: Mapping[str, Any] = field(default_factory=dict)  # what each modality's model made of it

    @property
    def refused(self) -> np.ndarray:
        return np.array([bool(why) for why in self.objections], dtype=bool)


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """One method's answers in one task, for test subjects. A target adds the answers themselves."""

    task: str
    method: str
    repeat: int = 0
    fold: int | np.ndarray = 0  # one for all rows, or one for each
    subjects: np.ndarray
    groups: np.ndarray | None = None
    answered: np.ndarray | None = None  # a mask; only a trial of some modalities has one


Answer = TypeVar("Answer", bound=HeldOut)


@dataclass(frozen=True)
class Test:
    """One fitted method before the test subjects of a fold."""

    method: str
    chain: Any  # what the estimator has fitted
    fold: Fold
    cohort: Cohort  # the test cases, as they were read
    transformed: Cohort
    predicted: Predicted | None  # None where the fold tests nobody
    workings: bool = False  # also tell how the method came out: rules, curves, validation scores
    first: bool = False  # of the methods that share its model
    primary: bool = False


@dataclass(frozen=True)
class Tested(Generic[Answer]):
    answers: list[Answer]
    tables: list[tuple[str, Rows]] = field(default_factory=list)  # each part with its table's name
    passes: dict[str, np.ndarray] = field(default_factory=dict)  # by "task/part"


class Target(ABC, Generic[Answer]):
    name: str  # in a run's summary
    metrics: tuple[str, ...]  # higher is better; a sweep searches for one, by default the first
    has_importance = True
    by_visit = False  # each of a person's visits is a case

    @abstractmethod
    def checked(self, cohort: Cohort) -> Cohort:
        """What of a cohort can teach the answer. It stops where a score would mean nothing."""

    def cases(self, cohort: Cohort) -> Cohort:
        """With all that gets an answer of its own as a subject, under its owner's name."""
        return cohort

    @abstractmethod
    def strata(self, cohort: Cohort) -> pd.Categorical:
        """Each subject's stratum, by which splits, spans and ranges are balanced."""

    @abstractmethod
    def permuted(self, cohort: Cohort, random: np.random.Generator) -> Cohort:
        """With the truth dealt anew among the subjects."""

    @abstractmethod
    def external(self, chain: Any, cohort: Cohort) -> Cohort:
        """Another cohort, checked, with its truth in the terms of a fitted chain."""

    @abstractmethod
    def tested(self, test: Test) -> Tested[Answer]:
        """What one method adds to the results in one fold."""

    def importance(self, test: Test, train: Cohort, clusters: np.ndarray) -> Rows:
        """What the answers lose as each cluster of features is swapped for a training subject's."""
        raise NotImplementedError

    def by_method(self, answers: Sequence[Answer]) -> dict[str, list[Answer]]:
        names = dict.fromkeys(each.method for each in answers)
        return {name: [each for each in answers if each.method == name] for name in names}

    @abstractmethod
    def table(self, answers: Sequence[Answer]) -> pd.DataFrame:
        """The columns of `subjects.csv`."""

    @abstractmethod
    def parsed(self, subjects: pd.DataFrame) -> list[Answer]:
        """The reverse, for a run that was read from its folder."""

    @abstractmethod
    def score(self, answers: Sequence[Answer], metric: str) -> float:
        """Of one method in one repeat, or some folds of it."""

    @abstractmethod
    def headline(self, answers: Sequence[Answer], sample: Sample) -> Interval:
        """The first of the metrics, for one method."""

    @abstractmethod
    def gain(self, answers: Sequence[Answer], others: Sequence[Answer], sample: Sample) -> Interval:
        """In that metric, over another method's answers for the same cases."""

    @abstractmethod
    def can_score(self, answers: Sequence[Answer]) -> bool:
        """Whether the truths of these cases differ enough for that metric."""

    @abstractmethod
    def evidence(
        self,
        cohort: Cohort,
        folds: Sequence[Fold],
        answers: Sequence[Answer],
        tables: Tables,
        about: Mapping[str, Any],
    ) -> tuple[Summary, Tables]:
        """Scores, checks and the verdict. `tables` are the folds' own, and `about` is the run."""

    @abstractmethod
    def compared(
        self, summary: Summary, answers: Sequence[Answer], sample: Sample
    ) -> Iterator[tuple[Hashable, Rows, Any]]:
        """For each task and method, the primary first: what pairs it, its row, and its scores."""

    @abstractmethod
    def differences(self, scores: Any, reference: Any, sample: Sample) -> Rows:
        """Between two of those, on the same subjects."""


def sample_of(answers: Sequence[HeldOut]) -> Sample:
    """Who was scored, and how. With one fold, no scored subject trained a model."""
    subjects = np.concatenate([each.subjects for each in answers])
    folds = np.concatenate([np.broadcast_to(each.fold, len(each.subjects)) for each in answers])
    names, firsts, people = np.unique(subjects.astype(str), return_index=True, return_inverse=True)
    groups = None
    if known := [each.groups for each in answers if each.groups is not None]:
        groups = pd.factorize(np.concatenate(known)[firsts])[0]
    trained, redealt = np.ptp(folds) > 0, (folds != folds[firsts][people]).any()
    return Sample(names.astype(object), groups, bool(trained), bool(redealt))
