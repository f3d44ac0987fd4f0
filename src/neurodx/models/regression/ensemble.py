"""Extra trees, and kernel ridges for each view, in nearly equal parts: they err differently."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from neurodx.data.cohort import Block
from neurodx.errors import require_count
from neurodx.models.ensemble.extra_trees import tries_per_split
from neurodx.models.ensemble.forest import FlatForest
from neurodx.models.ensemble.ridges import PENALTIES, Ridges, emphases_of
from neurodx.models.ensemble.scaler import Scaler
from neurodx.models.psmerge.patterns import blocks as batches
from neurodx.models.regression.pooling import PoolingRegressor, Scored, pooled, squared_correlations
from neurodx.models.swaps import Swaps
from neurodx.stats.summaries import correlations

# In the inner likelihoods, which differ by luck as much as by merit: 1 would be Bayes' rule.
TRUST_IN_RIDGES, TRUST_IN_PARTS = 0.3, 0.05
LEVELS = 8  # to which the trees round the scores


@dataclass(frozen=True, eq=False)
class RidgeMixture:
    """Ridges on the recordings' means, weighed by how well they predicted unseen people."""

    scaler: Scaler
    ridges: Ridges
    mean: float
    shares: np.ndarray

    @classmethod
    def fit(
        cls, means: np.ndarray, columns: slice, scored: Scored, order: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        """And its out-of-fold outputs. The first recordings of `order` are the kernels' centres."""
        scaler = Scaler.of(means[:, columns])
        scaler = replace(scaler, columns=columns.start + scaler.columns)
        X = scaler(means)

        def solved(chosen: np.ndarray) -> tuple[Ridges, float]:
            rows, y, weights = X[chosen], scored.scores[chosen], scored.weights[chosen]
            explained, mean = squared_correlations(rows, y, weights), np.average(y, weights=weights)
            emphases = emphases_of(explained / (1.05 - explained) + 1e-9)
            return Ridges.least_squares(rows, (y - mean)[:, None], weights, emphases), float(mean)

        ridges, mean = solved(order)
        outputs = np.full((np.prod(ridges.coefficients.shape[:2]), len(X)), mean)
        for out in scored.folds:
            inner, inner_mean = solved(order[~out[order]])
            outputs[:, out] = inner.scores(X[out])[..., 0] + inner_mean
        shares = softmax(TRUST_IN_RIDGES * scored.likelihood(outputs))
        return cls(scaler, ridges, mean, shares), shares @ outputs

    def __call__(self, means: np.ndarray) -> np.ndarray:
        return self.shares @ self.ridges.scores(self.scaler(means))[..., 0] + self.mean

    def swapped(self, means: np.ndarray, swaps: Swaps) -> np.ndarray:
        outputs, (own, scaled) = self(means)[swaps.rows], self.scaler.swapped(swaps)
        if own.any():
            scores = self.ridges.scores(self.scaler(means), scaled)
            outputs[own] = self.shares @ scores[..., 0] + self.mean
        return outputs

    def emphasis(self) -> np.ndarray:
        """Each feature's mean weight in the kernels."""
        return self.shares.reshape(-1, 2 * len(PENALTIES)).sum(axis=1) @ self.ridges.emphases


@dataclass(frozen=True, eq=False)
class RegressionTrees:
    """Extra trees on single rows. Each leaves out one inner fold."""

    columns: int  # they read so many, from the first
    forest: FlatForest  # whose leaves hold one number, the mean score
    count: int
    scaler: Scaler

    @classmethod
    def fit(
        cls, values: np.ndarray, scored: Scored, count: int, random: np.random.Generator
    ) -> tuple[Self, np.ndarray]:
        """And their out-of-fold outputs."""
        scaler, scores = Scaler.of(values), scored.scores
        X, people = scaler(values).astype(np.float32), scored.people[scored.owners]
        edges = np.unique(scores)
        if len(edges) > LEVELS:
            edges = np.quantile(scores, np.arange(1, LEVELS) / LEVELS)
        codes = np.unique(edges.searchsorted(scores), return_inverse=True)[1]
        levels = np.bincount(codes, scores) / np.bincount(codes)
        left_out = np.zeros((count, len(X)), dtype=bool)
        if len(scored.folds):
            left_out = scored.folds[np.arange(count) % len(scored.folds)][:, scored.owners]
        # A tree sees about as many rows of a much-recorded person as of a usual one.
        rows = np.bincount(people)
        chances = np.minimum(np.median(rows) / rows, 1)[people]
        seen = ~left_out & (random.random(left_out.shape, dtype=np.float32) < chances)
        tries = tries_per_split(X.shape[1], len(rows))
        centred = ((levels - levels.mean()) / (levels.std() or 1)).astype(np.float32)
        leaf, y = 2 + len(X) // 500, codes[scored.owners]
        forest = FlatForest.grow(X, y, seen, tries, leaf, random, centred)
        empty = forest.shares.sum(axis=1) == 0  # The root of a tree that drew no row.
        means = np.where(empty, scores.mean(), forest.shares @ levels)
        forest = replace(forest, shares=means[:, None].astype(np.float32))
        trees, asked = np.nonzero(left_out)
        totals = np.bincount(asked, forest.leaves(X, asked, trees)[:, 0], len(X))
        votes = np.bincount(asked, minlength=len(X))
        outputs = np.where(votes, totals / votes.clip(1), scores.mean())
        return cls(values.shape[1], forest, count, scaler), pooled(outputs, scored.owners)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        X, outputs = self.scaler(values[:, : self.columns]).astype(np.float32, "C"), []
        for part in batches(len(X), self.count):
            trees, rows = np.indices((self.count, len(X[part]))).reshape(2, -1)
            leaves = self.forest.leaves(X[part], rows, trees).reshape(self.count, -1)
            outputs.append(leaves.mean(axis=0, dtype=np.float64))
        return np.concatenate(outputs)

    def swapped(self, values: np.ndarray, swaps: Swaps) -> np.ndarray:
        outputs, (own, scaled) = self(values)[swaps.rows], self.scaler.swapped(swaps)
        if own.any():
            X = self.scaler(values).astype(np.float32, "C")
            turned, _, changes = self.forest.turned(X, scaled, self.count)
            outputs[own] += np.bincount(turned, changes[:, 0], own.sum()) / self.count
        return outputs


class EnsembleRegressor(PoolingRegressor):
    """It tunes itself, on inner folds of whole people.

    trees: how many extra trees stand beside the ridges.
    """

    def __init__(self, trees: int = 200, random_state: int | None = None) -> None:
        self.trees = trees
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
        recordings: ArrayLike | None = None,
        blocks: Sequence[Block] = (),
    ) -> Self:
        """`blocks` parts the columns into views. The trees read the first, and reasons cite it."""
        require_count("model.trees", self.trees)
        values, scored, random = self._validated(X, y, groups, clusters, recordings)
        blocks = blocks or [Block(values.shape[1])]
        means, order = pooled(values, scored.owners), random.permutation(len(scored.scores))
        mixtures = [RidgeMixture.fit(means, columns, scored, order) for columns in _views(blocks)]
        self.trees_, by_trees = RegressionTrees.fit(
            values[:, : blocks[0].size], scored, self.trees, random
        )
        self.ridges_ = [mixture for mixture, _ in mixtures]
        out_of_fold = np.array([*(outputs for _, outputs in mixtures), by_trees])
        self.weights_ = softmax(TRUST_IN_PARTS * scored.likelihood(out_of_fold))
        return self._shrink(self.weights_ @ out_of_fold, scored)

    def predict_swapped(self, X: np.ndarray, swaps: Swaps) -> np.ndarray:
        """As `predict(swaps.applied(X))`, without doing again what a swap leaves as it is."""
        parts = [*(each.swapped(X, swaps) for each in self.ridges_), self.trees_.swapped(X, swaps)]
        return self.shrinkage_(self.weights_ @ np.array(parts))

    def leading_features(self, X: np.ndarray, count: int) -> np.ndarray:
        """Row × column numbers: unusual values of what the first view's ridges rely on."""
        first = self.ridges_[0]
        if not len(first.scaler.columns):
            return np.zeros((len(X), 1), dtype=int)
        reliance = first.emphasis() * abs(first.scaler(X))
        return first.scaler.columns[np.argsort(-reliance, kind="stable")[:, :count]]

    def correlations(self, columns: np.ndarray) -> np.ndarray:
        """Between some leading features, over the training recordings."""
        first = self.ridges_[0]
        return correlations(first.ridges.centres[:, first.scaler.columns.searchsorted(columns)])

    def _outputs(self, values: np.ndarray, owners: np.ndarray) -> np.ndarray:
        means = pooled(values, owners)
        parts = [*(each(means) for each in self.ridges_), pooled(self.trees_(values), owners)]
        return self.weights_ @ np.array(parts)


def _views(blocks: Sequence[Block]) -> Iterator[slice]:
    """Alone, the levels of a few rows are not lost among their spreads."""
    for block, end in zip(blocks, accumulate(each.size for each in blocks), strict=True):
        for size in filter(None, (block.size, block.levels)):
            yield slice(end - block.size, end - block.size + size)
