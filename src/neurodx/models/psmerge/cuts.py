"""Thresholds on columns. They cut a feature into levels, and a level is written as bits."""

from dataclasses import dataclass
from typing import Self

import numpy as np

ENCODINGS = ("thermometer", "onehot")


@dataclass(frozen=True, eq=False)
class Cuts:
    features: np.ndarray  # the columns that have a threshold, ascending
    edges: np.ndarray  # feature × edge: -inf, its thresholds ascending, then inf
    onehot: bool = False

    @classmethod
    def at(cls, columns: np.ndarray, thresholds: np.ndarray, onehot: bool = False) -> Self:
        """From (column, threshold) pairs in any order."""
        pairs = np.unique(np.column_stack([columns, thresholds]), axis=0)
        features, owner, sizes = np.unique(pairs[:, 0], return_inverse=True, return_counts=True)
        edges = np.full((len(features), sizes.max() + 2), np.inf)
        edges[:, 0] = -np.inf
        edges[owner, 1 + np.arange(len(pairs)) - (np.cumsum(sizes) - sizes)[owner]] = pairs[:, 1]
        return cls(features.astype(int), edges, onehot)

    @property
    def sizes(self) -> np.ndarray:
        """The number of levels of each feature."""
        return np.isfinite(self.edges).sum(axis=1) + 1

    @property
    def layout(self) -> tuple[np.ndarray, np.ndarray]:
        """For each bit, its feature and the level that it is (one-hot) or lies above."""
        bits = self.sizes if self.onehot else self.sizes - 1
        owner, level = np.nonzero(np.arange(bits.max()) < bits[:, None])
        return owner, level

    def levels(self, X: np.ndarray) -> np.ndarray:
        """Record × feature: how many thresholds the value lies above."""
        values = X[:, self.features]
        levels = np.zeros(values.shape, dtype=np.min_scalar_type(-self.edges.shape[1]))
        for thresholds in self.edges.T[1:-1]:
            levels += values > thresholds
        return levels

    def encode(self, levels: np.ndarray) -> np.ndarray:
        owner, level = self.layout
        return (np.equal if self.onehot else np.greater)(levels[:, owner], level)

    def decode(self, bits: np.ndarray) -> np.ndarray:
        owner, level = self.layout
        starts = np.flatnonzero(np.diff(owner, prepend=-1))
        worth = bits * level if self.onehot else bits
        return np.add.reduceat(worth, starts, axis=1, dtype=np.int16)
