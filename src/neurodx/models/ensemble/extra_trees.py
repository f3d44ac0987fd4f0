"""Extra trees in passes of equal size, calibrated on subjects that each tree did not see."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from neurodx.models.cross_fitting import Subjects
from neurodx.models.ensemble.forest import LEAF, FlatForest
from neurodx.models.psmerge.patterns import blocks
from neurodx.models.swaps import Swaps
from neurodx.models.temperature import inverse_temperature
from neurodx.models.trees import FOLDS

FEWEST_TRIES = 8


@dataclass(frozen=True, eq=False)
class ExtraTrees:
    forest: FlatForest
    passes: int
    trees_per_pass: int
    sizes: np.ndarray  # of the classes
    inverse_temperature: float

    @classmethod
    def fit(
        cls, X: np.ndarray, subjects: Subjects, passes: int, size: int, random: np.random.Generator
    ) -> tuple[Self, np.ndarray]:
        """The trees, and each row's probabilities from those that left its subject out."""
        single, y = X.astype(np.float32), subjects.labels[subjects.owners]
        left_out = subjects.splitter.dealt(FOLDS)[np.arange(passes * size) % FOLDS]
        left_out = left_out[:, subjects.owners]  # tree × row
        seen = ~left_out & (random.random(left_out.shape, dtype=np.float32) < subjects.chances)
        tries = tries_per_split(X.shape[1], len(subjects.labels))
        forest = FlatForest.grow(single, y, seen, tries, 1 + len(X) // 500, random)

        trees, rows = np.nonzero(left_out)
        leaves = forest.leaves(single, rows, trees)
        votes = np.column_stack([np.bincount(rows, each, len(X)) for each in leaves.T])
        sizes = np.bincount(y, subjects.chances)
        shares = balanced_shares(votes, sizes)
        best = float(inverse_temperature(subjects.means(shares), subjects.labels)[0])
        return cls(forest, passes, size, sizes, best), softmax(best * shares, axis=1)

    def __call__(self, X: np.ndarray, swaps: Swaps | None = None) -> np.ndarray:
        """Pass × row (or swap) × class."""
        single, count, votes = X.astype(np.float32, "C"), self.passes * self.trees_per_pass, []
        for part in blocks(len(X), count):
            trees, rows = np.indices((count, len(single[part]))).reshape(2, -1)
            leaves = self.forest.leaves(single[part], rows, trees)
            by_pass = leaves.reshape(self.passes, self.trees_per_pass, -1, len(self.sizes))
            votes.append(by_pass.mean(axis=1, dtype=np.float64))
        means = np.hstack(votes)
        if swaps:
            turned, trees, changes = self.forest.turned(single, swaps, count)
            means, passes = means[:, swaps.rows], trees // self.trees_per_pass
            np.add.at(means, (passes, turned), changes / self.trees_per_pass)
        return softmax(self.inverse_temperature * balanced_shares(means, self.sizes), axis=2)

    def split_features(self) -> np.ndarray:
        return self.forest.features[self.forest.children != LEAF]


def tries_per_split(columns: int, subjects: int) -> int:
    """A small cohort needs many to get past noise; a large one needs fewer."""
    return round(max(columns**0.5, min(0.3 * columns, 10_000 / subjects), FEWEST_TRIES))


def balanced_shares(votes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Class weights leave a pure leaf as it is, so the votes are balanced instead."""
    balanced = votes / sizes + 1e-12
    return balanced / balanced.sum(axis=-1, keepdims=True)
