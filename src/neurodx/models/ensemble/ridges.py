"""A family of kernel ridge classifiers, weighed and calibrated by an inner cross-validation.

They run from one that trusts every feature alike to one that keeps only the best few, each with a
straight and a curved boundary and three penalties. All are solved in one batch per fold.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import softmax

from neurodx.models.temperature import inverse_temperature
from neurodx.models.weights import balanced
from neurodx.splitter import Splitter

PENALTIES = np.array([0.03, 0.2, 1.5])
TRUST = 0.3  # in the inner likelihood: 1 would be Bayes' rule, 0 a plain mean
MOST_CENTRES = 256  # keeps the time linear in the subjects


@dataclass(frozen=True, eq=False)
class Ridges:
    centres: np.ndarray  # centre × feature
    emphases: np.ndarray  # weighting × feature
    coefficients: np.ndarray  # kernel × penalty × centre × class

    @classmethod
    def solve(cls, X: np.ndarray, y: np.ndarray) -> Self:
        """Class-balanced least squares on the first rows as centres: exact if they are all."""
        targets, weights = np.eye(y.max() + 1)[y], balanced(y)[y]
        targets -= 1 / targets.shape[1]
        ridges, solutions = cls(X[:MOST_CENTRES], _emphases(X, y), np.zeros(0)), []
        for kernel in ridges._kernels(X):
            size, weighted = kernel.shape[1], kernel.T * weights
            norm = kernel[:size] + 1e-6 * np.eye(size)
            system = weighted @ kernel + PENALTIES[:, None, None] * norm
            solutions.append(np.linalg.solve(system, weighted @ targets))
        return replace(ridges, coefficients=np.array(solutions))

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Ridge × row × class."""
        pairs = zip(self._kernels(X), self.coefficients, strict=True)
        return np.concatenate([kernel @ coefficients for kernel, coefficients in pairs])

    def _kernels(self, X: np.ndarray) -> Iterator[np.ndarray]:
        own, theirs = self.emphases @ (X * X).T, self.emphases @ (self.centres**2).T
        for emphasis, rows, centres in zip(self.emphases, own, theirs, strict=True):
            products = X @ (self.centres * emphasis).T
            yield products + 1
            yield np.exp(products - (rows[:, None] + centres) / 2)


@dataclass(frozen=True, eq=False)
class RidgeEnsemble:
    """Ridges drawn in proportion to how well they predicted subjects that they had not seen."""

    ridges: Ridges
    members: np.ndarray  # a good ridge is drawn several times
    offsets: np.ndarray  # member × 1 × class: its mean score, which favours the larger classes
    inverse_temperatures: np.ndarray  # per member

    @classmethod
    def fit(cls, X: np.ndarray, y: np.ndarray, size: int, splitter: Splitter) -> Self:
        """The rows must come in random order."""
        ridges = Ridges.solve(X, y)
        scores = np.zeros((np.prod(ridges.coefficients.shape[:2]), len(y), y.max() + 1))
        for out in splitter.dealt(8 if len(y) <= MOST_CENTRES else 3):
            scores[:, out] = Ridges.solve(X[~out], y[~out]).scores(X[out])
        offsets = np.average(scores, axis=1, weights=balanced(y)[y], keepdims=True)
        inverse_temperatures, likelihoods = inverse_temperature(scores - offsets, y)
        shares = softmax(TRUST * likelihoods)
        members = np.searchsorted(shares.cumsum(), (np.arange(size) + 0.5) / size)
        return cls(ridges, members, offsets[members], inverse_temperatures[members])

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Member × row × class."""
        scores = self.ridges.scores(X)[self.members] - self.offsets
        return softmax(scores * self.inverse_temperatures[:, None, None], axis=2)


def _emphases(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Powers of each feature's F statistic, alone and pooled with its neighbours'.

    A description puts kindred features side by side, so pooling finds a faint, shared effect.
    """
    sizes = np.bincount(y)
    means = np.eye(len(sizes))[y].T @ X / sizes[:, None]
    between = sizes @ (means - X.mean(axis=0)) ** 2
    merit = between / (((X - means[y]) ** 2).mean(axis=0) + 0.05) + 1e-9
    pooled = uniform_filter1d(merit, 5)
    emphases = np.array([merit**0, merit, merit**2, merit**4, pooled**2, pooled**4])
    return emphases / emphases.sum(axis=1, keepdims=True)
