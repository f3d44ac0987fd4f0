"""Extra trees over segments, in which each class counts alike, and within it each subject."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier

from neurodx.errors import require_count
from neurodx.models.weights import balanced_by_subject


class BalancedTrees(ClassifierMixin, BaseEstimator):
    """A pass is the mean of `trees_per_pass` trees."""

    class_weight = "balanced"

    def __init__(
        self,
        passes: int = 10,
        trees_per_pass: int = 20,
        min_samples_leaf: int = 5,
        random_state: int | None = None,
    ) -> None:
        self.passes = passes
        self.trees_per_pass = trees_per_pass
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        for name in ("passes", "trees_per_pass", "min_samples_leaf"):
            require_count(f"model.{name}", getattr(self, name))
        self.classes_, codes = np.unique(y, return_inverse=True)
        weights = balanced_by_subject(codes, np.arange(len(y)) if groups is None else groups)
        forest = ExtraTreesClassifier(
            self.passes * self.trees_per_pass,
            min_samples_leaf=self.min_samples_leaf,
            random_state=self.random_state,
        )
        self.trees_ = bare(forest.fit(X, codes, weights).estimators_)
        return self

    def predict_passes(self, X: np.ndarray) -> np.ndarray:
        groves = (self.trees_[first :: self.passes] for first in range(self.passes))
        return np.array([mean_leaf(grove, X) for grove in groves], dtype=np.float32)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.predict_passes(X).mean(axis=0, dtype=np.float64)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def bare(estimators: Iterable[Any]) -> list[Any]:
    """Their trees alone: those open in any scikit-learn, and the estimators around them do not."""
    return [each.tree_ for each in estimators]


def mean_leaf(trees: Sequence[Any], X: np.ndarray) -> np.ndarray:
    """Row × class: the mean of the leaves that each row falls in."""
    single = np.ascontiguousarray(X, dtype=np.float32)
    total = np.zeros((len(X), trees[0].value[0].size))
    for tree in trees:
        total += tree.predict(single).reshape(total.shape)
    return total / len(trees)
