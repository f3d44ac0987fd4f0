"""A random forest over subject features, with balanced classes."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier

from neurodx.models.trees import bare, mean_leaf


class Forest(ClassifierMixin, BaseEstimator):
    class_weight = "balanced"

    def __init__(
        self, n_estimators: int = 100, min_samples_leaf: int = 2, random_state: int | None = None
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        forest = RandomForestClassifier(class_weight=self.class_weight, **self.get_params())
        forest.fit(X, y)
        self.classes_, self.trees_ = forest.classes_, bare(forest.estimators_)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return mean_leaf(self.trees_, X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
