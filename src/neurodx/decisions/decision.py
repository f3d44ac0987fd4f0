"""A decision: a set of subject features, and a scikit-learn classifier that reads them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from neurodx.decisions.highest import Highest
from neurodx.errors import UserError, require_count
from neurodx.explanation import Words
from neurodx.models.predictions import SegmentPredictions
from neurodx.models.protocols import has_probabilities
from neurodx.models.segments import seeded
from neurodx.presets import build
from neurodx.text.wording import suggest

Features = dict[str, np.ndarray]  # a readable name, and a value per subject
VERY_SURE, VERY_UNSURE = 0.9, 0.2  # a probability; a lead of the best class over the next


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


def votes(segments: SegmentPredictions, classes: Sequence[str], segment: str) -> Features:
    """The share of votes for each class. Mean probability settles a tied vote, and nothing else."""
    shares = segments.mean(_ballots(segments)) + 1e-9 * segments.mean(segments.probabilities)
    return _by_class(f"share of {segment}s judged {{}}", classes, shares)


def means(segments: SegmentPredictions, classes: Sequence[str], segment: str) -> Features:
    return _by_class("mean probability of {}", classes, segments.mean(segments.probabilities))


def paper(segments: SegmentPredictions, classes: Sequence[str], segment: str) -> Features:
    """Algorithm 3: per group of like-judged segments its size, and each class's mean and SD.

    An empty group has mean and SD 0, which no real group has for its own class.
    """
    ballots = _ballots(segments)
    sizes = segments.total(ballots)
    features = _by_class(f"number of {segment}s judged {{}}", classes, sizes)
    for group, name in enumerate(classes):
        inside, size = ballots[:, [group]], np.maximum(sizes[:, [group]], 1)
        mean = segments.total(segments.probabilities * inside) / size
        deviations = segments.probabilities - np.repeat(mean, segments.counts, axis=0)
        sd = np.sqrt(segments.total(deviations**2 * inside) / size)
        among = f"probability of {{}} among {segment}s judged {name}"
        features |= _by_class(f"mean {among}", classes, mean)
        features |= _by_class(f"SD of the {among}", classes, sd)
    return features


def uncertainty(segments: SegmentPredictions, classes: Sequence[str], segment: str) -> Features:
    """Shares in place of counts, which leak the diagnosis, and how sure the model was."""
    second, best = np.sort(segments.probabilities, axis=1)[:, -2:].T
    ballots = _ballots(segments)
    sure = segments.mean(ballots * (best >= VERY_SURE)[:, None])
    return {
        **means(segments, classes, segment),
        **_by_class(f"share of {segment}s judged {{}}", classes, segments.mean(ballots)),
        **_by_class(f"share of {segment}s very surely judged {{}}", classes, sure),
        f"share of very unsure {segment}s": segments.mean(best - second < VERY_UNSURE),
        "mean entropy of the passes": np.nan_to_num(segments.mean(segments.data_uncertainty)),
        "mean disagreement of the passes": np.nan_to_num(segments.mean(segments.model_uncertainty)),
    }


FEATURE_SETS: dict[str, Callable[[SegmentPredictions, Sequence[str], str], Features]] = {
    describe.__name__: describe for describe in (votes, means, paper, uncertainty)
}


def _ballots(segments: SegmentPredictions) -> np.ndarray:
    return segments.votes[:, None] == np.arange(segments.probabilities.shape[1])


def _by_class(pattern: str, classes: Sequence[str], columns: np.ndarray) -> Features:
    before, after = pattern.split("{}", 1)
    return {before + name + after: columns[:, number] for number, name in enumerate(classes)}
