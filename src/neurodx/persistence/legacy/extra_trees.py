"""The extra trees that models of neurodx 0.1.0 hold, which scikit-learn grew."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from neurodx.models.ensemble.extra_trees import balanced_shares
from neurodx.models.swaps import Swaps
from neurodx.models.trees import mean_leaf


@dataclass(frozen=True, eq=False)
class ScikitLearnTrees:
    trees: list[list[Any]]
    sizes: np.ndarray
    inverse_temperature: float

    def __call__(self, X: np.ndarray, swaps: Swaps | None = None) -> np.ndarray:
        votes = [mean_leaf(trees, swaps.applied(X) if swaps else X) for trees in self.trees]
        shares = balanced_shares(np.array(votes), self.sizes)
        return softmax(self.inverse_temperature * shares, axis=2)

    def split_features(self) -> np.ndarray:
        features = np.concatenate([tree.feature for trees in self.trees for tree in trees])
        return features[features >= 0]
