"""Fitting classifiers, alone or many together. Nothing here ever sees a test subject."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Self
from warnings import catch_warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import InvalidParameterError
from threadpoolctl import ThreadpoolController

from neurodx.classifier.calibration import Calibration, model_shares
from neurodx.classifier.input_check import InputCheck
from neurodx.classifier.profile import Profile
from neurodx.classifier.scheme import MULTICLASS, Task, answering, join
from neurodx.classifier.segment_models import SegmentModels
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.models.segments import Fit, fit_all

if TYPE_CHECKING:
    from neurodx.classifier.estimator import SubjectClassifier


@dataclass(frozen=True)
class Training:
    """Classifiers that share their segment models, and their subjects as the view shows them."""

    classifiers: Sequence["SubjectClassifier"]
    train: Cohort
    validation: Cohort
    profile: Profile  # of both, as they were read

    @classmethod
    def of(
        cls,
        classifiers: Sequence["SubjectClassifier"],
        seen: Cohort,
        profile: Profile,
        train: np.ndarray,
        validation: np.ndarray,
    ) -> Self:
        """From masks. Nothing is learned from a subject in whom nothing was measured."""
        train, validation = train & profile.measured, validation & profile.measured
        for name in sorted(set(seen.classes) - set(seen.labels[train])):
            raise UserError(
                f"Nothing was measured in any training subject of class '{name}'. "
                "Check their recordings, or leave the class out."
            )
        return cls(
            classifiers, seen.take(train), seen.take(validation), profile.take(train | validation)
        )


def fit_together(trainings: Sequence[Training]) -> list[SegmentModels]:
    """The networks of all trainings learn side by side."""
    shared: list[SegmentModels] = []
    fits: list[Fit] = []
    for training in trainings:
        classifiers, first = training.classifiers, training.classifiers[0]
        method, subjects = first.method(), (training.train, training.validation)
        tasks = method.scheme.tasks(training.train.classes)
        models = SegmentModels(
            method.model, tasks, *subjects, first.inner_folds, first.random_state
        )
        calibrated = (
            answering(tasks)
            if any(_needs_calibration(each, training.train.classes) for each in classifiers)
            else []
        )
        fits += models.fits([each.method().decision for each in classifiers], calibrated)
        shared.append(models)
    fit_all(fits)
    for training, models in zip(trainings, shared, strict=True):
        input_check = InputCheck.around(training.profile)
        for classifier in training.classifiers:
            classifier.classes_ = training.train.classes
            classifier.input_check_ = input_check if classifier.check_input else None
            _fit_decisions(classifier, models)
    return shared


@contextmanager
def fitting() -> Iterator[None]:
    """Sums come out differently on more threads, and results must not depend on the machine."""
    with (
        _libraries(len(sys.modules)).limit(limits=1, user_api="blas"),
        catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        try:
            yield
        except InvalidParameterError as error:
            raise UserError(f"A setting of the model or decision is wrong: {error}") from error


@lru_cache(1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding them takes as long as a small fit, and only an import can add one."""
    return ThreadpoolController()


def _needs_calibration(classifier: "SubjectClassifier", classes: tuple[str, ...]) -> bool:
    asked = classifier.calibrate or classifier.coverage or classifier.sensitivity
    return bool(asked and classifier.method().scheme.answers(classes))


def _fit_decisions(classifier: "SubjectClassifier", models: SegmentModels) -> None:
    method, classes, dropout = classifier.method(), classifier.classes_, classifier.mc_dropout
    decision, tasks = method.decision, list(models.models)
    classifier.tasks_ = tuple(models.task_model(task, decision, dropout) for task in tasks)

    targets = Task(MULTICLASS, classes).targets(models.calibration.labels)
    sizes = np.bincount(targets, minlength=len(classes))
    if _needs_calibration(classifier, classes) and models.can_calibrate(decision):
        unseen = {task: models.probabilities(task, decision, dropout) for task in answering(tasks)}
        probabilities = join(unseen, classes)
    elif classifier.sensitivity:
        raise UserError("sensitivity needs two training subjects of each class. Add subjects.")
    else:
        probabilities, targets = np.zeros((0, len(classes))), targets[:0]

    name = classifier.positive_class(classes)
    positive = None if name is None else classes.index(name)
    classifier.calibration_ = Calibration.fit(
        probabilities,
        targets,
        model_shares(method.model, decision, sizes),
        calibrate=classifier.calibrate,
        coverage=classifier.coverage if method.scheme.answers(classes) else None,
        positive=positive,
        prevalence=classifier.prevalence,
        sensitivity=classifier.sensitivity,
    )
    classifier.assumed_ = classifier.assumed_shares(classes, sizes)
