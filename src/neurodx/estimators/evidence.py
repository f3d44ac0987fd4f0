"""Joining what several modalities' models say, and whose held-out answers calibrate the result.

Each model's evidence is centred on its own held-out people. So that a person has a modality says
nothing by itself, even where most who have it are patients.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

ENOUGH = 30  # held-out people, shared among the strata
Said = Mapping[str, np.ndarray]  # by modality: case × output, and NaN for those who lack it


class Subset(NamedTuple):
    """Those who brought the same modalities, and the held-out cases that stand for them."""

    who: np.ndarray
    evidence: np.ndarray  # theirs: case × output
    peers: np.ndarray  # a mask
    of_peers: np.ndarray  # their evidence, from these modalities only
    brought: np.ndarray  # a mask of the modalities


@dataclass(frozen=True)
class HeldOutEvidence:
    names: tuple[str, ...]
    weights: np.ndarray  # a model of several modalities counts as much as they do
    offsets: np.ndarray  # modality × output
    scales: np.ndarray
    outputs: np.ndarray  # case × modality × output
    truth: np.ndarray
    strata: np.ndarray
    people: np.ndarray

    @classmethod
    def of(
        cls,
        said: Said,
        pooled: Mapping[str, list[str]],
        offsets: np.ndarray,
        truth: np.ndarray,
        strata: np.ndarray,
        people: np.ndarray,
    ) -> Self:
        """`pooled` has the modalities of each model of several. The rows' order names nobody."""
        outputs, names = np.stack(list(said.values()), axis=1), tuple(said)
        weights, scales = np.ones((2, len(names)))
        centred = outputs - offsets
        for name, own in pooled.items():
            at = names.index(name)
            alike = centred[~np.isnan(centred[:, at, 0])]
            apart = np.nanmean(alike[:, [names.index(each) for each in own]], axis=1)
            weights[at], scales[at] = len(own), apart.std() / (alike[:, at].std() + 1e-12)
        order = np.argsort(np.nansum(outputs, axis=(1, 2)), kind="stable")
        order = order[~np.isnan(outputs[order]).all(axis=(1, 2))]
        _, firsts, numbers = np.unique(people[order], return_index=True, return_inverse=True)
        known = outputs[order], truth[order], strata[order], firsts[numbers]
        return cls(names, weights, offsets, scales, *known)

    def stacked(self, said: Said, size: int) -> np.ndarray:
        """Case × modality × output. Further columns are a model's own business."""
        width = self.outputs.shape[2]
        lacking = np.full((size, width), np.nan)
        return np.stack([said.get(name, lacking)[:, :width] for name in self.names], axis=1)

    def subsets(self, outputs: np.ndarray) -> Iterator[Subset]:
        has = ~np.isnan(outputs[..., 0])
        patterns, of_each = np.unique(has, axis=0, return_inverse=True)
        for number, brought in enumerate(patterns):
            if brought.any():
                who = of_each == number
                yield self.like(brought)._replace(who=who, evidence=self._mean(outputs[who]))

    def like(self, brought: np.ndarray | None = None) -> Subset:
        """Those who have all these modalities or, if too few do, those who have the most of them.

        Fewer modalities give worse answers, so sets and intervals then err on the wide side.
        """
        brought = np.ones(len(self.names), dtype=bool) if brought is None else brought
        outputs = np.where(brought[:, None], self.outputs, np.nan)
        overlap, peers = ~np.isnan(outputs[..., 0]) @ self.weights, np.zeros(len(outputs), bool)
        strata = np.unique(self.strata)
        for own in (self.strata == each for each in strata):
            most = np.zeros(len(outputs))
            np.maximum.at(most, self.people[own], overlap[own])
            least = np.sort(most)[-min(ENOUGH // len(strata), len(most))]
            peers |= own & (overlap >= max(least, 1))
        evidence = self._mean(outputs[peers])
        return Subset(peers, evidence, peers, evidence, brought)

    @property
    def everyone(self) -> np.ndarray:
        """The evidence of each held-out case, from whatever it has."""
        return self._mean(self.outputs)

    def strengths(self, outputs: np.ndarray) -> np.ndarray:
        """Case × modality: how much each has to say."""
        return np.nan_to_num(np.abs(outputs - self.offsets).max(axis=2))

    def _mean(self, outputs: np.ndarray) -> np.ndarray:
        weights = ~np.isnan(outputs[..., :1]) * self.weights[:, None]
        evidence = np.nan_to_num(outputs - self.offsets) * self.scales[:, None]
        return (weights * evidence).sum(axis=1) / weights.sum(axis=1)
