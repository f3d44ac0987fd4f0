"""One diagnosis from those of several modalities: the mean of their log probabilities."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from neurodx.classifier.answers import diagnosis
from neurodx.classifier.answers.calibration import Calibration
from neurodx.classifier.answers.chain import Answered, ClassChain
from neurodx.classifier.answers.diagnosis import Diagnosis
from neurodx.classifier.answers.findings import Contrast
from neurodx.classifier.answers.predictions import SubjectPredictions
from neurodx.classifier.answers.reasons import opening
from neurodx.classifier.scheme import MULTICLASS
from neurodx.data.cohort import Cohort
from neurodx.estimators.evidence import HeldOutEvidence, Said, Subset
from neurodx.estimators.target import Predicted
from neurodx.explanation import Explanation
from neurodx.models.predictions import ABSTAINED, SegmentPredictions
from neurodx.models.weights import balanced
from neurodx.stats.summaries import mean

FLOOR = 1e-3  # so that no one modality has a veto


def log_probabilities(probabilities: np.ndarray) -> np.ndarray:
    logs = np.log(probabilities + FLOOR)
    return logs - logs.mean(axis=1, keepdims=True)


@dataclass(frozen=True, kw_only=True)
class JoinedClasses(ClassChain):
    """Its own calibration is that for all modalities. Each other choice of them gets its own."""

    evidence: HeldOutEvidence

    @classmethod
    def of(cls, said: Said, pooled: dict[str, list[str]], training: Cohort) -> Self:
        classes = training.classes
        truth = np.array([classes.index(name) for name in training.labels])
        offsets = np.array([_offsets(each, truth) for each in said.values()])
        evidence = HeldOutEvidence.of(said, pooled, offsets, truth, truth, training.subjects)
        assumed = dict.fromkeys(classes, 1 / len(classes))
        return cls(classes, (), _on(evidence, evidence.like()), assumed, True, evidence=evidence)

    def outputs(self, answers: Answered) -> np.ndarray:
        final = answers.tasks[MULTICLASS]
        return np.column_stack([log_probabilities(final.probabilities), *final.uncertainties])

    def joined(self, said: Said, size: int) -> Answered:
        classes, ones = len(self.classes), np.ones(size, dtype=int)
        probabilities, sets = np.full((size, classes), np.nan), np.zeros((size, classes), bool)
        choices, unadjusted = np.full((2, size), ABSTAINED)
        for subset in self.evidence.subsets(self.evidence.stacked(said, size)):
            who, own = subset.who, softmax(subset.evidence, axis=1)
            segments = SegmentPredictions.of_one_pass(ones[who], own)
            found = self._calibration(subset).apply(
                SubjectPredictions(self.classes, own, segments.votes, segments)
            )
            probabilities[who], choices[who] = found.probabilities, found.choices
            unadjusted[who] = segments.votes
            if found.sets is not None:
                sets[who] = found.sets
        doubts = np.full((size, 2, len(said) + 1), np.nan)
        for at, each in enumerate(said.values()):
            doubts[..., at] = each[:, classes:]
        with np.errstate(all="ignore"):
            segments = SegmentPredictions(ones, probabilities, unadjusted, *mean(doubts).T)
        final = SubjectPredictions(
            self.classes,
            probabilities,
            choices,
            segments,
            sets=None if self.calibration.coverage is None else sets,
            unadjusted=unadjusted,
        )
        return Answered({MULTICLASS: final}, {})

    def explained(self, model: Any, cases: Cohort, predicted: Predicted) -> list[Diagnosis]:
        final, names = predicted.answers.tasks[MULTICLASS], model.full_names()
        found = [Explanation((why,)) for why in predicted.objections]
        said = {name: each.outputs for name, each in predicted.parts.items()}
        for subset in self.evidence.subsets(self.evidence.stacked(said, len(cases))):
            calibration = self._calibration(subset)
            for at in np.flatnonzero(subset.who).tolist():
                contrast = Contrast.of(final, at)
                found[at] = Explanation((opening(calibration, final, contrast, names),))
        return diagnosis.diagnoses(cases, final, found)

    def differ(self, one: Diagnosis, other: Diagnosis) -> bool:
        return one.prediction != other.prediction

    def _calibration(self, subset: Subset) -> Calibration:
        shares = np.full(len(self.classes), 1 / len(self.classes))
        return _on(self.evidence, subset).under(shares, **self.calibration.settings)


def _on(evidence: HeldOutEvidence, subset: Subset) -> Calibration:
    return Calibration.on(softmax(subset.of_peers, axis=1), evidence.truth[subset.peers])


def _offsets(logs: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """What leaves each class as probable as any other, over held-out people of all alike."""
    known = ~np.isnan(logs[:, 0])
    logs, truth = logs[known], np.unique(truth[known], return_inverse=True)[1]
    weights, offsets = balanced(truth)[truth], np.zeros(logs.shape[1])
    for _ in range(50):  # iterative scaling
        shares = np.average(softmax(logs - offsets, axis=1), axis=0, weights=weights)
        offsets += np.log(shares * len(shares))
    return offsets
