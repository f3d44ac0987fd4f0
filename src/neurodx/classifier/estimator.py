"""The one estimator: from a cohort to a diagnosis of each subject."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeAlias
from warnings import warn

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from neurodx.classifier import diagnosis, saved, shift
from neurodx.classifier.calibration import (
    Calibration,
    model_shares,
    stated_shares,
)
from neurodx.classifier.card import card_of, without_places
from neurodx.classifier.fitting import Training, fit_together, fitting
from neurodx.classifier.input_check import InputCheck
from neurodx.classifier.method import Method
from neurodx.classifier.positive import chosen_positive
from neurodx.classifier.predictions import SubjectPredictions, TaskModel, joined
from neurodx.classifier.profile import Profile
from neurodx.classifier.ranges import ReferenceRanges
from neurodx.classifier.scheme import MULTICLASS, Scheme, Task, answering
from neurodx.data import prepared
from neurodx.data.checks import check
from neurodx.data.cohort import Cohort
from neurodx.data.long import seen_by
from neurodx.data.marks import marks
from neurodx.data.reader import existing
from neurodx.data.table import TableReader
from neurodx.errors import UserError, require_count, require_flag, require_share
from neurodx.models.predictions import SegmentPredictions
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
        How often a prediction set should hold the true class, for each class. None makes no sets.
    calibrate : bool
        Scale the probabilities, so that the method is as often right as it is sure.
    positive : str, optional
        The class that sensitivity is about. Of two, it is the one that is not the controls.
    sensitivity : float, optional
        Cut the positive class's probability so that this share of it is found.
    prevalence : float, optional
        How common the positive class is where the model will be used. It moves the probabilities,
        and no answer.
    check_input : bool
        Give no answer for a person whose recording is unlike all training subjects'.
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
    class_names : dict, optional
        Full names for reasons and pages, such as {"hd": "Huntington's disease"}.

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
    calibration_: Calibration
    assumed_: dict[str, float] | None  # the share of each class that the probabilities assume
    input_check_: InputCheck | None
    subject_ranges_: ReferenceRanges | None  # of `shift.measures`
    marks_: list[str] | None  # by which the training subjects are known again

    def __init__(
        self,
        model: Any = "ensemble",
        view: View | None = None,
        decision: Any = "mean",
        scheme: Scheme | str = "multiclass",
        coverage: float | None = 0.9,
        calibrate: bool = True,
        positive: str | None = None,
        sensitivity: float | None = None,
        prevalence: float | None = None,
        check_input: bool = True,
        mc_dropout: bool = True,
        validation: float = 0.0,
        inner_folds: int = 5,
        random_state: int = 0,
        name: str | None = None,
        class_names: Mapping[str, str] | None = None,
    ) -> None:
        self.model = model
        self.view = view
        self.decision = decision
        self.scheme = scheme
        self.coverage = coverage
        self.calibrate = calibrate
        self.positive = positive
        self.sensitivity = sensitivity
        self.prevalence = prevalence
        self.check_input = check_input
        self.mc_dropout = mc_dropout
        self.validation = validation
        self.inner_folds = inner_folds
        self.random_state = random_state
        self.name = name
        self.class_names = class_names

    def fit(self, cohort: Cohort) -> Self:
        """Learn from all subjects of a cohort, as `neurodx.read` gives it."""
        self.check(cohort)
        check(cohort)
        view = self.method().view_for(cohort)
        seen = seen_by(view, cohort)
        order = shuffled(len(cohort), self.random_state)
        aside = validation_subjects(cohort.labels, cohort.groups, self.validation, order)
        profile = Profile.of(cohort)
        with fitting():
            fit_together([Training.of([self], seen, profile, ~aside, aside)])
        return self.remember(cohort, profile, view, seen)

    def predict(self, people: People, by: str = "subject") -> pd.DataFrame:
        """A row for each subject: the diagnosis, its probabilities, how sure it is, and why.

        `people` is a cohort, or a table, file or folder of the kind that it was trained on.
        `by="recording"` gives a row for each of their visits or walks instead.
        A warning says when they are, as a whole, unlike the training cohort.
        """
        if by not in ("subject", "recording"):
            raise UserError(f"by={by!r}: give 'subject' or 'recording'.")
        cohort = self.read(people)
        profile = Profile.of(cohort)
        if unlike := shift.sentence(self.shifts(profile)):
            warn(unlike, stacklevel=2)
        if by == "recording":
            return diagnosis.of_recordings(self, cohort)
        return diagnosis.table_of(self, diagnosis.diagnose(self, cohort, profile))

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

    def shifts(self, people: Profile, by_class: bool = False) -> pd.DataFrame:
        """How far each measure of these people lies from the training cohort's."""
        if self.subject_ranges_ is None:
            return pd.DataFrame({"shifted": np.zeros(0, dtype=bool)})
        sizes = self.card_["cohort"]["subjects"]
        return shift.shifts(self.subject_ranges_, sizes, people, by_class)

    def objections(self, people: Profile) -> list[str]:
        """For each subject, why it gets no diagnosis; "" where nothing speaks against one."""
        if self.input_check_ is None:
            return [""] * len(people.counts)
        return self.input_check_.objections(people)

    def full_names(self) -> dict[str, str]:
        given = {
            **self.reader_.class_names,
            **{str(k): v for k, v in (self.class_names or {}).items()},
        }
        return {name: str(given.get(name, name)) for name in self.classes_}

    def positive_class(self, classes: tuple[str, ...]) -> str | None:
        return chosen_positive(self.positive, classes)

    def assumed_shares(self, classes: tuple[str, ...], sizes: np.ndarray) -> dict[str, float]:
        """How common the probabilities take each class to be, given its size in training."""
        method = self.method()
        shares = model_shares(method.model, method.decision, sizes)
        if self.prevalence is not None:
            positive = classes.index(self.positive_class(classes) or "")
            shares = stated_shares(shares, positive, self.prevalence)
        return dict(zip(classes, shares.tolist(), strict=True))

    def method(self) -> Method:
        """The view, model, decision and scheme as objects."""
        return Method.of(self.view, self.model, self.decision, self.scheme)

    def method_name(self) -> str:
        parts = [self.model] if self.decision == "mean" else [self.model, self.decision]
        return self.name or "_".join(p if isinstance(p, str) else type(p).__name__ for p in parts)

    def check(self, cohort: Cohort) -> None:
        """Refuse settings that cannot work on this cohort, before any training."""
        if not isinstance(cohort, Cohort):
            raise UserError("A classifier learns from a cohort. Make one with neurodx.read(table).")
        require_count("inner_folds", self.inner_folds, least=2)
        require_count("seed", self.random_state, least=0)
        for key in ("calibrate", "check_input", "mc_dropout"):
            require_flag(key, vars(self)[key])
        for key in ("coverage", "sensitivity", "prevalence"):
            if vars(self)[key] is not None:
                require_share(key, vars(self)[key])
        if self.validation:
            require_share("validation", self.validation)
        self.method().check(cohort)
        if self.positive_class(cohort.classes) is None and (self.sensitivity or self.prevalence):
            raise UserError(
                "sensitivity and prevalence are about one class. Name it, as in "
                f"positive={cohort.classes[-1]}."
            )
        if self.sensitivity and not self.method().scheme.answers(cohort.classes):
            raise UserError("sensitivity needs an answer among all classes. Set scheme.multiclass.")

    def decide(self, segments: Mapping[Task, SegmentPredictions]) -> dict[str, SubjectPredictions]:
        """Each task's predictions, and the `multiclass` ones, from those for the segments."""
        tasks = {
            each.task: each.decide(segments[each.task].under(self.mc_dropout))
            for each in self.tasks_
            if each.task in segments
        }
        named = {task.name: predictions for task, predictions in tasks.items()}
        answer = named.get(MULTICLASS) or joined(tasks, self.classes_)
        return named | {MULTICLASS: self.calibration_.apply(answer)}

    def predict_tasks(self, seen: Cohort) -> dict[str, SubjectPredictions]:
        """The same for a cohort as the view shows it."""
        return self.decide({each.task: each.model.predict(seen) for each in self.tasks_})

    def remember(self, training: Cohort, profile: Profile, view: View, seen: Cohort) -> Self:
        """Keep what new people are read with and set against, and the tasks that answer them."""
        tasks = answering([each.task for each in self.tasks_])
        self.tasks_ = tuple(each for each in self.tasks_ if each.task in tasks)
        self.view_, self.segment_ = view, seen.segment
        self.reader_ = without_places(training.reader or TableReader())
        self.marks_ = marks(training)
        self.subject_ranges_ = ReferenceRanges.of(
            shift.measures(profile), profile.labels, self.classes_
        )
        self.ranges_ = ReferenceRanges.of_segments(training)
        self.seen_ranges_ = ReferenceRanges.of_subjects(seen) if seen.values.ndim == 2 else None
        self.card_ = card_of(training, self.reader_)
        self.card_ |= {"method": self.method_name(), "coverage": self.coverage}
        self.card_ |= {"assumed": self.assumed_, "threshold": self.calibration_.threshold}
        return self
