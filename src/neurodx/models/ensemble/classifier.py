"""Extra trees, and kernel ridges for each view, in nearly equal parts: they err differently."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from neurodx.data.cohort import Block
from neurodx.errors import require_count
from neurodx.models.cross_fitting import CrossFittedClassifier, Subjects, generator
from neurodx.models.ensemble.extra_trees import ExtraTrees
from neurodx.models.ensemble.ridges import RidgeEnsemble
from neurodx.models.ensemble.scaler import Scaler
from neurodx.models.swaps import Swaps
from neurodx.models.weights import balanced
from neurodx.stats.summaries import correlations

TRUST = 0.05  # in the parts' inner likelihoods, which differ by luck as much as by merit


@dataclass(frozen=True, eq=False)
class FurtherView:
    scaler: Scaler
    ridges: RidgeEnsemble
    readable: bool


class EnsembleClassifier(CrossFittedClassifier):
    """For a few rows a subject. It tunes itself, and its probabilities treat all classes as alike.

    passes: the number of members, each the mean of some extra trees and a ridge for each view.
    trees_per_pass: how many.
    """

    class_weight = "balanced"
    further_: Sequence[FurtherView] = ()
    weights_: np.ndarray | None = None  # of the parts; None weighs them alike

    def __init__(
        self, passes: int = 10, trees_per_pass: int = 30, random_state: int | None = None
    ) -> None:
        self.passes = passes
        self.trees_per_pass = trees_per_pass
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
        blocks: Sequence[Block] = (),
    ) -> Self:
        """Its inner folds keep each of the `clusters`, or else of the `groups`, whole.

        `blocks` parts the columns into views. The trees read the first, and reasons cite it.
        """
        require_count("model.passes", self.passes)
        require_count("model.trees_per_pass", self.trees_per_pass)
        values, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        random = generator(self.random_state)
        subjects = Subjects.of(codes, groups, clusters, random)
        first, *others = blocks or [Block(values.shape[1])]

        self.scaler_ = Scaler.of(values[:, : first.size])
        scaled = self.scaler_(values)
        self.ridges_, by_ridges = RidgeEnsemble.fit(scaled, subjects, self.passes)
        size = self.passes, self.trees_per_pass
        self.trees_, by_trees = ExtraTrees.fit(scaled, subjects, *size, random)
        self.further_, out_of_fold = [], [by_ridges, by_trees]
        for columns, readable in _further_views(first, others):
            scaler = Scaler.of(values[:, columns])
            if len(scaler.columns):
                scaler = replace(scaler, columns=columns.start + scaler.columns)
                ridges, by_ridges = RidgeEnsemble.fit(scaler(values), subjects, self.passes)
                self.further_.append(FurtherView(scaler, ridges, readable))
                out_of_fold.append(by_ridges)
        self.weights_ = _weights(np.array(out_of_fold), subjects)
        self.out_of_fold_ = np.average(out_of_fold, axis=0, weights=self.weights_)
        return self

    def predict_passes(self, X: ArrayLike) -> np.ndarray:
        """Pass × row × class."""
        return self._passes(self._by_part(X))

    def predict_swapped(self, X: np.ndarray, swaps: Swaps) -> np.ndarray:
        """As `predict_proba(swaps.applied(X))`, without doing again what a swap leaves as it is."""
        parts = self._by_part(X).mean(axis=1)[:, swaps.rows]
        models: list[Any] = [self.ridges_, self.trees_, *(view.ridges for view in self.further_)]
        scalers = [self.scaler_, self.scaler_, *(view.scaler for view in self.further_)]
        for part, scaler, model in zip(parts, scalers, models, strict=True):
            own, scaled = scaler.swapped(swaps)
            if own.any():
                part[own] = model(scaler(X), scaled).mean(axis=0)
        return np.average(parts, axis=0, weights=self.weights_)

    def predict_passes_and_unreadable(
        self, X: np.ndarray, starts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """A share is of the lead that a subject's rows give the likeliest class over the next."""
        parts = self._by_part(X)
        unreadable = [False, False, *(not view.readable for view in self.further_)]
        if not any(unreadable):
            return self._passes(parts), None
        totals = np.add.reduceat(parts.mean(axis=1), starts, axis=1)
        if self.weights_ is not None:
            totals *= self.weights_[:, None, None]
        second, first = np.argsort(totals.mean(axis=0), kind="stable").T[-2:]
        subjects = np.arange(len(starts))
        leads = (totals[:, subjects, first] - totals[:, subjects, second]).clip(0)
        return self._passes(parts), leads[unreadable].sum(axis=0) / leads.sum(axis=0).clip(1e-300)

    def leading_features(self, X: np.ndarray, count: int) -> np.ndarray:
        """Row × column numbers: unusual values of what the ridges and trees rely on."""
        if not len(self.scaler_.columns):
            return np.zeros((len(X), 1), dtype=int)
        scaled, splits = self.scaler_(X), self.trees_.split_features()
        reliance = np.bincount(splits, minlength=scaled.shape[1]) / max(len(splits), 1)
        reliance += self.ridges_.emphasis()
        return self.scaler_.columns[np.argsort(-reliance * abs(scaled), kind="stable")[:, :count]]

    def correlations(self, columns: np.ndarray) -> np.ndarray:
        """Between some leading features, over the training subjects."""
        scaled = self.ridges_.ridges.centres[:, np.searchsorted(self.scaler_.columns, columns)]
        return correlations(scaled)

    def _passes(self, parts: np.ndarray) -> np.ndarray:
        return np.average(parts, axis=0, weights=self.weights_).astype(np.float32)

    def _by_part(self, X: ArrayLike) -> np.ndarray:
        """Part × pass × row × class."""
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, reset=False)
        scaled = self.scaler_(values)
        further = [view.ridges(view.scaler(values)) for view in self.further_]
        return np.array([self.ridges_(scaled), self.trees_(scaled), *further])


def _further_views(first: Block, others: Sequence[Block]) -> Iterator[tuple[slice, bool]]:
    """Their columns, and whether these are readable. Alone, levels are not lost among spreads."""
    if first.levels:
        yield slice(0, first.levels), True
    starts = accumulate((block.size for block in others), initial=first.size)
    for block, start in zip(others, starts, strict=False):
        yield slice(start, start + block.size), block.readable


def _weights(out_of_fold: np.ndarray, subjects: Subjects) -> np.ndarray:
    """From part × row × class."""
    y = subjects.labels
    own = subjects.means(out_of_fold, axis=1)[:, np.arange(len(y)), y]
    return softmax(TRUST * np.log(own + 1e-9) @ balanced(y)[y])
