"""The rule that learns nothing: the class with the most votes, or the highest mean, wins."""

import numpy as np
from sklearn.base import BaseEstimator

from neurodx.explanation import Reason, Words


class Highest(BaseEstimator):
    learns = False

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return X / X.sum(axis=1, keepdims=True)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X.argmax(axis=1)

    def explain(self, X: np.ndarray, words: Words) -> list[Reason]:
        reasons = []
        for row in X:
            best, second = np.argsort(-row, kind="stable")[:2]
            sentence = (
                f"The {words.features[best]} is {row[best]:.0%}; "
                f"next comes {words.classes[second]}, with {row[second]:.0%}."
            )
            reasons.append(Reason((sentence,)))
        return reasons
