"""What is learned about a method's answers from subjects that it did not learn from."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from neurodx.classifier.answers.predictions import SubjectPredictions
from neurodx.decisions.decision import Decision
from neurodx.errors import UserError
from neurodx.models.predictions import ABSTAINED
from neurodx.models.protocols import Weighted
from neurodx.models.temperature import inverse_temperature

FLOOR = 0.01  # added before the logarithm: a unanimous vote is no certainty
CANDIDATES = np.geomspace(0.1, 10, 41)  # inverse temperatures
SETTINGS = ("calibrate", "coverage", "positive", "prevalence", "sensitivity", "threshold")
LACKS = "This model did not keep what {0}= needs. Train it again with that setting{1}."


@dataclass(frozen=True)
class Calibration:
    """Each part is None where it was not asked for. Only the threshold changes an answer."""

    cutoffs: np.ndarray | float | None = None  # a class this probable is in the prediction set
    inverse_temperature: float | None = None
    odds: np.ndarray | None = None  # each class's factor, from the model's shares to the stated
    positive: int | None = None  # a class number
    threshold: float | None = None  # the positive class is the answer from this probability on
    # What it was asked for
    calibrate: bool = False
    coverage: float | None = None
    sensitivity: float | None = None
    prevalence: float | None = None
    # What it learns from: subject × class probabilities, and class numbers
    probabilities: np.ndarray | None = field(default=None, repr=False)
    targets: np.ndarray | None = field(default=None, repr=False)

    @classmethod
    def on(cls, probabilities: np.ndarray, targets: np.ndarray) -> Self:
        """One that does nothing yet. The rows are sorted, so that their order names nobody."""
        order = np.lexsort([*probabilities.T, targets])
        return cls(probabilities=probabilities[order], targets=targets[order])

    @property
    def settings(self) -> dict[str, Any]:
        """All that `under` takes. None needs a model fitted again."""
        return {key: getattr(self, key) for key in SETTINGS}

    def under(self, shares: np.ndarray | None, **asked: Any) -> Self:
        """With these settings changed. `shares` are those that the model's probabilities assume."""
        changed = {key for key, value in asked.items() if value != getattr(self, key)}
        found = replace(self, **asked)
        if "calibrate" in changed:
            found = replace(found, inverse_temperature=found._temperature(shares))
        if changed & {"positive", "prevalence"}:
            found = replace(found, odds=found._odds(shares))
        if changed & {"calibrate", "coverage"}:
            found = replace(found, cutoffs=found._cutoffs())
        if found.sensitivity is not None and changed - {"coverage"}:
            found = replace(found, threshold=found._threshold(found.sensitivity))
        return found

    def answered(self) -> tuple[np.ndarray, np.ndarray]:
        """The class of each subject that it learns from, and the answer that they now get."""
        if self.probabilities is None or self.targets is None:
            return np.zeros(0, int), np.zeros(0, int)
        scaled = self.scaled(self.probabilities)
        return self.targets, self._decided(scaled, scaled.argmax(axis=1))

    def apply(self, predictions: SubjectPredictions) -> SubjectPredictions:
        scaled = self.scaled(predictions.probabilities)
        final, choices, sets = self._moved(scaled), self._decided(scaled, predictions.choices), None
        numbers = np.arange(final.shape[1])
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

    def _decided(self, scaled: np.ndarray, choices: np.ndarray) -> np.ndarray:
        if self.threshold is None:
            return choices
        reached = self._moved(scaled)[:, self.positive] >= self.threshold * (1 - 1e-9)
        others = np.where(np.arange(scaled.shape[1]) == self.positive, -1, scaled)
        decided = np.where(reached, self.positive or 0, others.argmax(axis=1))
        return np.where(choices == ABSTAINED, ABSTAINED, decided)

    def _temperature(self, shares: np.ndarray | None) -> float | None:
        if not self.calibrate:
            return None
        probabilities, targets = self._kept("calibrate")
        if shares is None or not len(targets):
            return None
        weights = (shares * len(targets) / np.bincount(targets))[targets]
        return float(inverse_temperature(_logits(probabilities), targets, weights, CANDIDATES)[0])

    def _odds(self, shares: np.ndarray | None) -> np.ndarray | None:
        if self.prevalence is None:
            return None
        if shares is None:
            raise UserError(LACKS.format("prevalence", ""))
        return stated_shares(shares, self.positive, self.prevalence) / shares

    def _cutoffs(self) -> np.ndarray | None:
        if self.coverage is None:
            return None
        probabilities, targets = self._kept("coverage")
        own = [p[targets == number] for number, p in enumerate(self.scaled(probabilities).T)]
        return np.array([conformal_cutoff(each, self.coverage) for each in own])

    def _threshold(self, sensitivity: float) -> float:
        probabilities, targets = self._kept("sensitivity")
        if not len(targets):
            raise UserError("sensitivity needs two training subjects of each class. Add subjects.")
        risks = self._moved(self.scaled(probabilities))[targets == self.positive, self.positive]
        # With too few patients to promise that rate, the cut lets all of them through.
        return max(conformal_cutoff(risks, sensitivity), risks.min())

    def _kept(self, setting: str) -> tuple[np.ndarray, np.ndarray]:
        if self.probabilities is None or self.targets is None:
            instead = ", or give a threshold" if setting == "sensitivity" else ""
            raise UserError(LACKS.format(setting, instead))
        return self.probabilities, self.targets

    def scaled(self, probabilities: np.ndarray) -> np.ndarray:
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
