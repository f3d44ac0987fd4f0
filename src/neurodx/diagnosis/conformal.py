"""The probability from which a class belongs in a prediction set, found by MAPIE."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class _Given(ClassifierMixin, BaseEstimator):
    """MAPIE wants a classifier. This one's input is the probabilities themselves."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, self.n_features_in_ = np.arange(X.shape[1]), X.shape[1]
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return X

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X.argmax(axis=1)


def cutoff(probabilities: np.ndarray, targets: np.ndarray, coverage: float) -> float:
    """From the probabilities of subjects that the method did not learn from.

    With too few of them no class can be ruled out, and the cutoff is 0.
    """
    from mapie.classification import SplitConformalClassifier

    if len(targets) <= 1 / min(coverage, 1 - coverage):
        return 0.0
    given = _Given().fit(probabilities, targets)
    sets = SplitConformalClassifier(given, confidence_level=coverage, conformity_score="lac")
    sets.conformalize(probabilities, targets).predict_set(probabilities[:1])
    return 1 - float(sets._mapie_classifier.quantiles_[0])
