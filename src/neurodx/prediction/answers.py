"""From a cohort to an answer for each subject, and from those to `subjects.csv`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.diagnosis.diagnoser import Verdict
from neurodx.diagnosis.saved import SavedModel
from neurodx.diagnosis.scheme import MULTICLASS
from neurodx.explanation import UNDECIDED
from neurodx.models.judge import ABSTAINED
from neurodx.prediction.grounds import Grounds
from neurodx.prediction.reasons import grounds_for

SEGMENTS_AT_ONCE = 16_384  # bounds the memory that a network's passes take


@dataclass(frozen=True)
class Answer:
    """What the model did not give is None, or NaN."""

    subject: str
    label: str  # what the input says; it plays no part
    recording: np.ndarray  # segment × feature, as read and cleaned
    grounds: Grounds
    prediction: str = UNDECIDED
    probabilities: np.ndarray | None = None
    possible: tuple[str, ...] = ()  # the prediction set
    data_uncertainty: float = np.nan
    model_uncertainty: float = np.nan
    votes: np.ndarray | None = None  # for each segment as the model sees it
    certainties: np.ndarray | None = None  # its highest probability

    @property
    def support(self) -> float:
        """The probability of the answer."""
        return 0.0 if self.probabilities is None else float(self.probabilities.max())


def diagnose(model: SavedModel, cohort: Cohort) -> list[Answer]:
    """In the cohort's order. The model never sees a subject that the guard objects to."""
    objections = model.guard.objections(cohort)
    people = zip(cohort.subjects, cohort.labels, cohort.by_subject(), objections, strict=True)
    answers = [Answer(name, label, rows, Grounds((why,))) for name, label, rows, why in people]
    admitted = np.flatnonzero([not why for why in objections])
    batches = cohort.counts[admitted].cumsum() // SEGMENTS_AT_ONCE
    for batch in np.unique(batches):
        places = admitted[batches == batch]
        seen = model.diagnoser.view(cohort.take(places))
        verdicts = model.diagnoser(seen)
        found = zip(
            _findings(verdicts[MULTICLASS]), grounds_for(model, seen, verdicts), strict=True
        )
        for place, (findings, grounds) in zip(places, found, strict=True):
            answers[place] = replace(answers[place], grounds=grounds, **findings)
    return answers


def table_of(model: SavedModel, answers: Sequence[Answer]) -> pd.DataFrame:
    classes = model.diagnoser.classes
    nothing = np.full(len(classes), np.nan)
    probabilities = [nothing if a.probabilities is None else a.probabilities for a in answers]
    table = pd.DataFrame(
        {
            "subject": [each.subject for each in answers],
            "prediction": [each.prediction for each in answers],
            **{f"p_{name}": p for name, p in zip(classes, np.array(probabilities).T, strict=True)},
            "data_uncertainty": [each.data_uncertainty for each in answers],
            "model_uncertainty": [each.model_uncertainty for each in answers],
            "set": ["|".join(each.possible) for each in answers],
            "segments": [len(each.recording) for each in answers],
            "simulated": model.card["simulated"],
            "reason": [" ".join(each.grounds.sentences) for each in answers],
        }
    )
    labels = [each.label for each in answers]
    return table.assign(label=labels) if any(labels) else table


def _findings(verdict: Verdict) -> Iterator[dict]:
    judged, names = verdict.judgement, np.array(verdict.classes, dtype=object)
    ends = judged.counts.cumsum()[:-1]
    votes, certainties = np.split(judged.votes, ends), np.split(judged.probabilities.max(1), ends)
    data, model = judged.mean(judged.data_uncertainty), judged.mean(judged.model_uncertainty)
    for subject, choice in enumerate(verdict.choices):
        yield (
            {}
            if choice == ABSTAINED
            else {
                "prediction": names[choice],
                "probabilities": verdict.probabilities[subject],
                "possible": () if verdict.sets is None else tuple(names[verdict.sets[subject]]),
                "data_uncertainty": data[subject],
                "model_uncertainty": model[subject],
                "votes": votes[subject],
                "certainties": certainties[subject],
            }
        )
