"""Half kernel ridges, half extra trees: the two err on different people."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from neurodx.errors import require_count
from neurodx.models.ensemble.extra_trees import ExtraTrees
from neurodx.models.ensemble.ridges import RidgeEnsemble
from neurodx.models.ensemble.scaler import Scaler
from neurodx.splitter import Splitter


class EnsembleClassifier(ClassifierMixin, BaseEstimator):
    """For one row a subject. It tunes itself, and its probabilities treat all classes as alike.

    passes: the number of members, each the mean of one kernel ridge and some extra trees.
    trees_per_pass: how many.
    """

    class_weight = "balanced"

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
    ) -> Self:
        """Its inner folds keep each of the `clusters`, or else of the `groups`, whole."""
        require_count("model.passes", self.passes)
        require_count("model.trees_per_pass", self.trees_per_pass)
        values, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        random = check_random_state(self.random_state)
        order = random.permutation(len(codes))
        self.scaler_ = Scaler.of(values)
        scaled, codes = self.scaler_(values[order]), codes[order]
        together = groups if clusters is None else clusters
        splitter = Splitter(codes, None if together is None else np.asarray(together)[order])
        self.ridges_ = RidgeEnsemble.fit(scaled, codes, self.passes, splitter)
        self.trees_ = ExtraTrees.fit(
            scaled, codes, self.passes, self.trees_per_pass, splitter, random
        )
        return self

    def predict_passes(self, X: ArrayLike) -> np.ndarray:
        """Pass × row × class."""
        check_is_fitted(self)
        scaled = self.scaler_(validate_data(self, X, dtype=np.float64, reset=False))
        return ((self.ridges_(scaled) + self.trees_(scaled)) / 2).astype(np.float32)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        probabilities = self.predict_passes(X).mean(axis=0, dtype=np.float64)
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        answers = self.predict_proba(X).argmax(axis=1)
        return self.classes_[answers]
