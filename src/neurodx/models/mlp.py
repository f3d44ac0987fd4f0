"""The gait paper's baseline: a sigmoid perceptron on features that are high or low."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neural_network import MLPClassifier

from neurodx.models.psmerge import Binariser


class Perceptron(ClassifierMixin, BaseEstimator):
    def __init__(
        self,
        hidden: int = 8,
        alpha: float = 1e-4,
        max_iter: int = 200,
        random_state: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.alpha = alpha
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.binariser_ = Binariser(thresholds="mean").fit(X)
        # Records repeat, so each distinct one is learned once, weighted by how often it occurs.
        records = np.column_stack([self.binariser_.transform(X), y])
        distinct, counts = np.unique(records, axis=0, return_counts=True)
        settings = self.get_params()
        network = MLPClassifier(settings.pop("hidden"), "logistic", solver="lbfgs", **settings)
        self.network_ = network.fit(distinct[:, :-1], distinct[:, -1], sample_weight=counts)
        self.classes_ = self.network_.classes_
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.network_.predict_proba(self.binariser_.transform(X))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
