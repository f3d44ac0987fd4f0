"""A fitted classifier, from its view's columns on: models, decisions and the calibration."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from neurodx.classifier.answers.calibration import Calibration
from neurodx.classifier.answers.predictions import SubjectPredictions, TaskModel, joined
from neurodx.classifier.scheme import MULTICLASS, Scheme, Task, answering
from neurodx.data.cohort import Cohort
from neurodx.estimators.cache import remembered
from neurodx.models.predictions import SegmentPredictions
from neurodx.models.segments import SegmentClassifier


class OutOfSample(NamedTuple):
    """A task's calibration subjects, as judged by a model that never saw them."""

    targets: np.ndarray
    segments: SegmentPredictions
    features: np.ndarray  # that the decision read
    are_validation: bool  # or else training subjects, out of fold


class Answered(NamedTuple):
    tasks: dict[str, SubjectPredictions]  # by name; the final answers are under `multiclass`
    segments: dict[Task, SegmentPredictions]  # with all passes, even where dropout is off


@dataclass(frozen=True)
class ClassChain:
    classes: tuple[str, ...]
    tasks: tuple[TaskModel, ...]
    calibration: Calibration
    assumed: dict[str, float] | None  # the share of each class that the probabilities assume
    mc_dropout: bool
    scheme: Scheme | None = None  # whose tasks are scored; None scores the one answer alone
    out_of_sample: dict[Task, OutOfSample] | None = field(default=None, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        """No copy holds the answers for a training subject's segments."""
        return vars(self) | {"out_of_sample": None}

    @property
    def positive(self) -> str | None:
        number = self.calibration.positive
        return None if number is None else self.classes[number]

    @property
    def cut_on(self) -> str | None:
        """The class whose probability is cut at a threshold."""
        return None if self.calibration.threshold is None else self.positive

    @property
    def scored(self) -> list[Task]:
        return (self.scheme or Scheme()).scored(self.classes)

    def predict(self, cohort: Cohort, refused: np.ndarray | None = None) -> Answered:
        segments = {
            each.task: remembered(cohort, each.model, partial(each.model.predict, cohort))
            for each in self.tasks
        }
        tasks = {
            each.task: each.decide(segments[each.task].under(self.mc_dropout))
            for each in self.tasks
        }
        named = {task.name: predictions for task, predictions in tasks.items()}
        final = named.get(MULTICLASS) or joined(tasks, self.classes)
        named[MULTICLASS] = self.calibration.apply(final)
        if refused is not None:
            named = {name: each.withheld(refused) for name, each in named.items()}
        return Answered(named, segments)

    def distance(self, first: Answered, second: Answered) -> np.ndarray:
        """0 for the same class. Another is 1, and 2 if half of the probability has moved too."""
        one, other = first.tasks[MULTICLASS], second.tasks[MULTICLASS]
        moved = np.nansum(np.abs(one.probabilities - other.probabilities), axis=1)
        return np.where(one.choices == other.choices, 0, 1 + moved)

    def under(self, **asked: Any) -> Self:
        """With other settings of its calibration. Nothing before that is fitted again."""
        if self.assumed is None:
            return replace(self, calibration=self.calibration.under(None, **asked))
        odds, shares = self.calibration.odds, np.array([self.assumed[c] for c in self.classes])
        shares = shares if odds is None else shares / odds
        calibration = self.calibration.under(shares, **asked)
        shares = shares if calibration.odds is None else shares * calibration.odds
        assumed = dict(zip(self.classes, shares.tolist(), strict=True))
        return replace(self, calibration=calibration, assumed=assumed)

    def answering(self) -> Self:
        needed = answering([each.task for each in self.tasks])
        tasks = tuple(each for each in self.tasks if each.task in needed)
        return replace(self, tasks=tasks, scheme=None)

    def recentred(self, train: Cohort, test: Cohort) -> Self:
        """Each task's model is shown its test subjects with the means of its training subjects."""

        def mean(cohort: Cohort, task: Task) -> np.ndarray:
            return np.nanmean(cohort.take(task.targets(cohort.labels) >= 0).values, axis=0)

        def moved(each: TaskModel) -> TaskModel:
            means = mean(test, each.task), mean(train, each.task)
            return replace(each, model=_Recentred(each.model.estimator, each.model.medians, means))

        return replace(self, tasks=tuple(map(moved, self.tasks)))


@dataclass(eq=False)
class _Recentred(SegmentClassifier):
    means: tuple[Any, Any] = (0, 0)  # of the test subjects, and of the training subjects

    def inputs(self, cohort: Cohort) -> np.ndarray:
        return super().inputs(replace(cohort, values=cohort.values - self.means[0] + self.means[1]))
