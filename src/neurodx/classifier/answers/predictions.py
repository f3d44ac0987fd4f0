"""The fitted model and decision of each task, and what they predict for subjects."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neurodx.classifier.scheme import Task, join
from neurodx.decisions.decision import Decision
from neurodx.estimators.ranges import ReferenceRanges
from neurodx.explanation import UNDECIDED, Words
from neurodx.models.predictions import ABSTAINED, SegmentPredictions
from neurodx.models.segments import SegmentClassifier


@dataclass(frozen=True)
class SubjectPredictions:
    """One task's answer for each subject, with what it was made from."""

    classes: tuple[str, ...]
    probabilities: np.ndarray  # subject × class
    choices: np.ndarray  # a class number per subject, or ABSTAINED
    segments: SegmentPredictions
    features: np.ndarray | None = None  # subject × what the decision rule read
    sets: np.ndarray | None = None  # subject × class: the conformal prediction sets
    unadjusted: np.ndarray | None = None  # the choices before any threshold

    def ruled(self, subject: int) -> str:
        """The decision rule's own answer."""
        choice = (self.choices if self.unadjusted is None else self.unadjusted)[subject]
        return UNDECIDED if choice == ABSTAINED else self.classes[choice]

    def withheld(self, subjects: np.ndarray) -> Self:
        """With no answer, probabilities or set for the subjects of a mask."""
        return replace(
            self,
            probabilities=np.where(subjects[:, None], np.nan, self.probabilities),
            choices=np.where(subjects, ABSTAINED, self.choices),
            sets=None if self.sets is None else self.sets & ~subjects[:, None],
        )

    @property
    def uncertainties(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the data and of the model, as means over the segments of each answered subject."""
        segments, answered = self.segments, np.where(self.choices == ABSTAINED, np.nan, 1)
        data, model = segments.data_uncertainty, segments.model_uncertainty
        return segments.mean(data) * answered, segments.mean(model) * answered


@dataclass(frozen=True)
class TaskModel:
    task: Task
    model: SegmentClassifier
    decision: Decision
    words: Words | None = None  # of the features that a learning rule read
    ranges: ReferenceRanges | None = None  # of those features, over the subjects it learned from

    def decide(self, segments: SegmentPredictions) -> SubjectPredictions:
        features, _ = self.decision.describe(segments, self.task.classes, "segment")
        rule, voted = self.decision.rule, segments.total(segments.votes >= 0)
        choices = np.where(voted, rule.predict(features), ABSTAINED)
        return SubjectPredictions(
            self.task.classes, rule.predict_proba(features), choices, segments, features
        )


def joined(
    tasks: Mapping[Task, SubjectPredictions], classes: tuple[str, ...]
) -> SubjectPredictions:
    """One answer among all classes, from those of two-class tasks."""
    parts = [each.segments for each in tasks.values()]
    of_segments = join({task: each.segments.probabilities for task, each in tasks.items()}, classes)
    of_subjects = join({task: each.probabilities for task, each in tasks.items()}, classes)
    segments = SegmentPredictions(
        parts[0].counts,
        of_segments,
        _best(of_segments, [part.votes for part in parts]),
        np.mean([part.data_uncertainty for part in parts], axis=0),
        np.mean([part.model_uncertainty for part in parts], axis=0),
    )
    choices = _best(of_subjects, [each.choices for each in tasks.values()])
    return SubjectPredictions(classes, of_subjects, choices, segments)


def _best(probabilities: np.ndarray, choices: list[np.ndarray]) -> np.ndarray:
    """The likeliest class, unless every task abstained."""
    return np.where(np.max(choices, axis=0) >= 0, probabilities.argmax(axis=1), ABSTAINED)
