"""What a classifier needs in order to explain itself, and what it gives back.

Any segment model or decision rule may offer these two methods:

    explain(X, words) -> list[Reason]    one reason per row of X
    rules(words) -> pandas.DataFrame     the whole model as a table of text and counts
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neurodx.text.wording import figure

UNDECIDED = "undecided"
SHAPE_ONLY = "This model reads the signal's shape, and cannot name the measures that it used."
STOOD_IN = "The model also reads {}: missing, so a typical value stood in."


@dataclass(frozen=True)
class Words:
    """The real names behind a classifier's column and class numbers."""

    features: tuple[str, ...]
    units: tuple[str, ...]  # one per feature; "" where it has none
    classes: tuple[str, ...]  # in the order of the classifier's `classes_`
    record: str = "record"  # what one row is: "stride", "subject", ...

    def amount(self, column: int, value: float) -> str:
        """A value of a feature with its unit, such as '1.09 s'."""
        return f"{figure(value)} {self.units[column]}".strip()


@dataclass(frozen=True)
class Condition:
    """A column that a reason rests on, and the threshold it was held against, if any."""

    column: int
    threshold: float | None = None


@dataclass(frozen=True)
class Reason:
    """Why one row got its answer, in whole plain sentences."""

    sentences: tuple[str, ...]
    conditions: tuple[Condition, ...] = ()


@dataclass(frozen=True)
class Finding:
    """One of the person's values that a reason cites, beside the training cohort."""

    name: str
    unit: str
    value: float  # the median, where the person has several segments
    thresholds: tuple[float, ...]
    spans: np.ndarray  # stratum × quantile, as in `ReferenceRanges`
    channels: tuple[str, ...] = ()  # that it was measured on


@dataclass(frozen=True)
class Opinion:
    """What one of a person's modalities says by itself."""

    modality: str
    sentence: str
    differs: bool  # from the answer


@dataclass(frozen=True)
class Explanation:
    """Why a subject got its answer: sentences, and the values that they cite."""

    sentences: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    passes: dict[str, np.ndarray] | None = None  # a class's mean probability in each pass
    parts: tuple[Opinion, ...] = ()

    def channels(self, among: Sequence[str]) -> list[str]:
        """Those that any finding is measured on, in the order of the findings."""
        cited = dict.fromkeys(name for each in self.findings for name in each.channels)
        return [name for name in cited if name in among]

    def __add__(self, more: "Explanation") -> "Explanation":
        sentences, findings = self.sentences + more.sentences, self.findings + more.findings
        return Explanation(sentences, findings, self.passes or more.passes, self.parts)
