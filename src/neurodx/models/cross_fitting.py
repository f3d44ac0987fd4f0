"""For models that leave subjects out as they learn: whose each row is, and what they keep."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state

from neurodx.splitter import Splitter


def generator(random_state: int | np.random.RandomState | None) -> np.random.Generator:
    """From whatever scikit-learn takes as a `random_state`."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


class CrossFittedClassifier(ClassifierMixin, BaseEstimator, ABC):
    """An ensemble whose fit also predicts each training row, from parts that never saw it."""

    classes_: np.ndarray
    out_of_fold_: np.ndarray

    @abstractmethod
    def predict_passes(self, X: np.ndarray) -> np.ndarray:
        """Pass × row × class."""

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        probabilities = self.predict_passes(X).mean(axis=0, dtype=np.float64)
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, X: np.ndarray) -> np.ndarray:
        answers = self.predict_proba(X).argmax(axis=1)
        return self.classes_[answers]

    def out_of_fold_proba(self) -> np.ndarray:
        return self.out_of_fold_

    def __getstate__(self) -> dict[str, Any]:
        """A saved model holds no answer for a training subject."""
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name != "out_of_fold_"}


@dataclass(frozen=True, eq=False)
class Subjects:
    """They are numbered in random order."""

    owners: np.ndarray  # of each row
    labels: np.ndarray  # a class number for each subject
    splitter: Splitter

    @classmethod
    def of(
        cls,
        y: np.ndarray,
        groups: ArrayLike | None,
        clusters: ArrayLike | None,
        random: np.random.Generator,
    ) -> Self:
        """Without groups, each row is a subject. A group of several classes is one for each."""
        names = np.arange(len(y)) if groups is None else Splitter(y, groups).groups
        owners, found = pd.factorize(names * (y.max() + 1) + y)
        owners = random.permutation(len(found))[owners]
        firsts = np.unique(owners, return_index=True)[1]
        together = names if clusters is None else Splitter(y, clusters).groups
        return cls(owners, y[firsts], Splitter(y[firsts], together[firsts]))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.owners)

    @cached_property
    def chances(self) -> np.ndarray:
        """With which a tree sees each row: as many of a long recording as of a usual one."""
        return np.minimum(np.median(self.counts) / self.counts, 1)[self.owners]

    def means(self, values: np.ndarray, axis: int = 0) -> np.ndarray:
        """Over each subject's rows, which lie along the axis."""
        rows = np.moveaxis(values, axis, 0)
        means = self._averager @ rows.reshape(len(rows), -1)
        return np.moveaxis(means.reshape(-1, *rows.shape[1:]), 0, axis)

    @cached_property
    def _averager(self) -> csr_array:
        return csr_array((1 / self.counts[self.owners], (self.owners, np.arange(len(self.owners)))))
