"""One deviation from those of several modalities: their mean, ranked among held-out controls'."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.estimators.evidence import HeldOutEvidence, Said
from neurodx.estimators.target import Predicted
from neurodx.explanation import Explanation
from neurodx.models.norms import p_values
from neurodx.normative.answers import UNUSUAL, Standing, opening
from neurodx.normative.chain import Deviations, NormChain


@dataclass(frozen=True, kw_only=True)
class JoinedNorms(NormChain):
    evidence: HeldOutEvidence
    widths: dict[str, int]  # of each modality's z-scores
    allows_for: list[str]

    @classmethod
    def of_parts(cls, chains: dict[str, NormChain], said: Said, controls: Cohort) -> Self:
        nothing, offsets = np.zeros(len(controls), dtype=int), np.zeros((len(said), 1))
        features = [f"{name}: {f}" for name, c in chains.items() for f in c.features[: c.plain]]
        return cls(
            controls.labels[0],
            (),
            tuple(features),
            len(features),
            evidence=HeldOutEvidence.of(said, {}, offsets, nothing, nothing, controls.subjects),
            widths={name: chain.plain for name, chain in chains.items()},
            allows_for=sorted({name for each in chains.values() for name in each.adjusted_for}),
        )

    @property
    def controls(self) -> int:
        return len(self.evidence.people)

    @property
    def adjusted_for(self) -> list[str]:
        return self.allows_for

    def outputs(self, answers: Deviations) -> np.ndarray:
        return np.column_stack([answers.values, answers.z])

    def joined(self, said: Said, size: int) -> Deviations:
        """Its `references` are the numbers of controls."""
        (values, p), controls = np.full((2, size), np.nan), np.zeros(size, dtype=int)
        for subset in self.evidence.subsets(self.evidence.stacked(said, size)):
            who, own, of_peers = subset.who, subset.evidence[:, 0], subset.of_peers[:, 0]
            values[who], p[who], controls[who] = own, p_values(own, of_peers), len(of_peers)
        z = np.hstack(
            [
                said[name][:, 1 : 1 + width] if name in said else np.full((size, width), np.nan)
                for name, width in self.widths.items()
            ]
        )
        unknown = np.full_like(z, np.nan)
        return Deviations(values, p, np.zeros(size, bool), z, unknown, unknown, unknown, controls)

    def explained(self, model: Any, cases: Cohort, predicted: Predicted) -> list[Standing]:
        found: Deviations = predicted.answers
        standings = []
        for at, why in enumerate(predicted.objections):
            value, p, controls = found.values[at], found.p_values[at], found.references[at]
            who = cases.subjects[at], cases.labels[at], cases.counts[at]
            explanation = Explanation((why,) if why else opening(value, p, controls, []))
            standings.append(Standing(*who, explanation, value, p, found.z[at], controls))
        return standings

    def differ(self, one: Standing, other: Standing) -> bool:
        return not other.is_given or (one.p_value <= UNUSUAL) != (other.p_value <= UNUSUAL)
