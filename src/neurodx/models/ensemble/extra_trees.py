"""Extra trees in passes of equal size, calibrated on subjects that each tree did not see."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from neurodx.models.temperature import inverse_temperature
from neurodx.models.trees import mean_leaf
from neurodx.splitter import Splitter

FOLDS = 10


@dataclass(frozen=True, eq=False)
class ExtraTrees:
    trees: list[list[Any]]
    sizes: np.ndarray  # of the classes
    inverse_temperature: float

    @classmethod
    def fit(
        cls,
        X: np.ndarray,
        y: np.ndarray,
        passes: int,
        size: int,
        splitter: Splitter,
        random: np.random.RandomState,
    ) -> Self:
        """A small cohort needs many tries per split to get past noise; a large one needs fewer."""
        rows, columns = X.shape
        settings = {
            "max_features": round(max(columns**0.5, min(0.3 * columns, 10_000 / rows))),
            "min_samples_leaf": 1 + rows // 500,
            "random_state": random,
        }
        single, sizes = np.ascontiguousarray(X, dtype=np.float32), np.bincount(y)
        folds, votes, trees = splitter.dealt(FOLDS), np.zeros((rows, len(sizes))), []
        # Squared error on indicators is Gini's index, without the checks of a classifier's labels:
        # on a small cohort, checks take longer than growing the tree.
        targets = np.eye(len(sizes))[y]
        with config_context(skip_parameter_validation=True):
            for number in range(passes * size):
                out = folds[number % FOLDS]
                tree = ExtraTreeRegressor(**settings)
                tree.fit(single[~out], targets[~out], check_input=False)
                votes[out] += mean_leaf([tree.tree_], single[out])
                trees.append(tree.tree_)
        best = float(inverse_temperature(_shares(votes, sizes), y)[0])
        return cls([trees[at : at + size] for at in range(0, len(trees), size)], sizes, best)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Pass × row × class."""
        votes = [mean_leaf(trees, X) for trees in self.trees]
        return softmax(self.inverse_temperature * _shares(np.array(votes), self.sizes), axis=2)


def _shares(votes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Class weights leave a pure leaf as it is, so the votes are balanced instead."""
    balanced = votes / sizes + 1e-12
    return balanced / balanced.sum(axis=-1, keepdims=True)
