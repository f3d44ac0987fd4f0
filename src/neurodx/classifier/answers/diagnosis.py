"""One subject's diagnosis with its reasons, and `subjects.csv` from many."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from neurodx.classifier.answers.confidence import HeldOutRecord, confidence_of
from neurodx.classifier.answers.predictions import SubjectPredictions
from neurodx.data.cohort import Cohort
from neurodx.estimators.confidence import LOW, Confidence
from neurodx.estimators.record import Performance
from neurodx.explanation import UNDECIDED, Explanation
from neurodx.models.predictions import ABSTAINED

NO_ANSWER = Confidence(LOW, "no diagnosis can be given")


@dataclass(frozen=True)
class Diagnosis:
    """One subject's. What the model did not give is None, or NaN."""

    subject: str
    label: str  # what the input says; it plays no part
    recording: np.ndarray  # segment × feature, as read and cleaned
    segments: int  # more than the recording has, if that is an excerpt
    explanation: Explanation
    prediction: str = UNDECIDED
    probabilities: np.ndarray | None = None
    possible: tuple[str, ...] = ()  # the prediction set
    data_uncertainty: float = np.nan
    model_uncertainty: float = np.nan
    votes: np.ndarray | None = None  # for each segment as the model sees it
    certainties: np.ndarray | None = None  # its highest probability
    probability: float = 0.0  # of the answer
    confidence: Confidence = NO_ANSWER
    doubted: bool = False  # something is amiss with a measure behind the answer

    @property
    def reason(self) -> str:
        return self.confidence.reason(self.explanation.sentences, self.doubted)

    def with_confidence(
        self, doubts: list[str], held_out: Performance | None, names: Mapping[str, str]
    ) -> Self:
        if self.prediction == UNDECIDED:
            return self
        rivals = [names[name] for name in self.possible if name != self.prediction]
        record = HeldOutRecord.of(held_out, self.prediction)
        of_model = held_out.doubt if held_out else ""
        confidence = confidence_of(self.probability, rivals, doubts, record, of_model)
        return replace(self, confidence=confidence, doubted=bool(doubts))


def diagnoses(
    cohort: Cohort, final: SubjectPredictions, explanations: Sequence[Explanation]
) -> list[Diagnosis]:
    people = cohort.subjects, cohort.labels, cohort.by_subject(), cohort.whole_counts
    found = [Diagnosis(*each) for each in zip(*people, explanations, strict=True)]
    names, ends = np.array(final.classes, dtype=object), final.segments.counts.cumsum()[:-1]
    votes = np.split(final.segments.votes, ends)
    certainties = np.split(final.segments.probabilities.max(axis=1), ends)
    data, model = final.uncertainties
    for subject in np.flatnonzero(final.choices != ABSTAINED):
        choice = final.choices[subject]
        found[subject] = replace(
            found[subject],
            prediction=names[choice],
            probabilities=final.probabilities[subject],
            probability=float(final.probabilities[subject, choice]),
            possible=() if final.sets is None else tuple(names[final.sets[subject]]),
            data_uncertainty=data[subject],
            model_uncertainty=model[subject],
            votes=votes[subject],
            certainties=certainties[subject],
        )
    return found


def table_of(
    diagnoses: Sequence[Diagnosis], classes: Sequence[str], simulated: bool
) -> pd.DataFrame:
    nothing = np.full(len(classes), np.nan)
    probabilities = [nothing if d.probabilities is None else d.probabilities for d in diagnoses]
    table = pd.DataFrame(
        {
            "subject": [each.subject for each in diagnoses],
            "prediction": [each.prediction for each in diagnoses],
            **{f"p_{name}": p for name, p in zip(classes, np.array(probabilities).T, strict=True)},
            "data_uncertainty": [each.data_uncertainty for each in diagnoses],
            "model_uncertainty": [each.model_uncertainty for each in diagnoses],
            "set": ["|".join(each.possible) for each in diagnoses],
            "segments": [each.segments for each in diagnoses],
            "simulated": simulated,
            "reason": [each.reason for each in diagnoses],
            "confidence": [each.confidence.level for each in diagnoses],
        }
    )
    labels = [each.label for each in diagnoses]
    return table.assign(label=labels) if any(labels) else table
