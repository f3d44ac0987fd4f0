"""A trained method, and the verdicts that it gives."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.decisions.decision import Decision
from neurodx.diagnosis.norms import Norms
from neurodx.diagnosis.scheme import MULTICLASS, Task, join
from neurodx.explanation import UNDECIDED, Words
from neurodx.models.judge import ABSTAINED, Judge, Judgement
from neurodx.views.segments import View


@dataclass(frozen=True)
class Verdict:
    """One task's answer for each subject, with what it was made from."""

    classes: tuple[str, ...]
    probabilities: np.ndarray  # subject × class
    choices: np.ndarray  # a class number per subject, or ABSTAINED
    judgement: Judgement
    features: np.ndarray | None = None  # subject × what the decision rule read
    sets: np.ndarray | None = None  # subject × class: the conformal prediction sets

    def table(self) -> pd.DataFrame:
        """The columns of `subjects.csv` from `prediction` on."""
        names, judged = np.array(self.classes, dtype=object), self.judgement
        return pd.DataFrame(
            {
                "prediction": np.append(names, UNDECIDED)[self.choices],
                **{f"p_{name}": p for name, p in zip(names, self.probabilities.T, strict=True)},
                "data_uncertainty": judged.mean(judged.data_uncertainty),
                "model_uncertainty": judged.mean(judged.model_uncertainty),
                "set": None if self.sets is None else ["|".join(names[row]) for row in self.sets],
                "segments": judged.counts,
            }
        )


@dataclass(frozen=True)
class Step:
    """The trained model and decision of one task."""

    task: Task
    judge: Judge
    decision: Decision
    words: Words | None = None  # of the features that a learning rule read
    norms: Norms | None = None  # of those features, over the subjects that it learned from


@dataclass(frozen=True)
class Diagnoser:
    classes: tuple[str, ...]
    view: View
    segment: str  # what the view calls a segment
    dropout: bool
    steps: tuple[Step, ...]
    cutoff: float | None = None  # a class this probable is in the prediction set

    def __call__(self, seen: Cohort) -> dict[str, Verdict]:
        """Each task's verdict, and the `multiclass` one, on a cohort as the view shows it."""
        return self.decide({step.task: step.judge(seen) for step in self.steps})

    def decide(self, judgements: Mapping[Task, Judgement]) -> dict[str, Verdict]:
        verdicts = {step.task: self._verdict(step, judgements[step.task]) for step in self.steps}
        named = {task.name: verdict for task, verdict in verdicts.items()}
        answer = named.get(MULTICLASS) or _joined(verdicts, self.classes)
        if self.cutoff is not None:
            answer = replace(answer, sets=prediction_sets(answer.probabilities, self.cutoff))
        return named | {MULTICLASS: answer}

    def _verdict(self, step: Step, judged: Judgement) -> Verdict:
        judged = asked(judged, self.dropout)
        features, _ = step.decision.describe(judged, step.task.classes, self.segment)
        rule = step.decision.rule
        choices = np.where(judged.total(judged.votes >= 0), rule.predict(features), ABSTAINED)
        return Verdict(step.task.classes, rule.predict_proba(features), choices, judged, features)


def asked(judged: Judgement, dropout: bool) -> Judgement:
    return judged if dropout else judged.without_dropout or judged


def prediction_sets(probabilities: np.ndarray, cutoff: float) -> np.ndarray:
    """The likeliest class is always in: an empty set would tell a clinician nothing."""
    return probabilities >= np.minimum(cutoff - 1e-8, probabilities.max(axis=1, keepdims=True))


def _joined(verdicts: Mapping[Task, Verdict], classes: tuple[str, ...]) -> Verdict:
    parts = [verdict.judgement for verdict in verdicts.values()]
    segments = join({t: v.judgement.probabilities for t, v in verdicts.items()}, classes)
    subjects = join({t: v.probabilities for t, v in verdicts.items()}, classes)
    judged = Judgement(
        parts[0].counts,
        segments,
        _best(segments, [part.votes for part in parts]),
        np.mean([part.data_uncertainty for part in parts], axis=0),
        np.mean([part.model_uncertainty for part in parts], axis=0),
    )
    choices = _best(subjects, [verdict.choices for verdict in verdicts.values()])
    return Verdict(classes, subjects, choices, judged)


def _best(probabilities: np.ndarray, choices: list[np.ndarray]) -> np.ndarray:
    """The likeliest class, unless every task abstained."""
    return np.where(np.max(choices, axis=0) >= 0, probabilities.argmax(axis=1), ABSTAINED)
