"""Methods that share a model, fitted and tested on one fold. It touches no disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np
from sklearn.base import clone

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.classifier.fitting import Training, fit_together, fitting
from neurodx.classifier.predictions import SubjectPredictions, TaskModel
from neurodx.classifier.profile import Profile
from neurodx.classifier.scheme import MULTICLASS, Task
from neurodx.classifier.segment_models import SegmentModels
from neurodx.data.cohort import Cohort
from neurodx.evaluation import rows
from neurodx.evaluation.importance import importance_in_fold
from neurodx.evaluation.rows import Named, Rows
from neurodx.evaluation.splits import TEST, TRAIN, VALIDATION, Fold, Split
from neurodx.models.predictions import ABSTAINED, SegmentPredictions
from neurodx.models.protocols import Network

Methods = Mapping[str, SubjectClassifier]


@dataclass(frozen=True)
class FoldJob:
    methods: Methods
    split: Split
    fold: Fold
    primary: str | None = None  # the method that a run keeps; None asks for answers alone
    labels: np.ndarray | None = None  # in place of the cohort's, for a permutation test
    clusters: np.ndarray | None = None  # of features, whose importance is wanted


class Outcome(TypedDict):
    tables: list[tuple[str, Rows]]
    passes: dict[str, np.ndarray]  # the primary method's, by "task/part"
    classifier: SubjectClassifier | None  # the primary one, if this is the fold to save


def run_folds(jobs: Sequence[FoldJob], seen: Cohort, profile: Profile) -> list[Outcome]:
    """Several at once fill a GPU. `seen` is the cohort as the methods' view shows it."""
    tests = [_FoldTest(job, seen, profile) for job in jobs]
    with fitting():
        models = fit_together([each.training for each in tests])
        # Each is dropped once tested, for its passes are large.
        return [tests.pop(0).outcome(models.pop(0)) for _ in jobs]


class _FoldTest:
    def __init__(self, job: FoldJob, seen: Cohort, profile: Profile) -> None:
        self.job, self.fold = job, job.fold
        if job.labels is not None:
            seen, profile = replace(seen, labels=job.labels), replace(profile, labels=job.labels)
        self.methods = {
            name: clone(method).set_params(random_state=job.fold.seed)
            for name, method in job.methods.items()
        }
        train, validation, test = (job.fold.parts == part for part in (TRAIN, VALIDATION, TEST))
        self.training = Training.of(list(self.methods.values()), seen, profile, train, validation)
        self.train, self.validation = self.training.train, self.training.validation
        self.test, self.test_profile = seen.take(test), profile.take(test)

    def outcome(self, models: SegmentModels) -> Outcome:
        segments = {
            task: model.predict(self.job.split.as_tested(self.test, self.train, task))
            for task, model in models.models.items()
            if len(self.test)
        }
        tables = []
        for name, classifier in self.methods.items():
            predictions = self._checked(classifier, classifier.decide(segments)) if segments else {}
            found = [
                (task, self._answers(name, task, predictions[task.name]))
                for task in classifier.method().scheme.scored(self.test.classes)
                if predictions
            ]
            found += [
                (each.task, self._workings(name, each, models, predictions.get(each.task.name)))
                for each in classifier.tasks_
                if self.job.primary
            ]
            if name == self.job.primary and self.job.clusters is not None:
                found.append((Task(MULTICLASS, self.test.classes), self._importance(classifier)))
            for task, named in found:
                keys = {"task": task.name, "method": name}
                tables += [(table, keys | columns) for table, columns in named]
        primary = self.methods.get(self.job.primary or "")
        return Outcome(
            tables=tables,
            passes=self._passes(models, segments) if primary else {},
            classifier=primary if self.fold.saved else None,
        )

    def _checked(
        self, classifier: SubjectClassifier, predictions: dict[str, SubjectPredictions]
    ) -> dict[str, SubjectPredictions]:
        """Held-out people pass the same input check as new ones."""
        refused = np.array(classifier.objections(self.test_profile)) != ""
        return {task: each.withheld(refused) for task, each in predictions.items()}

    def _answers(self, name: str, task: Task, predictions: SubjectPredictions) -> Named:
        yield from rows.of_subjects(self.test, task, predictions)
        yield from rows.of_segments(self.test, task, TEST, predictions.segments)
        if name == self.job.primary and task.name == MULTICLASS and self.fold.repeat == 0:
            yield "segments", rows.each_segment(self.test, task, predictions.segments)

    def _workings(
        self, name: str, fitted: TaskModel, models: SegmentModels, tested: SubjectPredictions | None
    ) -> Named:
        """How a task's model and rule came out: curves, validation scores, rival trees, rules."""
        task, dropout = fitted.task, self.methods[name].mc_dropout
        model: Any = fitted.model.estimator
        if isinstance(model, Network) and name == next(iter(self.methods)):
            yield "history", rows.of_history(fitted.model.estimator.history_)
        if tested and len(self.validation):
            unseen = models.unseen(task).under(dropout)
            yield from rows.of_segments(self.validation, task, VALIDATION, unseen)
        if tested and fitted.decision.trees > 1:
            choices = _rival_choices(fitted, models, dropout, tested)
            matrices = rows.confusion(task, task.targets(self.test.labels), choices)
            yield "counts", rows.counts(task, TEST, "tree", matrices)
        if tested:
            yield from rows.of_conditions(fitted, self.test)
        if self.fold.number == 0:  # One set of rules a repeat is as much as anyone reads.
            yield from rows.of_rules(fitted, self.test)
            if fitted.words and tested and tested.features is not None:
                yield "features", rows.of_features(self.test, fitted.words, tested.features)

    def _importance(self, classifier: SubjectClassifier) -> Named:
        assert self.job.clusters is not None
        answered = np.array(classifier.objections(self.test_profile)) == ""
        if answered.any():
            subjects, seed = (self.test.take(answered), self.train), self.fold.seed
            yield "importance", importance_in_fold(classifier, *subjects, self.job.clusters, seed)

    def _passes(
        self, models: SegmentModels, tested: dict[Task, SegmentPredictions]
    ) -> dict[str, np.ndarray]:
        parts = {TEST: tested}
        if tested and len(self.validation):
            parts[VALIDATION] = {task: models.unseen(task) for task in tested}
        return {
            f"{task.name}/{part}": segments.passes
            for part, tasks in parts.items()
            for task, segments in tasks.items()
            if segments.passes is not None
        }


def _rival_choices(
    fitted: TaskModel, models: SegmentModels, dropout: bool, tested: SubjectPredictions
) -> np.ndarray:
    """Tree × subject: the answers of the decision itself, and then of its rivals of other seeds."""
    decision, targets = fitted.decision, fitted.task.targets(models.calibration.labels)
    features, _ = models.features(fitted.task, decision, dropout)
    seeds = np.random.default_rng(models.seed).integers(2**31, size=decision.trees - 1)
    rivals = [decision.fitted(features, targets, seed) for seed in seeds.tolist()]
    choices = [each.rule.predict(tested.features) for each in rivals]
    return np.where(tested.choices == ABSTAINED, ABSTAINED, [tested.choices, *choices])
