"""The one estimator: from a cohort to a diagnosis of each subject."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeAlias
from warnings import catch_warnings

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import InvalidParameterError
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from neurodx.classifier import diagnosis, saved
from neurodx.classifier.calibration import Calibration, conformal_cutoff
from neurodx.classifier.card import card_of, without_places
from neurodx.classifier.input_check import InputCheck
from neurodx.classifier.method import Method
from neurodx.classifier.predictions import SubjectPredictions, TaskModel, joined
from neurodx.classifier.profile import Profile
from neurodx.classifier.ranges import ReferenceRanges
from neurodx.classifier.scheme import MULTICLASS, Scheme, Task, answering, join
from neurodx.classifier.segment_models import SegmentModels
from neurodx.data import prepared
from neurodx.data.checks import check
from neurodx.data.cohort import Cohort
from neurodx.data.long import seen_by
from neurodx.data.reader import existing
from neurodx.data.table import TableReader
from neurodx.errors import UserError, require_count, require_flag, require_share
from neurodx.models.predictions import SegmentPredictions
from neurodx.models.segments import Fit, fit_all
from neurodx.splitter import shuffled, validation_subjects
from neurodx.views.segments import View

People: TypeAlias = Cohort | pd.DataFrame | Path | str


class SubjectClassifier(BaseEstimator):
    """Diagnoses subjects: a model predicts each segment, and a decision joins the predictions.

    Parameters
    ----------
    model : str or scikit-learn classifier
        A shipped model by name ("ensemble", "psmerge", "trees", "cnn_lstm", …), or any classifier.
    view : callable, optional
        What the model sees of a cohort, such as `Description()`. A named model brings its own,
        a network sees windows, and any other model sees the rows as they are.
    decision : str, scikit-learn classifier or Decision
        "mean", "vote", "tree", "forest" or "psmerge"; or a classifier of subject features.
    scheme : str or Scheme
        The tasks that get a model: "multiclass", "ovo", "ova", "ovo_ova" or "all".
    coverage : float or None
        How often a prediction set should hold the true class. None makes no sets.
    mc_dropout : bool
        False asks a network once, with dropout off.
    validation : float
        A share of the subjects that is kept from the model, for the decision and the calibration.
        With 0 these learn from out-of-fold predictions.
    inner_folds : int
        How many folds give those predictions.
    random_state : int
        Seeds the model, the decision and the inner folds.
    name : str, optional
        What results call the method.

    Examples
    --------
    >>> import neurodx
    >>> cohort = neurodx.read("simulated", kind="gait")
    >>> classifier = neurodx.SubjectClassifier(model="psmerge", decision="vote").fit(cohort)
    >>> new_people = neurodx.read("simulated", kind="gait", seed=1, subjects=8)
    >>> len(classifier.predict(new_people)[["subject", "prediction", "set"]])
    8
    """

    classes_: tuple[str, ...]
    tasks_: tuple[TaskModel, ...]

    def __init__(
        self,
        model: Any = "ensemble",
        view: View | None = None,
        decision: Any = "mean",
        scheme: Scheme | str = "multiclass",
        coverage: float | None = 0.9,
        mc_dropout: bool = True,
        validation: float = 0.0,
        inner_folds: int = 5,
        random_state: int = 0,
        name: str | None = None,
    ) -> None:
        self.model = model
        self.view = view
        self.decision = decision
        self.scheme = scheme
        self.coverage = coverage
        self.mc_dropout = mc_dropout
        self.validation = validation
        self.inner_folds = inner_folds
        self.random_state = random_state
        self.name = name

    def fit(self, cohort: Cohort) -> Self:
        """Learn from all subjects of a cohort, as `neurodx.read` gives it."""
        self.check(cohort)
        view = self.method().view_for(cohort)
        seen = seen_by(view, cohort)
        order = shuffled(len(cohort), self.random_state)
        aside = validation_subjects(cohort.labels, cohort.groups, self.validation, order)
        with fitting():
            fit_together([([self], seen.take(~aside), seen.take(aside))])
        return self.remember(cohort, view, seen)

    def predict(self, people: People) -> pd.DataFrame:
        """A row for each subject: the diagnosis, its probabilities, how sure it is, and why.

        `people` is a cohort, or a table, file or folder of the kind that it was trained on.
        """
        return diagnosis.table_of(self, diagnosis.diagnose(self, self.read(people)))

    def save(self, folder: Path | str) -> None:
        """Write a new model folder, which `neurodx.load` opens. It holds no pickle and no name."""
        check_is_fitted(self, "card_")
        saved.save(self, Path(folder).expanduser())

    def read(self, people: People) -> Cohort:
        """New people, read, cleaned and described as the training cohort was."""
        check_is_fitted(self, "card_")
        card, trained = self.card_, self.card_["cohort"]
        features = tuple(card["features"])
        if isinstance(people, Cohort):
            cohort = self.reader_.conformed(people.with_features(features))
        elif isinstance(people, pd.DataFrame):
            cohort = self.reader_.read_new(people, features)
        elif str(people).endswith(prepared.SUFFIX):
            cohort = self.reader_.load(str(people)).with_features(features)
        else:
            cohort = self.reader_.read_new(existing(people), features)
        if trained["segments"] == sum(trained["subjects"].values()) and cohort.counts.max() > 1:
            raise UserError(
                f"Subject '{cohort.subjects[cohort.counts.argmax()]}' has {cohort.counts.max()} "
                "rows, and the model learned from one row a subject. Give each row its own subject."
            )
        units, segment = tuple(card["units"]), trained["segment"]
        return replace(cohort, units=units, waveform=card["waveform"], segment=segment)

    def method(self) -> Method:
        """The view, model, decision and scheme as objects."""
        return Method.of(self.view, self.model, self.decision, self.scheme)

    def method_name(self) -> str:
        parts = [self.model] if self.decision == "mean" else [self.model, self.decision]
        return self.name or "_".join(p if isinstance(p, str) else type(p).__name__ for p in parts)

    def check(self, cohort: Cohort) -> None:
        """Refuse settings and cohorts that cannot work, before any training."""
        if not isinstance(cohort, Cohort):
            raise UserError("A classifier learns from a cohort. Make one with neurodx.read(table).")
        require_count("inner_folds", self.inner_folds, least=2)
        require_count("seed", self.random_state, least=0)
        require_flag("mc_dropout", self.mc_dropout)
        if self.coverage is not None:
            require_share("coverage", self.coverage)
        if self.validation:
            require_share("validation", self.validation)
        check(cohort)
        self.method().check(cohort)

    def decide(self, segments: Mapping[Task, SegmentPredictions]) -> dict[str, SubjectPredictions]:
        """Each task's predictions, and the `multiclass` ones, from those for the segments."""
        tasks = {
            each.task: each.decide(segments[each.task].under(self.mc_dropout))
            for each in self.tasks_
        }
        named = {task.name: predictions for task, predictions in tasks.items()}
        answer = named.get(MULTICLASS) or joined(tasks, self.classes_)
        return named | {MULTICLASS: self.calibration_.apply(answer)}

    def predict_tasks(self, seen: Cohort) -> dict[str, SubjectPredictions]:
        """The same for a cohort as the view shows it."""
        return self.decide({each.task: each.model.predict(seen) for each in self.tasks_})

    def remember(self, training: Cohort, view: View, seen: Cohort) -> Self:
        """Keep what new people are read with and set against, and the tasks that answer them."""
        tasks = answering([each.task for each in self.tasks_])
        self.tasks_ = tuple(each for each in self.tasks_ if each.task in tasks)
        self.view_, self.segment_ = view, seen.segment
        self.reader_ = without_places(training.reader or TableReader())
        self.input_check_ = InputCheck.around(Profile.of(training))
        self.ranges_ = ReferenceRanges.of_segments(training)
        self.seen_ranges_ = ReferenceRanges.of_segments(seen) if seen.values.ndim == 2 else None
        self.card_ = card_of(training, self.reader_)
        self.card_ |= {"method": self.method_name(), "coverage": self.coverage}
        return self

    def _calibrated_tasks(self, tasks: list[Task]) -> Collection[Task]:
        return answering(tasks) if self.coverage and self.method().scheme.multiclass else ()

    def _fit_decisions(self, models: SegmentModels) -> None:
        method, classes = self.method(), models.train.classes
        decision, dropout = method.decision, self.mc_dropout
        self.classes_ = classes
        self.tasks_ = tuple(models.task_model(task, decision, dropout) for task in models.models)
        self.calibration_ = Calibration()
        if tasks := self._calibrated_tasks(list(models.models)):
            assert self.coverage
            self.calibration_ = Calibration(0.0)
            if models.can_calibrate(decision):
                answers = {task: models.probabilities(task, decision, dropout) for task in tasks}
                targets = Task(MULTICLASS, classes).targets(models.calibration.labels)
                scores = join(answers, classes)[np.arange(len(targets)), targets]
                self.calibration_ = Calibration(conformal_cutoff(scores, self.coverage))


def fit_together(
    trainings: Sequence[tuple[Sequence[SubjectClassifier], Cohort, Cohort]],
) -> list[SegmentModels]:
    """Fit classifiers on their training and validation subjects, as their view shows them.

    The classifiers of one training share its segment models, so they must differ only in what
    comes after these. The networks of all trainings learn side by side.
    """
    shared: list[SegmentModels] = []
    fits: list[Fit] = []
    for classifiers, train, validation in trainings:
        first = classifiers[0]
        method = first.method()
        tasks = method.scheme.tasks(train.classes)
        settings = first.inner_folds, first.random_state
        shared.append(models := SegmentModels(method.model, tasks, train, validation, *settings))
        calibrated = {task for each in classifiers for task in each._calibrated_tasks(tasks)}
        fits += models.fits([each.method().decision for each in classifiers], calibrated)
    fit_all(fits)
    for models, (classifiers, _, _) in zip(shared, trainings, strict=True):
        for classifier in classifiers:
            classifier._fit_decisions(models)
    return shared


@contextmanager
def fitting() -> Iterator[None]:
    """Sums come out differently on more threads, and results must not depend on the machine."""
    with (
        ThreadpoolController().limit(limits=1, user_api="blas"),
        catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        try:
            yield
        except InvalidParameterError as error:
            raise UserError(f"A setting of the model or decision is wrong: {error}") from error
