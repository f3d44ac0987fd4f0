"""Extra trees, all grown at once and level by level.

A node's rows are a set of bits, and so are those that meet a condition. Trying a split then takes
one AND and one count for 64 rows, and the Python loop runs once a level, not once a tree.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neurodx.models.psmerge.patterns import blocks, pack
from neurodx.models.swaps import Swaps

LEAF = -1
STEPS = 3  # down the trees, between looks at who has reached a leaf


@dataclass(frozen=True, eq=False)
class FlatForest:
    """A value for each node of all trees. Node n is the root of tree n."""

    features: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray  # the child at or below the threshold, which the other follows; or LEAF
    shares: np.ndarray  # node × class

    @classmethod
    def grow(
        cls,
        X: np.ndarray,
        y: np.ndarray,
        seen: np.ndarray,
        tries: int,
        leaf: int,
        random: np.random.Generator,
        levels: np.ndarray | None = None,
        conditions: int = 4096,
    ) -> Self:
        """`seen` is tree × row. A node takes the best of some tries that leave `leaf` rows each.

        Where the classes stand for `levels` of a number, the best leaves the least variance.
        The tries are drawn from about so many random `conditions`.
        """
        features, thresholds = _conditions(X, conditions, random)
        by_class = [np.flatnonzero(y == code) for code in range(y.max() + 1)]
        # Word × condition and word × node. No word holds two classes.
        met = np.vstack([_met(X[rows], features, thresholds) for rows in by_class])
        nodes = np.vstack([pack(seen[:, rows]).T for rows in by_class])
        classes = np.repeat(np.arange(len(by_class)), [-(-len(rows) // 64) for rows in by_class])
        words = np.eye(len(by_class), dtype=np.float32)[:, classes]
        # The conditions are in random order, so a run of them is a sample, and quick to read.
        runs = sliding_window_view(met, tries, axis=1)
        tiers, grown = [], 0
        while size := nodes.shape[1]:
            counts = words @ np.bitwise_count(nodes).astype(np.float32)
            total = counts.sum(axis=0)
            mixed = np.flatnonzero((counts.max(axis=0) < total) & (total >= 2 * leaf))
            firsts = random.integers(len(features) - tries + 1, size=len(mixed))
            merits, places = np.zeros(len(mixed)), np.zeros(len(mixed), dtype=int)
            for part in blocks(len(mixed), tries * len(by_class), cells=1 << 16):
                above = _above(runs, firsts[part], nodes[:, mixed[part]], classes)
                merit = _merits(above, counts[:, mixed[part]], leaf, levels)
                places[part] = merit.argmax(axis=1)
                merits[part] = merit[np.arange(len(merit)), places[part]]
            split, best = mixed[merits > 0], (firsts + places)[merits > 0]

            grown += size
            chosen, children = np.zeros(size, dtype=int), np.full(size, LEAF)
            chosen[split], children[split] = best, grown + 2 * np.arange(len(split))
            tiers.append((chosen, children, (counts / total.clip(1)).T))
            parents, bits = nodes[:, split], met[:, best]
            nodes = np.stack([parents & ~bits, parents & bits], axis=2).reshape(len(met), -1)
        chosen, children, shares = (np.concatenate(each) for each in zip(*tiers, strict=True))
        return cls(features[chosen], thresholds[chosen], children, shares)

    def leaves(self, X: np.ndarray, rows: np.ndarray, trees: np.ndarray) -> np.ndarray:
        """For each pair of a row and a tree, the class shares of the leaf that the row falls in."""
        inner = self.children != LEAF
        # A leaf leads to itself.
        children = np.where(inner, self.children, np.arange(len(inner)))
        thresholds = np.where(inner, self.thresholds, np.inf)
        values, starts = X.ravel(), rows * X.shape[1]
        nodes, going, at = trees.copy(), np.arange(len(trees)), trees
        while len(going):
            for _ in range(STEPS):
                above = values.take(starts + self.features.take(at)) > thresholds.take(at)
                at = children.take(at) + above
            nodes[going], further = at, np.flatnonzero(inner.take(at))
            going, at, starts = going.take(further), at.take(further), starts.take(further)
        return self.shares.take(nodes, axis=0)

    def turned(self, X: np.ndarray, swaps: Swaps, count: int) -> tuple[np.ndarray, ...]:
        """The few pairs of a swap and one of `count` trees in which its row takes another way.

        For each, the swap, the tree, and the new leaf less the old one.
        """
        numbers, values = np.full(X.shape, -1), swaps.values.astype(X.dtype)
        numbers[swaps.rows, swaps.columns] = np.arange(len(values))
        trees, rows = np.indices((count, len(X))).reshape(2, -1)
        at, turns = trees, np.zeros((len(values), count), dtype=bool)
        while len(going := np.flatnonzero(self.children[at] != LEAF)):
            at, trees, rows = at[going], trees[going], rows[going]
            cells, thresholds = rows * X.shape[1] + self.features[at], self.thresholds[at]
            above, swap = X.take(cells) > thresholds, numbers.take(cells)
            turning = (swap >= 0) & ((values[swap] > thresholds) != above)
            turns[swap[turning], trees[turning]] = True
            at = self.children[at] + above
        turned, trees = np.divmod(np.flatnonzero(turns), count)
        old = self.leaves(X, swaps.rows[turned], trees).astype(np.float64)
        return turned, trees, self.leaves(swaps.applied(X), turned, trees) - old


def _conditions(
    X: np.ndarray, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Several for each feature, each at a random place between two rows' values."""
    rows, columns = X.shape
    features = random.permutation(np.tile(np.arange(columns), max(count // columns, 4)))
    one, other = X[random.integers(rows, size=(2, len(features))), features]
    # Two rows that agree, as they mostly do on a rare flag, would give no split.
    other = np.where(one == other, X.mean(axis=0)[features], other)
    return features, one + (other - one) * random.random(len(features), dtype=np.float32)


def _met(X: np.ndarray, features: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    columns = np.ascontiguousarray(X.T)
    parts = blocks(len(features), len(X), cells=1 << 20)
    return np.vstack([pack(columns[features[at]] > thresholds[at, None]) for at in parts]).T.copy()


def _above(
    runs: np.ndarray, firsts: np.ndarray, nodes: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """Class × node × try: how many of the node's rows meet the condition."""
    shape = classes[-1] + 1, len(firsts), runs.shape[2]
    above = np.zeros(shape, dtype=np.min_scalar_type(64 * len(classes)))
    for code, conditions, word in zip(classes, runs, nodes, strict=True):
        # A deep node has no row in most words.
        held = np.flatnonzero(word) if 2 * np.count_nonzero(word) < len(word) else slice(None)
        tried = conditions[firsts[held]]
        tried &= word[held, None]
        above[code, held] += np.bitwise_count(tried)
    return above.astype(np.float32)


def _merits(
    above: np.ndarray, counts: np.ndarray, leaf: int, levels: np.ndarray | None
) -> np.ndarray:
    """Node × try: the purity of both sides, or 0 if one is too small."""
    purity, possible = np.zeros_like(above[0]), np.ones(above.shape[1:], dtype=bool)
    for side in above, counts[..., None] - above:
        total = side.sum(axis=0)
        possible &= total >= leaf
        sums = side if levels is None else np.tensordot(levels, side, 1)[None]
        purity += np.einsum("cnt,cnt->nt", sums, sums) / (total + 1e-30)
    return purity * possible
