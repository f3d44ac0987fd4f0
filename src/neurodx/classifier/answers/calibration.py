"""What is learned about a method's answers from subjects that it did not learn from."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from neurodx.classifier.answers.predictions import SubjectPredictions
from neurodx.decisions.decision import Decision
from neurodx.models.predictions import ABSTAINED
from neurodx.models.protocols import Weighted
from neurodx.models.temperature import inverse_temperature

FLOOR = 0.01  # added before the logarithm: a unanimous vote is no certainty
CANDIDATES = np.geomspace(0.1, 10, 41)  # inverse temperatures


@dataclass(frozen=True)
class Calibration:
    """Each part is None where it was not asked for. Only the threshold changes an answer."""

    cutoffs: np.ndarray | float | None = None  # a class this probable is in the prediction set
    inverse_temperature: float | None = None
    odds: np.ndarray | None = None  # each class's factor, from the model's shares to the stated
    positive: int | None = None  # a class number
    threshold: float | None = None  # the positive class is the answer from this probability on
    # What it was asked for
    coverage: float | None = None
    sensitivity: float | None = None
    prevalence: float | None = None

    @classmethod
    def fit(
        cls,
        probabilities: np.ndarray,
        targets: np.ndarray,
        shares: np.ndarray,
        *,
        calibrate: bool,
        coverage: float | None,
        positive: int | None,
        prevalence: float | None,
        sensitivity: float | None,
    ) -> Self:
        """`shares` are those of the classes that the probabilities assume."""
        found = cls(
            positive=positive, coverage=coverage, sensitivity=sensitivity, prevalence=prevalence
        )
        if calibrate and len(targets):
            weights = (shares * len(targets) / np.bincount(targets))[targets]
            best, _ = inverse_temperature(_logits(probabilities), targets, weights, CANDIDATES)
            found = replace(found, inverse_temperature=float(best))
        if prevalence is not None:
            found = replace(found, odds=stated_shares(shares, positive, prevalence) / shares)
        scaled = found._scaled(probabilities)
        if coverage is not None:
            own = [scaled[targets == number, number] for number in range(len(shares))]
            found = replace(found, cutoffs=np.array([conformal_cutoff(s, coverage) for s in own]))
        if sensitivity is not None:
            risks = found._moved(scaled)[targets == positive, positive]
            # With too few patients to promise that rate, the cut lets all of them through.
            found = replace(found, threshold=max(conformal_cutoff(risks, sensitivity), risks.min()))
        return found

    def apply(self, predictions: SubjectPredictions) -> SubjectPredictions:
        scaled = self._scaled(predictions.probabilities)
        final, choices, sets = self._moved(scaled), predictions.choices, None
        numbers = np.arange(final.shape[1])
        if self.threshold is not None:
            reached = final[:, self.positive] >= self.threshold * (1 - 1e-9)
            best_other = np.where(numbers == self.positive, -1, scaled).argmax(axis=1)
            decided = np.where(reached, self.positive or 0, best_other)
            choices = np.where(choices == ABSTAINED, ABSTAINED, decided)
        if self.cutoffs is not None:
            sets = (scaled >= self.cutoffs - 1e-8) | (numbers == choices[:, None])
        calibrated = replace(
            predictions,
            probabilities=final,
            choices=choices,
            sets=sets,
            unadjusted=predictions.choices,
        )
        return calibrated.withheld(choices == ABSTAINED)

    def _scaled(self, probabilities: np.ndarray) -> np.ndarray:
        if self.inverse_temperature is None:
            return probabilities
        return softmax(self.inverse_temperature * _logits(probabilities), axis=1)

    def _moved(self, probabilities: np.ndarray) -> np.ndarray:
        """Bayes' rule, for a population with other shares of the classes."""
        if self.odds is None:
            return probabilities
        weighted = probabilities * self.odds
        return weighted / weighted.sum(axis=1, keepdims=True)


def conformal_cutoff(scores: np.ndarray, rate: float) -> float:
    """The score that at least this share of new cases reach; 0 where there are too few to tell."""
    rank = int((len(scores) + 1) * (1 - rate) + 1e-9)
    return float(np.sort(scores)[rank - 1]) if rank else 0.0


def model_shares(model: Any, decision: Decision, sizes: np.ndarray) -> np.ndarray:
    """The shares of the classes that a method's own probabilities assume."""
    last = decision.rule if decision.learns else model
    if isinstance(last, Weighted) and last.class_weight == "balanced":
        sizes = np.ones(len(sizes))
    return sizes / sizes.sum()


def stated_shares(shares: np.ndarray, positive: int | None, prevalence: float) -> np.ndarray:
    """The other classes divide the rest of the population in the same proportions as before."""
    is_positive = np.arange(len(shares)) == positive
    return np.where(is_positive, prevalence, shares * (1 - prevalence) / shares[~is_positive].sum())


def _logits(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities + FLOOR)
