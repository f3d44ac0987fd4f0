"""One estimate from those of several modalities: their mean, stretched as held-out cases bear."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.estimators.evidence import HeldOutEvidence, Said, Subset
from neurodx.estimators.target import Predicted
from neurodx.explanation import Explanation
from neurodx.regressor import estimates
from neurodx.regressor.chain import Estimates, ScoreChain
from neurodx.regressor.estimates import Estimate
from neurodx.regressor.fitting import person_weights, scores_of
from neurodx.stats.summaries import mean, weighted_median


@dataclass(frozen=True, kw_only=True)
class JoinedScores(ScoreChain):
    """Its own margins are those for all modalities. Each other choice of them gets its own."""

    evidence: HeldOutEvidence
    out_of_fold: bool

    @classmethod
    def of(
        cls,
        plain: ScoreChain,
        said: Said,
        pooled: dict[str, list[str]],
        training: Cohort,
        out_of_fold: bool,
    ) -> Self:
        scores, weights = scores_of(training), person_weights(training)
        # A model that knows nothing answers the guess of those who have its modality.
        offsets = np.array([[_middle(each[:, 0], weights)] for each in said.values()])
        one = np.zeros(len(scores), dtype=int)
        evidence = HeldOutEvidence.of(said, pooled, offsets, scores, one, training.subjects)
        chain = cls(**vars(plain), evidence=evidence, out_of_fold=out_of_fold)
        return chain._for(evidence.like())[0]

    def outputs(self, answers: Estimates) -> np.ndarray:
        return np.column_stack([answers.values, answers.uncertainty])

    def joined(self, said: Said, size: int) -> Estimates:
        found = np.full((3, size), np.nan)
        for subset in self.evidence.subsets(self.evidence.stacked(said, size)):
            chain, values = self._for(subset)
            found[:, subset.who] = chain.around(values)
        spreads = np.array([np.full(size, np.nan), *(each[:, 1] for each in said.values())])
        with np.errstate(all="ignore"):
            return Estimates(found[0], found[1], found[2], mean(spreads.T), None)

    def explained(self, model: Any, cases: Cohort, predicted: Predicted) -> list[Estimate]:
        answers: Estimates = predicted.answers
        said = {name: each.outputs for name, each in predicted.parts.items()}
        chains = np.full(len(cases), self, dtype=object)
        for subset in self.evidence.subsets(self.evidence.stacked(said, len(cases))):
            chains[subset.who] = self._for(subset)[0]
        reasons = [
            Explanation((why or estimates.opening(self, value, low, high),))
            for why, value, low, high in zip(predicted.objections, *answers[:3], strict=True)
        ]
        return estimates.with_reasons(cases, answers, reasons, chains.tolist())

    def differ(self, one: Estimate, other: Estimate) -> bool:
        return not other.is_given or other.prediction < one.low or other.prediction > one.high

    def _for(self, subset: Subset) -> tuple[Self, np.ndarray]:
        """With the margins of these modalities; and the estimates of those who have them."""
        scores, people = self.evidence.truth[subset.peers], self.evidence.people[subset.peers]
        people = pd.factorize(people)[0]
        weights, x = 1 / np.bincount(people)[people], subset.of_peers[:, 0]
        # Each modality's estimate has shrunk to what it alone can tell; several tell more.
        most = self.evidence.weights[subset.brought].sum()
        left = scores - np.average(scores, weights=weights)
        slope = np.clip(weights @ (x * left) / (weights @ x**2 + 1e-12), 1, most)
        # The level is that of all people, so that it tells nothing of who has these modalities.
        all_people = self.evidence.people
        left = self.evidence.truth - self.evidence.everyone[:, 0] * slope
        level = weighted_median(left, 1 / np.bincount(all_people)[all_people])
        unseen, values = (self.within_scale(level + slope * e) for e in (x, subset.evidence[:, 0]))
        return self.calibrated(unseen, scores, people, self.out_of_fold), values


def _middle(values: np.ndarray, weights: np.ndarray) -> float:
    known = ~np.isnan(values)
    return float(np.average(values[known], weights=weights[known]))
