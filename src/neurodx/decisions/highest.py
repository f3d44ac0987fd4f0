"""The rule that learns nothing: the class with the most votes, or the highest mean, wins."""

import numpy as np
from sklearn.base import BaseEstimator


class Highest(BaseEstimator):
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return X / X.sum(axis=1, keepdims=True)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X.argmax(axis=1)
