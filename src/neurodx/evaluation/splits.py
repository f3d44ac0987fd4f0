"""Splits. Each deals whole subjects, and whole groups where there are any, into parts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError, require_count, require_share
from neurodx.estimators.base import SubjectEstimator
from neurodx.splitter import (
    FINAL,
    TEST,
    TRAIN,
    VALIDATION,
    Fold,
    Splitter,
    shuffled,
    validation_subjects,
)

Groups = np.ndarray | None


@dataclass(frozen=True)
class Split(ABC):
    validation: float = 0.0  # a share of all subjects, kept from the model for the decision rule

    def __post_init__(self) -> None:
        if self.validation:
            require_share("split.validation", self.validation)

    @abstractmethod
    def folds(
        self, strata: np.ndarray, seed: int, repeats: int, groups: Groups = None
    ) -> Iterator[Fold]:
        """The folds of every repeat. Repeat r has the seed `seed + r`."""

    def as_tested(
        self, fitted: SubjectEstimator, train: Callable[[], Cohort], test: Cohort
    ) -> SubjectEstimator:
        """The estimator that answers for a fold. The cohorts are as its view shows them."""
        return fitted

    def _parts(
        self, strata: np.ndarray, groups: Groups, test: np.ndarray, order: np.ndarray
    ) -> np.ndarray:
        """Deal what the test part leaves into validation and training."""
        if missing := set(strata) - set(strata[~test]):
            raise _too_few(min(missing), strata, groups)
        parts = np.full(len(strata), TRAIN, dtype=object)
        parts[test] = TEST
        others = order[~test[order]]
        parts[validation_subjects(strata, groups, self.validation, others)] = VALIDATION
        return parts


@dataclass(frozen=True)
class HoldOut(Split):
    """One stratified split, the same for every repeat. The first repeat's model is saved."""

    test: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        require_share("split.test", self.test)
        if self.test + self.validation >= 1:
            raise UserError("split.test and split.validation leave none to train on. Lower one.")

    def folds(
        self, strata: np.ndarray, seed: int, repeats: int, groups: Groups = None
    ) -> Iterator[Fold]:
        order = self._order(len(strata), seed)
        test = Splitter(strata, groups).share(self.test, order)
        if missing := set(strata) - set(strata[test]):
            raise _too_few(min(missing), strata, groups)
        parts = self._parts(strata, groups, test, order)
        for repeat in range(repeats):
            yield Fold(repeat, 0, seed + repeat, parts, saved=repeat == 0)

    def _order(self, subjects: int, seed: int) -> np.ndarray:
        return shuffled(subjects, seed)


@dataclass(frozen=True)
class LastSubjects(HoldOut):
    """The gait paper's protocol: the last subjects of each class, by number, are the test set."""

    test: float = 1 / 3

    def as_tested(
        self, fitted: SubjectEstimator, train: Callable[[], Cohort], test: Cohort
    ) -> SubjectEstimator:
        """The paper binarises test rows by their own means: the one thing fitted on test subjects.

        Moving those means onto the training ones comes to the same. The paper checks no row.
        """
        moved = fitted.recentred(train(), test)
        moved.input_check_ = None
        return moved

    def _order(self, subjects: int, seed: int) -> np.ndarray:
        return np.arange(subjects)[::-1]


@dataclass(frozen=True)
class CrossValidation(Split):
    """Each repeat tests every subject once. The saved model is a further fit, on all of them."""

    @abstractmethod
    def tests(self, strata: np.ndarray, groups: Groups, seed: int) -> np.ndarray:
        """Fold × subject."""

    def folds(
        self, strata: np.ndarray, seed: int, repeats: int, groups: Groups = None
    ) -> Iterator[Fold]:
        for repeat in range(repeats):
            random = np.random.default_rng(seed + repeat)
            for number, test in enumerate(self.tests(strata, groups, seed + repeat)):
                parts = self._parts(strata, groups, test, random.permutation(len(strata)))
                yield Fold(repeat, number, seed + repeat, parts)
        nobody = np.zeros(len(strata), dtype=bool)
        parts = self._parts(strata, groups, nobody, shuffled(len(strata), seed))
        yield Fold(FINAL, 0, seed, parts, saved=True)


@dataclass(frozen=True)
class KFold(CrossValidation):
    k: int = 5

    def tests(self, strata: np.ndarray, groups: Groups, seed: int) -> np.ndarray:
        require_count("split.k", self.k, least=2)
        names, sizes = np.unique(strata, return_counts=True)
        if sizes.min() < self.k:
            raise UserError(
                f"Class '{names[sizes.argmin()]}' has too few subjects ({sizes.min()}) for "
                f"{self.k} folds. Lower split.k, or add subjects."
            )
        if groups is not None and (count := len(set(groups))) < self.k:
            raise UserError(
                f"There are too few groups ({count}) for {self.k} folds. "
                "Use split=leave_one_out, or lower split.k."
            )
        return Splitter(strata, groups).folds(self.k, seed)


@dataclass(frozen=True)
class LeaveOneOut(CrossValidation):
    """Each subject in turn is tested or, where there are groups, each group."""

    def tests(self, strata: np.ndarray, groups: Groups, seed: int) -> np.ndarray:
        return Splitter(strata, groups).each()


def _too_few(name: str, strata: np.ndarray, groups: Groups) -> UserError:
    members = strata == name
    if groups is not None and (count := len(set(groups[members]))) < members.sum():
        return UserError(
            f"Class '{name}' lies in too few groups ({count}) for this split, so the class cannot "
            "be told from the group. Add groups that have it, or leave out data.group."
        )
    return UserError(
        f"Class '{name}' has too few subjects ({members.sum()}) to be in every part of this split. "
        "Add subjects, or leave the class out."
    )
