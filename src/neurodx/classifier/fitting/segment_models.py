"""The segment models of one training set. Nothing here ever sees a test subject.

A decision rule and the calibration must learn from subjects that the model did not learn from.
These calibration subjects are the validation subjects or, where there are none, the training
subjects, each predicted by an out-of-fold model.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from neurodx.classifier.answers.chain import OutOfSample
from neurodx.classifier.answers.predictions import TaskModel
from neurodx.classifier.scheme import Task
from neurodx.decisions.decision import Decision
from neurodx.errors import UserError
from neurodx.estimators.ranges import ReferenceRanges
from neurodx.estimators.training import Training
from neurodx.explanation import Words
from neurodx.models.predictions import SegmentPredictions
from neurodx.models.protocols import CrossFitted
from neurodx.models.segments import Fit, SegmentClassifier, seeded
from neurodx.splitter import Splitter, inner_groups


class SegmentModels:
    """A model for each task, which several methods may share."""

    def __init__(
        self,
        model: Any,
        tasks: Sequence[Task],
        training: Training,
        inner_folds: int,
        seed: int,
    ) -> None:
        train = training.transformed.take(training.learners)
        validation = training.transformed.take(training.validators)
        if lost := set(train.classes) - set(train.labels):
            raise UserError(
                f"Nothing was measured in any training subject of class '{min(lost)}'. "
                "Check their recordings, or leave the class out."
            )
        self.train, self.validation, self.seed = train, validation, seed
        self.calibration = subjects = validation if len(validation) else train
        splitter = Splitter(subjects.labels, inner_groups(subjects.labels, subjects.groups))
        folds = min(inner_folds, splitter.most_folds)
        self.folds = (
            splitter.folds(folds, seed) if folds > 1 else np.zeros((0, len(subjects)), bool)
        )
        self.models = {task: SegmentClassifier(_for_task(model, task, seed)) for task in tasks}
        self._out_of_fold: dict[Task, list[SegmentClassifier]] = {}
        self._unseen: dict[Task, SegmentPredictions] = {}
        self._features: dict[tuple[Task, str, bool], tuple[np.ndarray, Words]] = {}

    def fits(self, decisions: Collection[Decision], calibrated: Collection[Task]) -> Iterator[Fit]:
        """All that must be fitted for these decisions, and for the calibration of these tasks."""
        learning = any(decision.learns for decision in decisions)
        if learning and not len(self.validation) and not len(self.folds):
            raise UserError(
                "This decision rule needs two training subjects of each class. Use decision=mean."
            )
        for task, model in self.models.items():
            targets = task.targets(self.train.labels)
            yield model, self.train, targets
            has_own = isinstance(model.estimator, CrossFitted) and not learning
            if (learning or task in calibrated) and not has_own and not len(self.validation):
                self._out_of_fold[task] = []
                for left_out in self.folds:
                    each = SegmentClassifier(clone(model.estimator))
                    self._out_of_fold[task].append(each)
                    yield each, self.train, np.where(left_out, -1, targets)

    def unseen(self, task: Task) -> SegmentPredictions:
        """For each calibration subject, the predictions of a model that never saw it."""
        if task not in self._unseen:
            self._unseen[task] = self._predict_unseen(task)
        return self._unseen[task]

    def features(self, task: Task, decision: Decision, dropout: bool) -> tuple[np.ndarray, Words]:
        """What a decision reads of each calibration subject."""
        if (key := (task, decision.features, dropout)) not in self._features:
            segments = self.unseen(task).under(dropout)
            self._features[key] = decision.describe(segments, task.classes, self.train.segment)
        return self._features[key]

    def task_model(self, task: Task, decision: Decision, dropout: bool) -> TaskModel:
        if not decision.learns:
            return TaskModel(task, self.models[task], decision)
        features, words = self.features(task, decision, dropout)
        labels = self.calibration.labels
        fitted = decision.fitted(features, task.targets(labels), self.seed)
        ranges = ReferenceRanges.of(features, labels, self.train.classes)
        return TaskModel(task, self.models[task], fitted, words, ranges)

    def out_of_sample(self, task: Task, decision: Decision, dropout: bool) -> OutOfSample:
        features, _ = self.features(task, decision, dropout)
        targets = task.targets(self.calibration.labels)
        return OutOfSample(targets, self.unseen(task), features, len(self.validation) > 0)

    def can_calibrate(self, decision: Decision) -> bool:
        return bool(len(self.folds) or (len(self.validation) and not decision.learns))

    def probabilities(self, task: Task, decision: Decision, dropout: bool) -> np.ndarray:
        """For each calibration subject, from a decision rule that did not learn from it either."""
        features, _ = self.features(task, decision, dropout)
        if not decision.learns:
            return decision.rule.predict_proba(features)
        targets = task.targets(self.calibration.labels)
        probabilities = np.empty((len(features), len(task.classes)))
        for left_out in self.folds:
            rule = decision.fitted(features, np.where(left_out, -1, targets), self.seed).rule
            probabilities[left_out] = rule.predict_proba(features[left_out])
        return probabilities

    def _predict_unseen(self, task: Task) -> SegmentPredictions:
        model, train = self.models[task], self.train
        if len(self.validation):
            return model.predict(self.validation)
        if task in self._out_of_fold:
            pairs = zip(self._out_of_fold.pop(task), self.folds, strict=True)
            parts = [each.predict(train.take(left_out)) for each, left_out in pairs]
            return SegmentPredictions.of_folds(train.counts, self.folds, parts)
        inside = task.targets(train.labels) >= 0
        probabilities = np.empty((len(train.values), len(task.classes)))
        probabilities[inside[train.owners]] = model.estimator.out_of_fold_proba()
        if not inside.all():  # A pair's model has seen nobody of the other classes.
            probabilities[~inside[train.owners]] = model.predict(train.take(~inside)).probabilities
        return SegmentPredictions.of_one_pass(train.counts, probabilities)


def named_weights(model: Any) -> dict[str, float]:
    """The class weights that a model was given by the names of classes."""
    given = model.get_params().get("class_weight")
    return {str(name): given[name] for name in given} if isinstance(given, dict) else {}


def _for_task(model: Any, task: Task, seed: int) -> Any:
    """A model knows a task's classes by number."""
    copy = seeded(model, seed)
    if weights := named_weights(model):
        copy.set_params(class_weight={n: weights.get(c, 1) for n, c in enumerate(task.classes)})
    return copy
