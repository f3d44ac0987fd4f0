"""A decision: a set of subject features, and a scikit-learn classifier that reads them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from neurodx.decisions.features import FEATURE_SETS
from neurodx.decisions.highest import Highest
from neurodx.errors import UserError, require_count
from neurodx.explanation import Words
from neurodx.models.predictions import SegmentPredictions
from neurodx.models.protocols import has_probabilities
from neurodx.models.segments import seeded
from neurodx.presets import build
from neurodx.text.wording import suggest


@dataclass
class Decision(BaseEstimator):
    rule: Any
    features: str = "uncertainty"
    trees: int = 1  # how many differently seeded rules the mean score is taken over

    def __post_init__(self) -> None:
        require_count("decision.trees", self.trees)
        if self.features not in FEATURE_SETS:
            hint = suggest(str(self.features), FEATURE_SETS)
            raise UserError(f"decision.features={self.features} is unknown. {hint}")
        if not has_probabilities(self.rule):
            raise UserError("A decision must give probabilities. Choose one with predict_proba.")
        if not self.learns and self.features not in ("votes", "means"):
            raise UserError("A rule that learns nothing needs decision.features=votes or means.")

    @classmethod
    def of(cls, settings: dict[str, Any]) -> Self:
        """From a file of conf/decision, where the rule's settings stand beside these."""
        own = {key: settings[key] for key in ("features", "trees") if key in settings}
        return cls(build(settings, "decision", without=tuple(own)), **own)

    @property
    def learns(self) -> bool:
        return not isinstance(self.rule, Highest)

    def describe(
        self, segments: SegmentPredictions, classes: Sequence[str], segment: str
    ) -> tuple[np.ndarray, Words]:
        """Subject × feature, and the names to go with it."""
        named = FEATURE_SETS[self.features](segments, classes, segment)
        words = Words(tuple(named), ("",) * len(named), tuple(classes), "subject")
        return np.column_stack(list(named.values())), words

    def fitted(self, features: np.ndarray, targets: np.ndarray, seed: int) -> Self:
        """A copy that has learned from the subjects whose target is a class, and not -1."""
        chosen = targets >= 0
        return replace(self, rule=seeded(self.rule, seed).fit(features[chosen], targets[chosen]))
