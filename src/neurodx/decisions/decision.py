"""A decision: a set of subject features, and a scikit-learn classifier that reads them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from neurodx.decisions.features import FEATURE_SETS
from neurodx.errors import UserError, require_count, suggest
from neurodx.explanation import Words
from neurodx.models.judge import Judgement, seeded


@dataclass(frozen=True)
class Decision:
    rule: Any
    features: str
    trees: int = 1  # how many differently seeded rules the mean score is taken over

    def __post_init__(self) -> None:
        require_count("decision.trees", self.trees)
        if self.features not in FEATURE_SETS:
            hint = suggest(str(self.features), FEATURE_SETS)
            raise UserError(f"decision.features={self.features} is unknown. {hint}")
        if not hasattr(self.rule, "predict_proba"):
            raise UserError("A decision must give probabilities. Choose one with predict_proba.")
        if not self.learns and self.features not in ("votes", "means"):
            raise UserError("A rule that learns nothing needs decision.features=votes or means.")

    @property
    def learns(self) -> bool:
        return getattr(self.rule, "learns", True)

    def describe(
        self, judged: Judgement, classes: Sequence[str], segment: str
    ) -> tuple[np.ndarray, Words]:
        """Subject × feature, and the names to go with it."""
        named = FEATURE_SETS[self.features](judged, classes, segment)
        words = Words(tuple(named), ("",) * len(named), tuple(classes), "subject")
        return np.column_stack(list(named.values())), words

    def fitted(self, features: np.ndarray, targets: np.ndarray, seed: int) -> Self:
        """A copy that has learned from the subjects whose target is a class, and not -1."""
        chosen = targets >= 0
        return replace(self, rule=seeded(self.rule, seed).fit(features[chosen], targets[chosen]))
