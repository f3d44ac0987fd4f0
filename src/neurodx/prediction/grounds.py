"""The grounds of an answer: sentences, and the values that they cite."""

from dataclasses import dataclass

import numpy as np

from neurodx.diagnosis.norms import Norms
from neurodx.explanation import Reason, Words


@dataclass(frozen=True)
class Finding:
    """A value that a reason cites, beside its thresholds and the training cohort."""

    name: str
    unit: str
    value: float
    thresholds: tuple[float, ...]
    spans: np.ndarray  # class × quantile, as in `Norms`


@dataclass(frozen=True)
class Grounds:
    sentences: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    passes: dict[str, np.ndarray] | None = None  # a class's mean probability in each pass

    def __add__(self, more: "Grounds") -> "Grounds":
        sentences, findings = self.sentences + more.sentences, self.findings + more.findings
        return Grounds(sentences, findings, self.passes or more.passes)


def told(reason: Reason, row: np.ndarray, words: Words, norms: Norms) -> Grounds:
    cited: dict[int, list[float]] = {}
    for each in reason.conditions:
        cited.setdefault(each.column, []).extend([] if each.threshold is None else [each.threshold])
    findings = (
        Finding(words.features[c], words.units[c], row[c], tuple(edges), norms.spans[..., c])
        for c, edges in cited.items()
    )
    return Grounds(reason.sentences, tuple(findings))
