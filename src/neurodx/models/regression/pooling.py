"""What the shipped regressors share: rows pooled by recording, inner folds, and shrinkage."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from neurodx.models.cross_fitting import generator
from neurodx.splitter import dealt_by_score
from neurodx.stats.summaries import weighted_median

FOLDS = 5
STEEPEST = 1.5  # a mean of models is timid, and may be stretched this much


@dataclass(frozen=True, eq=False)
class Scored:
    """The training recordings. Each person's weigh 1 together."""

    owners: np.ndarray  # for each row, its recording
    people: np.ndarray  # for each recording, its person
    scores: np.ndarray
    weights: np.ndarray
    folds: np.ndarray  # fold × recording: which are left out

    @classmethod
    def of(
        cls,
        y: np.ndarray,
        groups: ArrayLike | None,
        clusters: ArrayLike | None,
        recordings: ArrayLike | None,
        random: np.random.Generator,
    ) -> Self:
        """Without recordings each row is one, and without groups each recording is a person."""

        def numbered(names: ArrayLike | None, otherwise: np.ndarray) -> np.ndarray:
            return otherwise if names is None else pd.factorize(np.asarray(names))[0]

        owners = numbered(recordings, np.arange(len(y)))
        people = numbered(groups, owners)
        firsts = np.unique(owners, return_index=True)[1]
        together, people, scores = numbered(clusters, people)[firsts], people[firsts], y[firsts]
        folds = dealt_by_score(scores, together, FOLDS, random)
        return cls(owners, people, scores, 1 / np.bincount(people)[people], folds)

    def error(self, estimates: np.ndarray) -> np.ndarray:
        """The mean squared one, along the last axis."""
        return (estimates - self.scores) ** 2 @ self.weights / self.weights.sum() + 1e-12

    def likelihood(self, estimates: np.ndarray) -> np.ndarray:
        """Its logarithm under normal errors, with each person as one observation."""
        return -self.weights.sum() / 2 * np.log(self.error(estimates))


def pooled(rows: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """The mean row of each recording."""
    counts = np.bincount(owners)
    return csr_array((1 / counts[owners], (owners, np.arange(len(owners))))) @ rows


def squared_correlations(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each column with y."""
    shares = weights / weights.sum()
    centred, means = y - shares @ y, shares @ X
    spreads = (shares @ (X * X) - means**2).clip(1e-9) * (shares @ centred**2 + 1e-12)
    return ((shares * centred) @ X) ** 2 / spreads


@dataclass(frozen=True)
class Shrinkage:
    """A line from a model's output to its estimate: flat, at the median, where there is no signal.

    Its slope is James and Stein's: the out-of-fold one, less the share that chance would give.
    """

    slope: float
    offset: float

    @classmethod
    def of(cls, out_of_fold: np.ndarray, scored: Scored) -> Self:
        scores, weights, slope = scored.scores, scored.weights, 0.0
        (xx, xy), (_, yy) = np.cov(out_of_fold, scores, aweights=weights, bias=True)
        if xy > 1e-12 and len(scored.folds):
            explained = min(xy**2 / (xx * yy), 1)
            by_chance = (1 - explained) / (explained * max(weights.sum() - 2, 1))
            slope = min(xy / xx, STEEPEST) * max(1 - by_chance, 0)
        return cls(float(slope), weighted_median(scores - slope * out_of_fold, weights))

    def __call__(self, outputs: np.ndarray) -> np.ndarray:
        return self.offset + self.slope * outputs


class PoolingRegressor(RegressorMixin, BaseEstimator, ABC):
    """It estimates a recording from the mean of its rows, and shrinks to the plain guess."""

    random_state: int | None
    shrinkage_: Shrinkage

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Each row as a recording of its own."""
        return self.predict_recordings(X)

    def predict_recordings(self, X: ArrayLike, owners: np.ndarray | None = None) -> np.ndarray:
        """One estimate for each number in `owners`, which has one for each row."""
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, reset=False)
        outputs = self._outputs(values, np.arange(len(values)) if owners is None else owners)
        return self.shrinkage_(outputs)

    def out_of_fold_estimates(self) -> np.ndarray:
        """For each training recording, from parts that never saw its person."""
        return self.out_of_fold_

    def __getstate__(self) -> dict[str, Any]:
        """A saved model holds no estimate for a training subject."""
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name != "out_of_fold_"}

    @abstractmethod
    def _outputs(self, values: np.ndarray, owners: np.ndarray) -> np.ndarray: ...

    def _validated(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None,
        clusters: ArrayLike | None,
        recordings: ArrayLike | None,
    ) -> tuple[np.ndarray, Scored, np.random.Generator]:
        values, y = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2
        )
        random = generator(self.random_state)
        scores = np.asarray(y, dtype=float)
        return values, Scored.of(scores, groups, clusters, recordings, random), random

    def _shrink(self, out_of_fold: np.ndarray, scored: Scored) -> Self:
        self.shrinkage_ = Shrinkage.of(out_of_fold, scored)
        self.out_of_fold_ = self.shrinkage_(out_of_fold)
        return self
