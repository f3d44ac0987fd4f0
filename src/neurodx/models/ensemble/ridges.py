"""A family of kernel ridge classifiers, weighed and calibrated by an inner cross-validation.

They run from one that trusts every feature alike to one that keeps only the best few, each with a
straight and a curved boundary and three penalties. All are solved in one batch per fold.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.ndimage import uniform_filter1d
from scipy.special import softmax

from neurodx.models.cross_fitting import Subjects
from neurodx.models.psmerge.patterns import blocks
from neurodx.models.swaps import Swaps
from neurodx.models.temperature import inverse_temperature
from neurodx.models.weights import balanced

PENALTIES = np.array([0.03, 0.2, 1.5])
TRUST = 0.3  # in the inner likelihood: 1 would be Bayes' rule, 0 a plain mean
FOLDS = 5
MOST_CENTRES = 256  # keeps the time linear in the subjects
ROUNDING = 1e-6  # of a kernel's trace: more than single precision can take from an eigenvalue


@dataclass(frozen=True, eq=False)
class Ridges:
    centres: np.ndarray  # centre × feature
    emphases: np.ndarray  # weighting × feature
    coefficients: np.ndarray  # kernel × penalty × centre × class

    @classmethod
    def solve(cls, X: np.ndarray, y: np.ndarray, emphases: np.ndarray | None = None) -> Self:
        """For classes, which count alike."""
        targets = np.eye(y.max() + 1)[y] - 1 / (y.max() + 1)
        emphases = emphases_of(f_statistic(X, y)) if emphases is None else emphases
        return cls.least_squares(X, targets, balanced(y)[y], emphases)

    @classmethod
    def least_squares(
        cls, X: np.ndarray, targets: np.ndarray, weights: np.ndarray, emphases: np.ndarray
    ) -> Self:
        """With the first rows as centres: exact if they are all."""
        ridges, solutions = cls(X[:MOST_CENTRES].astype(np.float32), emphases, np.zeros(0)), []
        is_exact = len(X) <= MOST_CENTRES
        for kernel in ridges._own_kernels() if is_exact else ridges._kernels(X):
            if is_exact:
                system, norm, known = kernel, np.diag(1 / weights), targets
            else:
                weighted = kernel * np.sqrt(weights)[:, None]
                system, known = weighted.T @ weighted, kernel.T @ (weights[:, None] * targets)
                norm = kernel[:MOST_CENTRES] + ROUNDING * kernel.trace() * np.eye(MOST_CENTRES)
            systems = system + PENALTIES[:, None, None] * norm
            solutions.append([_solved(each, known) for each in systems])
        return replace(ridges, coefficients=np.array(solutions))

    def scores(self, X: np.ndarray, swaps: Swaps | None = None) -> np.ndarray:
        """Ridge × row (or swap) × class."""
        # In memory the rows come last, for NumPy is slow along a short last axis.
        kernels, penalties, centres, classes = self.coefficients.shape
        coefficients = self.coefficients.swapaxes(2, 3).reshape(kernels, -1, centres)
        if swaps:
            scores = list(self._swapped(X, swaps, coefficients))
        else:
            pairs = zip(coefficients, self._kernels(X), strict=True)
            scores = [each @ kernel.T for each, kernel in pairs]
        return np.reshape(scores, (kernels * penalties, classes, -1)).swapaxes(1, 2)

    def _swapped(self, X: np.ndarray, swaps: Swaps, by_kernel: np.ndarray) -> Iterator[np.ndarray]:
        """A swap changes one term of each of a kernel's sums."""
        rows, columns, new = swaps
        old, kernels = X[rows, columns], zip(by_kernel, self._kernels(X), strict=True)
        for emphasis in self.emphases:
            steps, halves = emphasis[columns] * (new - old), (new + old) / 2
            (line, straight), (bell, curved) = next(kernels), next(kernels)
            yield (line @ straight.T)[:, rows] + (line @ self.centres)[:, columns] * steps
            parts = []
            for at in blocks(len(rows), len(self.centres), cells=1 << 15):
                changes = (self.centres.T[columns[at]] - halves[at, None]) * steps[at, None]
                parts.append(bell @ (curved[rows[at]] * np.exp(changes)).T)
            yield np.hstack(parts)

    def _kernels(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """The long sums take the centres' precision: single is ample, and twice as quick."""
        X, emphases = (each.astype(self.centres.dtype, copy=False) for each in (X, self.emphases))
        own, theirs = emphases @ (X * X).T, emphases @ (self.centres**2).T
        for emphasis, rows, centres in zip(emphases, own, theirs, strict=True):
            products = (X @ (self.centres * emphasis).T).astype(np.float64)
            yield products + 1
            yield np.exp(products - (rows[:, None] + centres) / 2)

    def _own_kernels(self) -> Iterator[np.ndarray]:
        """`_kernels` of the centres themselves, which are symmetric, and so half the work."""
        for root in np.sqrt(self.emphases).astype(self.centres.dtype):
            weighted = self.centres * root
            products = (weighted @ weighted.T).astype(np.float64)
            halves = products.diagonal() / 2
            yield products + 1
            yield np.exp(products - halves[:, None] - halves)


@dataclass(frozen=True, eq=False)
class RidgeEnsemble:
    """Ridges drawn in proportion to how well they predicted subjects that they had not seen."""

    ridges: Ridges
    members: np.ndarray  # a good ridge is drawn several times
    offsets: np.ndarray  # member × 1 × class: its mean score, which favours the larger classes
    inverse_temperatures: np.ndarray  # per member

    @classmethod
    def fit(cls, X: np.ndarray, subjects: Subjects, size: int) -> tuple[Self, np.ndarray]:
        """Ridges of the subjects' means, and each row's out-of-fold probabilities."""
        means, y = subjects.means(X), subjects.labels
        ridges = Ridges.solve(means, y)
        scores = np.zeros((np.prod(ridges.coefficients.shape[:2]), len(X), y.max() + 1))
        for out in subjects.splitter.dealt(FOLDS):
            rows = out[subjects.owners]
            scores[:, rows] = Ridges.solve(means[~out], y[~out]).scores(X[rows])
        by_subject = subjects.means(scores, axis=1)
        offsets = np.average(by_subject, axis=1, weights=balanced(y)[y], keepdims=True)
        inverse_temperatures, likelihoods = inverse_temperature(by_subject - offsets, y)
        shares = softmax(TRUST * likelihoods)
        members = np.searchsorted(shares.cumsum(), (np.arange(size) + 0.5) / size)
        fitted = cls(ridges, members, offsets[members], inverse_temperatures[members])
        return fitted, fitted._probabilities(scores).mean(axis=0)

    def __call__(self, X: np.ndarray, swaps: Swaps | None = None) -> np.ndarray:
        """Member × row (or swap) × class."""
        return self._probabilities(self.ridges.scores(X, swaps))

    def emphasis(self) -> np.ndarray:
        """Each feature's mean weight in the members' kernels."""
        return self.ridges.emphases[self.members // (2 * len(PENALTIES))].mean(axis=0)

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        centred = scores[self.members] - self.offsets
        return softmax(centred * self.inverse_temperatures[:, None, None], axis=2)


def _solved(system: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Cholesky's method, called directly: SciPy's checks take longer than a small system."""
    _, solution, failed = dposv(system.T, known, lower=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError("A ridge's system is not positive definite.")
    return solution


def f_statistic(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of scaled columns, up to a factor. A column with no scatter in a class is not trusted."""
    sizes = np.bincount(y)
    means = np.eye(len(sizes))[y].T @ X / sizes[:, None]
    between = sizes @ (means - sizes @ means / len(y)) ** 2
    within = (np.einsum("ij,ij->j", X, X) - sizes @ means**2) / len(y)
    return between / (within + 0.05) + 1e-9


def emphases_of(merit: np.ndarray) -> np.ndarray:
    """Powers of each feature's F statistic, alone and pooled with its neighbours'.

    A description puts kindred features side by side, so pooling finds a faint, shared effect.
    """
    pooled = uniform_filter1d(merit, 5)
    emphases = np.array([merit**0, merit, merit**3, pooled**3])
    return emphases / emphases.sum(axis=1, keepdims=True)
