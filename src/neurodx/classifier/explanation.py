"""Why a subject got its answer: sentences, and the values that they cite."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neurodx.classifier.ranges import ReferenceRanges
from neurodx.explanation import Reason, Words


@dataclass(frozen=True)
class Finding:
    """A value that a reason cites, beside its thresholds and the training cohort."""

    name: str
    unit: str
    value: float
    thresholds: tuple[float, ...]
    spans: np.ndarray  # class × quantile, as in `ReferenceRanges`


@dataclass(frozen=True)
class Explanation:
    sentences: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    passes: dict[str, np.ndarray] | None = None  # a class's mean probability in each pass

    def cites(self, channels: Sequence[str]) -> list[bool]:
        """For each channel, whether a finding is of it, as "median of pulse" is of "pulse"."""
        names = [f" {each.name} " for each in self.findings]
        return [any(f" {channel} " in name for name in names) for channel in channels]

    def __add__(self, more: "Explanation") -> "Explanation":
        sentences, findings = self.sentences + more.sentences, self.findings + more.findings
        return Explanation(sentences, findings, self.passes or more.passes)


def told(reason: Reason, row: np.ndarray, words: Words, ranges: ReferenceRanges) -> Explanation:
    cited: dict[int, list[float]] = {}
    for each in reason.conditions:
        cited.setdefault(each.column, []).extend([] if each.threshold is None else [each.threshold])
    findings = (
        Finding(words.features[c], words.units[c], row[c], tuple(edges), ranges.spans[..., c])
        for c, edges in cited.items()
    )
    return Explanation(reason.sentences, tuple(findings))
