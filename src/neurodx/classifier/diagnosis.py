"""From a cohort to a diagnosis of each subject, and from those to `subjects.csv`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from neurodx.classifier import shift
from neurodx.classifier.confidence import LOW, Confidence, HeldOutRecord
from neurodx.classifier.explanation import Explanation
from neurodx.classifier.predictions import SubjectPredictions
from neurodx.classifier.profile import Profile
from neurodx.classifier.reasons import explanations
from neurodx.classifier.scheme import MULTICLASS
from neurodx.data.cohort import Cohort
from neurodx.data.long import seen_by
from neurodx.explanation import UNDECIDED
from neurodx.models.predictions import ABSTAINED

if TYPE_CHECKING:
    from neurodx.classifier.estimator import SubjectClassifier

SEGMENTS_AT_ONCE = 16_384  # bounds the memory that a network's passes take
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
        caution = [f"Confidence is low, because {self.confidence.because}."] * self.doubted
        return " ".join([*self.explanation.sentences, *caution])


def diagnose(classifier: "SubjectClassifier", cohort: Cohort, profile: Profile) -> list[Diagnosis]:
    """In the cohort's order. The model never sees a subject that the input check objects to."""
    objections = classifier.objections(profile)
    people = zip(
        cohort.subjects, cohort.labels, cohort.by_subject(), cohort.whole_counts, strict=True
    )
    found = [
        Diagnosis(*each, Explanation((why,))) for each, why in zip(people, objections, strict=True)
    ]
    admitted = np.flatnonzero([not why for why in objections])
    batches = cohort.counts[admitted].cumsum() // SEGMENTS_AT_ONCE
    for batch in np.unique(batches):
        places = admitted[batches == batch]
        seen = seen_by(classifier.view_, cohort.take(places))
        tasks = classifier.predict_tasks(seen)
        answers, reasons = _answers(tasks[MULTICLASS]), explanations(classifier, seen, tasks)
        for place, answer, explanation in zip(places, answers, reasons, strict=True):
            found[place] = replace(found[place], explanation=explanation, **answer)
    doubts = _doubts(classifier, cohort, profile, found)
    return [_with_confidence(classifier, *each) for each in zip(found, doubts, strict=True)]


def of_recordings(classifier: "SubjectClassifier", cohort: Cohort) -> pd.DataFrame:
    """A row for each recording. No held-out score is about one, so none has a confidence."""
    apart = cohort.apart()
    answers = diagnose(classifier, apart, Profile.of(apart))
    table = table_of(classifier, answers).drop(columns="confidence")
    table.insert(1, "recording", "" if cohort.recordings is None else cohort.recordings.names)
    return table


def _doubts(
    classifier: "SubjectClassifier", cohort: Cohort, people: Profile, diagnoses: Sequence[Diagnosis]
) -> list[list[str]]:
    if classifier.input_check_ is None:
        return [[] for _ in diagnoses]
    features = pd.Index(people.features)
    cited = [features.isin(each.explanation.channels(people.features)) for each in diagnoses]
    shifted = shift.channels(classifier.shifts(people), people.features)
    doubts = classifier.input_check_.doubts(people, np.array(cited), shifted)
    for diagnosis, own in zip(diagnoses, doubts, strict=True):
        repairs = cohort.repairs.get(diagnosis.subject)
        if repairs and max(repairs.copied.values(), default=0) > diagnosis.segments / 2:
            own.append("some measures are mostly copies, made by the repair")
    return doubts


def _with_confidence(
    classifier: "SubjectClassifier", diagnosis: Diagnosis, doubts: list[str]
) -> Diagnosis:
    if diagnosis.prediction == UNDECIDED:
        return diagnosis
    names = classifier.full_names()
    rivals = [names[name] for name in diagnosis.possible if name != diagnosis.prediction]
    record = HeldOutRecord.of(classifier.card_, diagnosis.prediction)
    confidence = Confidence.of(diagnosis.probability, rivals, doubts, record)
    return replace(diagnosis, confidence=confidence, doubted=bool(doubts))


def table_of(classifier: "SubjectClassifier", diagnoses: Sequence[Diagnosis]) -> pd.DataFrame:
    classes = classifier.classes_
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
            "simulated": classifier.card_["simulated"],
            "reason": [each.reason for each in diagnoses],
            "confidence": [each.confidence.level for each in diagnoses],
        }
    )
    labels = [each.label for each in diagnoses]
    return table.assign(label=labels) if any(labels) else table


def _answers(predictions: SubjectPredictions) -> Iterator[dict[str, Any]]:
    """For each subject, the fields of its diagnosis that the model fills in."""
    segments, sets = predictions.segments, predictions.sets
    names, ends = np.array(predictions.classes, dtype=object), segments.counts.cumsum()[:-1]
    votes = np.split(segments.votes, ends)
    certainties = np.split(segments.probabilities.max(axis=1), ends)
    data = segments.mean(segments.data_uncertainty)
    model = segments.mean(segments.model_uncertainty)
    for subject, choice in enumerate(predictions.choices):
        answer = {
            "prediction": names[choice],
            "probabilities": predictions.probabilities[subject],
            "probability": float(predictions.probabilities[subject, choice]),
            "possible": () if sets is None else tuple(names[sets[subject]]),
            "data_uncertainty": data[subject],
            "model_uncertainty": model[subject],
            "votes": votes[subject],
            "certainties": certainties[subject],
        }
        yield {} if choice == ABSTAINED else answer
