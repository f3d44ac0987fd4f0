"""Training a family of methods. Nothing here ever sees a test subject.

A decision rule and the prediction sets must learn from subjects that the model did not learn from.
Those are the validation subjects or, where there are none, the training subjects, each judged by
a stand-in model that was trained without it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from sklearn.model_selection import StratifiedKFold

from neurodx.data.cohort import Cohort
from neurodx.decisions.decision import Decision
from neurodx.diagnosis import conformal
from neurodx.diagnosis.diagnoser import Diagnoser, Step, asked
from neurodx.diagnosis.method import Family, Method
from neurodx.diagnosis.norms import Norms
from neurodx.diagnosis.scheme import MULTICLASS, Task, answering, join
from neurodx.errors import UserError
from neurodx.explanation import Words
from neurodx.models.judge import Assignment, Judge, Judgement, train_judges


@dataclass
class Training:
    """One family on one fold. Both cohorts are as the family's view shows them."""

    family: Family
    tasks: list[Task]
    train: Cohort
    validation: Cohort
    seed: int
    inner_folds: int
    coverage: float | None
    judges: dict[Task, Judge] = field(default_factory=dict)
    held_out: dict[Task, list[Judgement]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.tutors = self.validation if len(self.validation) else self.train
        self.inner = _inner_folds(self.tutors.labels, self.inner_folds, self.seed)
        learns = any(method.decision.learns for method in self.family.methods)
        if learns and not len(self.validation) and not self.inner:
            raise UserError(
                "This decision rule needs two training subjects of each class. Use decision=mean."
            )
        wanted = self.tasks if learns else answering(self.tasks) if self.coverage else []
        self.stood_in = [] if len(self.validation) or not self.inner else wanted

    def assignments(self) -> list[Assignment]:
        """A fit for each task, and then those of the stand-ins."""
        fits = [(task, np.zeros(len(self.train), dtype=bool)) for task in self.tasks]
        fits += [(task, out) for task in self.stood_in for out in self.inner]
        return [
            Assignment(
                self.family.estimator_for(task),
                self.train,
                np.where(out, -1, task.targets(self.train.labels)),
                self.seed,
            )
            for task, out in fits
        ]

    def receive(self, judges: Sequence[Judge]) -> None:
        """Take the judges that `assignments` asked for, and have them judge the unseen subjects."""
        given = iter(judges)
        self.judges = {task: next(given) for task in self.tasks}
        for task in self.stood_in:
            self.held_out[task] = [next(given)(self.train.take(out)) for out in self.inner]
        if len(self.validation):
            self.held_out = {task: [self.judges[task](self.validation)] for task in self.tasks}

    def diagnoser(self, method: Method) -> Diagnoser:
        steps = tuple(self._step(method, task) for task in self.tasks)
        classes, segment = self.train.classes, self.train.segment
        diagnoser = Diagnoser(classes, self.family.view, segment, method.dropout, steps)
        return replace(diagnoser, cutoff=self._cutoff(method))

    def redrawn(self, method: Method, task: Task) -> list[Decision]:
        """The decision of the repeat's own seed, and then its rivals of other seeds."""
        features, _ = self._features(method, task)
        others = np.random.default_rng(self.seed).integers(2**31, size=method.decision.trees - 1)
        targets = task.targets(self.tutors.labels)
        return [method.decision.fitted(features, targets, s) for s in [self.seed, *others.tolist()]]

    def _step(self, method: Method, task: Task) -> Step:
        if not method.decision.learns:
            return Step(task, self.judges[task], method.decision)
        features, words = self._features(method, task)
        decision = method.decision.fitted(features, task.targets(self.tutors.labels), self.seed)
        norms = Norms.of(features, self.tutors.labels, self.train.classes)
        return Step(task, self.judges[task], decision, words, norms)

    def _features(self, method: Method, task: Task) -> tuple[np.ndarray, Words]:
        """What the decision reads of each tutor, from a model that never saw that subject."""
        parts = [
            method.decision.describe(asked(each, method.dropout), task.classes, self.train.segment)
            for each in self.held_out[task]
        ]
        features, words = np.concatenate([part for part, _ in parts]), parts[0][1]
        if len(self.validation):
            return features, words
        order = np.concatenate([np.flatnonzero(out) for out in self.inner])
        return features[np.argsort(order)], words

    def _cutoff(self, method: Method) -> float | None:
        if not self.coverage:
            return None
        if not self.held_out or (method.decision.learns and not self.inner):
            return 0.0
        classes = self.train.classes
        answers = {task: self._unseen(method, task) for task in answering(self.tasks)}
        targets = Task(MULTICLASS, classes).targets(self.tutors.labels)
        return conformal.cutoff(join(answers, classes), targets, self.coverage)

    def _unseen(self, method: Method, task: Task) -> np.ndarray:
        """Each tutor's probabilities, from a rule that did not learn from it either."""
        features, _ = self._features(method, task)
        if not method.decision.learns:
            return method.decision.rule.predict_proba(features)
        targets = task.targets(self.tutors.labels)
        probabilities = np.empty((len(features), len(task.classes)))
        for out in self.inner:
            rule = method.decision.fitted(features, np.where(out, -1, targets), self.seed).rule
            probabilities[out] = rule.predict_proba(features[out])
        return probabilities


def train_together(trainings: Sequence[Training]) -> None:
    """Fit the models of several folds of one family in one go, which is what fills a GPU."""
    assignments = [training.assignments() for training in trainings]
    judges = iter(train_judges([assignment for some in assignments for assignment in some]))
    for training, some in zip(trainings, assignments, strict=True):
        training.receive(list(islice(judges, len(some))))


def _inner_folds(labels: np.ndarray, most: int, seed: int) -> list[np.ndarray]:
    """A mask of the subjects left out of each fold. None, if a class has only one subject."""
    folds = min(most, np.unique(labels, return_counts=True)[1].min())
    if folds < 2:
        return []
    splits = StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels)
    return [np.isin(np.arange(len(labels)), out) for _, out in splits]
