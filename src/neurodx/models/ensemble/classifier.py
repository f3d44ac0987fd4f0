"""Half kernel ridges, half extra trees: the two err on different people."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from neurodx.errors import require_count
from neurodx.models.ensemble.groves import Groves
from neurodx.models.ensemble.ridges import Panel
from neurodx.models.ensemble.scales import Scales


class EnsembleClassifier(ClassifierMixin, BaseEstimator):
    """For one row a subject. It tunes itself, and its probabilities treat all classes as alike.

    passes: the number of members, each the mean of one kernel ridge and a grove of extra trees.
    trees_per_pass: the size of a grove.
    """

    def __init__(
        self, passes: int = 10, trees_per_pass: int = 30, random_state: int | None = None
    ) -> None:
        self.passes = passes
        self.trees_per_pass = trees_per_pass
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        require_count("model.passes", self.passes)
        require_count("model.trees_per_pass", self.trees_per_pass)
        values, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        random = check_random_state(self.random_state)
        order = random.permutation(len(codes))
        self.scales_ = Scales.of(values)
        scaled, codes = self.scales_(values[order]), codes[order]
        self.panel_ = Panel.elect(scaled, codes, self.passes)
        self.groves_ = Groves.grow(scaled, codes, self.passes, self.trees_per_pass, random)
        return self

    def predict_passes(self, X: ArrayLike) -> np.ndarray:
        """Pass × row × class."""
        check_is_fitted(self)
        scaled = self.scales_(validate_data(self, X, dtype=np.float64, reset=False))
        return ((self.panel_(scaled) + self.groves_(scaled)) / 2).astype(np.float32)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        probabilities = self.predict_passes(X).mean(axis=0, dtype=np.float64)
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        answers = self.predict_proba(X).argmax(axis=1)
        return self.classes_[answers]
