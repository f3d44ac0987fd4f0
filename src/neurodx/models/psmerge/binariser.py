"""Continuous columns to bits."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from neurodx.models.psmerge import checks
from neurodx.models.psmerge.cuts import Cuts
from neurodx.models.psmerge.thresholds import find_thresholds
from neurodx.models.weights import ClassWeight, class_weights


class Binariser(TransformerMixin, BaseEstimator):
    """Cut each column into at most `bins` levels and write the level as bits.

    thresholds: "mean", "median" (bins of equal size) or "learned" (from the labels, by Gini).
    encoding: "thermometer", a bit for each threshold, set above it; or "onehot", a bit a level.
    class_weight: None, "balanced" or a dict; it weighs the labels that thresholds are learned from.
    """

    def __init__(
        self,
        thresholds: str = "mean",
        bins: int = 2,
        encoding: str = "thermometer",
        class_weight: ClassWeight = None,
    ) -> None:
        self.thresholds = thresholds
        self.bins = bins
        self.encoding = encoding
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        checks.binarising(self.thresholds, self.bins, self.encoding)
        values, votes = checks.continuous(self, X, reset=True), None
        if self.thresholds == "learned":
            classes, codes = checks.labels(y, len(values))
            votes = checks.votes(codes, class_weights(self.class_weight, classes, codes))
        found = find_thresholds(values, self.thresholds, self.bins, votes)
        self.cuts_ = Cuts.at(*found, onehot=self.encoding == "onehot")
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        levels = self.cuts_.levels(checks.continuous(self, X, reset=False))
        return self.cuts_.encode(levels).view(np.uint8)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """What a set bit means, such as 'stride > 1.09'."""
        check_is_fitted(self)
        columns, names = _check_feature_names_in(self, input_features), []
        for feature, level in zip(*self.cuts_.layout, strict=True):
            name, (low, high) = columns[feature], self.cuts_.edges[feature, level : level + 2]
            if not self.cuts_.onehot:
                names.append(f"{name} > {high:.8g}")
            else:
                names.append(f"{low:.8g} < {name} <= {high:.8g}")
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.thresholds == "learned"
        tags.transformer_tags.preserves_dtype = []
        return tags
