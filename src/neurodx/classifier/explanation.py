"""Why a subject got its answer: sentences, and the values that they cite."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

SIDES = {"left", "right"}


@dataclass(frozen=True)
class Finding:
    """One of the person's values that a reason cites, beside the training cohort."""

    name: str
    unit: str
    value: float  # the median, where the person has several segments
    thresholds: tuple[float, ...]
    spans: np.ndarray  # class × quantile, as in `ReferenceRanges`

    def channels(self, names: Sequence[str]) -> list[str]:
        """Those behind it: "pulse" for "median of pulse", and both feet for "swing time"."""
        if named := named_in(self.name, names):
            return named
        own = set(self.name.split())
        words = {name: set(name.split()) - SIDES for name in names if SIDES & set(name.split())}
        matches = {name: len(each) for name, each in words.items() if each <= own}
        return [name for name, size in matches.items() if size == max(matches.values())]


@dataclass(frozen=True)
class Explanation:
    sentences: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    passes: dict[str, np.ndarray] | None = None  # a class's mean probability in each pass

    def channels(self, names: Sequence[str]) -> list[str]:
        """Those that any finding is measured on, in the order of the findings."""
        return list(dict.fromkeys(name for each in self.findings for name in each.channels(names)))

    def __add__(self, more: "Explanation") -> "Explanation":
        sentences, findings = self.sentences + more.sentences, self.findings + more.findings
        return Explanation(sentences, findings, self.passes or more.passes)


def named_in(measure: str, channels: Sequence[str]) -> list[str]:
    """The channels whose names stand in a measure's, and not just as part of a longer one."""
    found = [name for name in channels if f" {name} " in f" {measure} "]
    return [name for name in found if not any(name != other and name in other for other in found)]


def probability(value: float) -> str:
    """No estimate is a certainty, so none is shown as one."""
    return "over 99%" if value > 0.99 else "under 1%" if value < 0.01 else f"{value:.0%}"
