"""Splits. Each deals whole subjects into parts, so no subject is ever on two sides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import StratifiedKFold

from neurodx.diagnosis.method import Family
from neurodx.errors import UserError, require_count, require_share

TRAIN, VALIDATION, TEST = "train", "validation", "test"
FINAL = -1  # the repeat number of the fit that a cross-validated run saves


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    seed: int
    labels: np.ndarray  # per subject; a permutation test shuffles them
    parts: np.ndarray  # per subject: TRAIN, VALIDATION or TEST
    saved: bool = False  # its model is the one that the run keeps
    centred: bool = False  # see `LastSubjects`
    tuned: Family | None = None  # the methods with the settings that a sweep chose for it


@dataclass(frozen=True)
class Split(ABC):
    validation: float = 0.0  # a share of all subjects, kept from the model for the decision rule

    def __post_init__(self) -> None:
        if self.validation:
            require_share("split.validation", self.validation)

    @abstractmethod
    def folds(self, labels: np.ndarray, seed: int, repeats: int) -> Iterator[Fold]:
        """The folds of every repeat. Repeat r has the seed `seed + r`."""

    def _parts(self, labels: np.ndarray, test: np.ndarray, order: np.ndarray) -> np.ndarray:
        """Deal what the test part leaves into validation and training."""
        parts = np.full(len(labels), TRAIN, dtype=object)
        parts[test] = TEST
        for name, size in zip(*np.unique(labels, return_counts=True), strict=True):
            left = order[(labels[order] == name) & (parts[order] == TRAIN)]
            needed = 2 if self.validation else 1
            if len(left) < needed:
                raise UserError(
                    f"Class '{name}' has too few subjects ({size}) for this split, which needs "
                    f"{size - len(left) + needed} to have it in every part. "
                    "Add subjects, or leave the class out."
                )
            if self.validation:
                parts[left[: min(_share_of(size, self.validation), len(left) - 1)]] = VALIDATION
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

    def folds(self, labels: np.ndarray, seed: int, repeats: int) -> Iterator[Fold]:
        order = np.random.default_rng(seed).permutation(len(labels))
        classes = [order[labels[order] == name] for name in np.unique(labels)]
        test = np.concatenate([each[: _share_of(len(each), self.test)] for each in classes])
        parts = self._parts(labels, test, order)
        for repeat in range(repeats):
            yield Fold(repeat, 0, seed + repeat, labels, parts, saved=repeat == 0)


@dataclass(frozen=True)
class LastSubjects(Split):
    """The gait paper's protocol: the last subjects of each class, by number, are the test set.

    Its test rows are binarised by their own means, the one place where anything is fitted on test
    subjects. `centred` moves those means onto the training ones, which comes to the same.
    """

    test: float = 1 / 3

    def folds(self, labels: np.ndarray, seed: int, repeats: int) -> Iterator[Fold]:
        classes = [np.flatnonzero(labels == name) for name in np.unique(labels)]
        test = np.concatenate([each[-_share_of(len(each), self.test) :] for each in classes])
        parts = self._parts(labels, test, np.arange(len(labels)))
        for repeat in range(repeats):
            yield Fold(repeat, 0, seed + repeat, labels, parts, saved=repeat == 0, centred=True)


@dataclass(frozen=True)
class CrossValidation(Split):
    """Each repeat tests every subject once. The saved model is a further fit, on all of them."""

    @abstractmethod
    def tests(self, labels: np.ndarray, seed: int) -> list[np.ndarray]: ...

    def folds(self, labels: np.ndarray, seed: int, repeats: int) -> Iterator[Fold]:
        for repeat in range(repeats):
            random = np.random.default_rng(seed + repeat)
            for number, test in enumerate(self.tests(labels, seed + repeat)):
                parts = self._parts(labels, test, random.permutation(len(labels)))
                yield Fold(repeat, number, seed + repeat, labels, parts)
        order = np.random.default_rng(seed).permutation(len(labels))
        yield Fold(FINAL, 0, seed, labels, self._parts(labels, order[:0], order), saved=True)


@dataclass(frozen=True)
class KFold(CrossValidation):
    k: int = 5

    def tests(self, labels: np.ndarray, seed: int) -> list[np.ndarray]:
        require_count("split.k", self.k, least=2)
        names, sizes = np.unique(labels, return_counts=True)
        if sizes.min() < self.k:
            raise UserError(
                f"Class '{names[sizes.argmin()]}' has too few subjects ({sizes.min()}) for "
                f"{self.k} folds. Lower split.k, or add subjects."
            )
        folds = StratifiedKFold(self.k, shuffle=True, random_state=seed)
        return [test for _, test in folds.split(labels, labels)]


@dataclass(frozen=True)
class LeaveOneOut(CrossValidation):
    def tests(self, labels: np.ndarray, seed: int) -> list[np.ndarray]:
        return list(np.arange(len(labels))[:, None])


def _share_of(size: int, share: float) -> int:
    return max(round(size * share), 1)
