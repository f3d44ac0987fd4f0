"""A job: one family of methods, trained and tested on some folds. It touches no disk."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import InvalidParameterError
from threadpoolctl import threadpool_limits

from neurodx.data.cohort import Cohort
from neurodx.diagnosis.diagnoser import Diagnoser
from neurodx.diagnosis.method import Family
from neurodx.diagnosis.scheme import MULTICLASS, Task
from neurodx.diagnosis.training import Training, train_together
from neurodx.errors import UserError
from neurodx.evaluation import records
from neurodx.evaluation.records import Outcome
from neurodx.evaluation.splits import TEST, TRAIN, VALIDATION, Fold
from neurodx.models.judge import Judgement


@dataclass(frozen=True)
class Job:
    family: Family
    seen: Cohort
    tasks: list[Task]
    folds: list[Fold]
    inner_folds: int
    coverage: float | None = None
    scores_multiclass: bool = True
    primary: str | None = None  # the method whose model and per-segment results are kept

    def __call__(self) -> list[tuple[Outcome, Diagnoser | None]]:
        """For each fold its outcome and, where that is the one to save, its trained method."""
        # Sums come out differently on more threads, and results must not depend on the machine.
        with (
            threadpool_limits(1, user_api="blas"),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ):
            trainings = [self._training(fold) for fold in self.folds]
            try:
                train_together(trainings)
                # Each is dropped once tested, for its passes are large.
                return [self._test(trainings.pop(0), fold) for fold in self.folds]
            except InvalidParameterError as error:
                raise UserError(f"A setting of the model or decision is wrong: {error}") from error

    def _part(self, fold: Fold, name: str) -> Cohort:
        return replace(self.seen, labels=fold.labels).take(fold.parts == name)

    def _training(self, fold: Fold) -> Training:
        train, validation = self._part(fold, TRAIN), self._part(fold, VALIDATION)
        settings = fold.seed, self.inner_folds, self.coverage
        return Training(fold.tuned or self.family, self.tasks, train, validation, *settings)

    def _test(self, training: Training, fold: Fold) -> tuple[Outcome, Diagnoser | None]:
        outcome, kept, test = Outcome(), None, self._part(fold, TEST)
        judgements = {
            task: judge(_centred(test, training.train, task) if fold.centred else test)
            for task, judge in training.judges.items()
            if len(test)
        }
        for method in training.family.methods:
            diagnoser = training.diagnoser(method)
            primary = method.name == self.primary
            kept = diagnoser if primary and fold.saved else kept
            verdicts = diagnoser.decide(judgements) if judgements else {}
            for task in self._scored():
                if task.name in verdicts:
                    found = records.of_test(test, task, verdicts[task.name], primary, fold)
                    outcome.add(task, method, found)
            for step in diagnoser.steps if self.primary else ():
                found = records.of_step(training, method, step, verdicts, test, fold)
                outcome.add(step.task, method, found)
            if primary:
                outcome.passes = _passes(training, judgements)
        return outcome, kept

    def _scored(self) -> Iterator[Task]:
        if self.scores_multiclass:
            yield Task(MULTICLASS, self.seen.classes)
        yield from (task for task in self.tasks if task.name != MULTICLASS)


def _passes(training: Training, tested: dict[Task, Judgement]) -> dict[str, np.ndarray]:
    parts = {TEST: tested}
    if len(training.validation):
        parts[VALIDATION] = {task: judged for task, (judged,) in training.held_out.items()}
    return {
        f"{task.name}/{part}": judged.passes
        for part, judgements in parts.items()
        for task, judged in judgements.items()
        if judged.passes is not None
    }


def _centred(test: Cohort, train: Cohort, task: Task) -> Cohort:
    own, trained = (
        np.nanmean(part.take(task.targets(part.labels) >= 0).values, axis=0)
        for part in (test, train)
    )
    return replace(test, values=test.values - own + trained)
