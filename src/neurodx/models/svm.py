"""The SCA2 paper's baseline: a support vector machine on the standardised segment."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from neurodx.errors import UserError

# Kernel training grows with the square of the segments: past this it runs for hours.
MOST_SEGMENTS = 200_000


class SupportVectorMachine(ClassifierMixin, BaseEstimator):
    """It has no `random_state`, so a run fits it once for all repeats of one split."""

    def __init__(
        self, C: float = 1.0, gamma: float | str = "scale", class_weight: str | None = None
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.class_weight = class_weight

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        if len(X) > MOST_SEGMENTS:
            raise UserError(
                f"The SVM takes up to {MOST_SEGMENTS:,} training segments, and there are "
                f"{len(X):,}. Choose another model."
            )
        self.chain_ = make_pipeline(StandardScaler(), SVC(**self.get_params())).fit(X, y)
        self.classes_ = self.chain_.classes_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.chain_.predict(X)
