"""Extra trees over segments, in which each class counts alike, and within it each subject."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor
from sklearn.utils import check_array, check_random_state

from neurodx.errors import require_count
from neurodx.models.cross_fitting import CrossFittedClassifier, Subjects, generator
from neurodx.models.weights import balanced_by_subject

FOLDS = 10  # each tree leaves out the subjects of one


class BalancedTrees(CrossFittedClassifier):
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

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        clusters: np.ndarray | None = None,
    ) -> Self:
        for name in ("passes", "trees_per_pass", "min_samples_leaf"):
            require_count(f"model.{name}", getattr(self, name))
        self.classes_, codes = np.unique(y, return_inverse=True)
        random = check_random_state(self.random_state)
        subjects = Subjects.of(codes, groups, clusters, generator(random))
        single = check_array(X, dtype=np.float32, order="C")
        # Squared error on indicators is Gini's index, without the checks of a classifier's labels:
        # on a small cohort, checks take longer than growing the tree.
        targets = np.eye(len(self.classes_))[codes]
        parts = [
            (
                out,
                single[~out],
                targets[~out],
                balanced_by_subject(codes[~out], subjects.owners[~out]),
            )
            for out in subjects.splitter.dealt(FOLDS)[:, subjects.owners]
        ]
        self.trees_, votes = [], np.full(targets.shape, 1e-12)
        settings = {"min_samples_leaf": self.min_samples_leaf, "max_features": "sqrt"}
        with config_context(skip_parameter_validation=True):
            for number in range(self.passes * self.trees_per_pass):
                out, *training = parts[number % FOLDS]
                tree = ExtraTreeRegressor(**settings, random_state=random)
                self.trees_.append(tree.fit(*training, check_input=False).tree_)
                votes[out] += mean_leaf([tree.tree_], single[out])
        self.out_of_fold_ = votes / votes.sum(axis=1, keepdims=True)
        return self

    def predict_passes(self, X: np.ndarray) -> np.ndarray:
        groves = (self.trees_[first :: self.passes] for first in range(self.passes))
        return np.array([mean_leaf(grove, X) for grove in groves], dtype=np.float32)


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
