"""The one path from a cohort to an answer. A subclass supplies what it fits, and how it tells."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar
from warnings import warn

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from neurodx.arguments import checked, plain, require_kinds
from neurodx.data.cohort import Cohort
from neurodx.data.joining import by_visit
from neurodx.data.modalities import modalities_of
from neurodx.errors import UserError, require_count, require_flag, require_share
from neurodx.estimators import members, saved
from neurodx.estimators.cache import cached, is_checked, profile_of, transformed
from neurodx.estimators.checks import shift
from neurodx.estimators.checks.input_check import InputCheck
from neurodx.estimators.checks.profile import Profile
from neurodx.estimators.evidence import Said
from neurodx.estimators.inputs import Inputs, People
from neurodx.estimators.record import Performance, Record, described
from neurodx.estimators.reference import Reference
from neurodx.estimators.target import Chain, Predicted, Target
from neurodx.estimators.training import Method, Training, fitting
from neurodx.execution.blas import one_blas_thread
from neurodx.explanation import Explanation
from neurodx.splitter import shuffled, validation_subjects
from neurodx.text.wording import suggest
from neurodx.views.segments import View

SEGMENTS_AT_ONCE = 16_384  # bounds the memory that a network's passes take

Fitted = TypeVar("Fitted", bound=Chain)


class Trained(NamedTuple):
    """The models that one or several estimators go on from."""

    training: Training
    models: Any


class SubjectEstimator(BaseEstimator, ABC, Generic[Fitted]):
    """Cross-validation, external validation, sweeps and serving all call `fit` and `predict`."""

    target: ClassVar[Target]
    pools_modalities: ClassVar[bool] = True

    model: Any
    view: View | None
    check_input: bool
    validation: float
    inner_folds: int
    random_state: int
    name: str | None

    inputs_: Inputs
    input_check_: InputCheck | None
    view_: View
    segment_: str  # what the model judges: a saccade, a window, a subject
    chain_: Fitted
    record_: Record
    members_: members.Members | None = None  # where the cohort has several modalities
    modalities: Mapping[str, Mapping[str, Any]] | None = None

    def fit(
        self, cohort: Cohort, validation: np.ndarray | None = None, trained: Trained | None = None
    ) -> Self:
        """Learn from all subjects of a cohort, as `neurodx.read` gives it.

        Cross-validation may give the mask of the `validation` subjects, and what `fit_together`
        has `trained` already.
        """
        if not (isinstance(cohort, Cohort) and is_checked(cohort)):
            self.check(cohort := by_visit(cohort) if isinstance(cohort, Cohort) else cohort)
            cohort = self.target.checked(cohort)
        if trained is None or trained.training.people is not cohort:
            (trained,) = self.train_models([Fitting([self], cohort, validation)])
        self._training = training = trained.training
        self.__dict__.pop("members_", None)
        with fitting():
            if cohort.parts:
                self.members_, said = members.Members.fit(self, training)
                self.chain_ = self._join(training, self.members_, said)
            else:
                self.chain_ = self._fit_chain(training, trained.models)
        self.inputs_ = Inputs.of(training.cohort)
        self.input_check_ = training.input_check if self.check_input else None
        self.view_, self.segment_ = training.view, training.transformed.segment
        self.record_ = Record.of(self.method_name(), training)
        for stale in ("reference_", "settings_", "idle_check_"):
            self.__dict__.pop(stale, None)
        return self

    def predict(self, people: People, by: str = "subject", *, as_frame: bool = True) -> Any:
        """A row for each subject: the answer, how sure it is, and why.

        `people` is a cohort, or a table, file or folder of the kind that it was trained on.
        `by="recording"` gives a row for each of their visits or walks instead.
        A warning says when they are, as a whole, unlike the training cohort.
        `as_frame=False` gives the arrays that cross-validation scores, and no reasons.
        """
        if by not in ("subject", "recording"):
            raise UserError(f"by={by!r}: give 'subject' or 'recording'.")
        cohort = self.target.cases(self.read(people))
        profile = profile_of(cohort)
        if not as_frame:
            return self._predicted(self.chain_, cohort, profile)
        if not isinstance(people, Cohort):
            cohort.tell()
        if unlike := shift.sentence(self.shifts(profile)):
            warn(unlike, stacklevel=2)
        if by == "recording":
            return self.table_of_recordings(cohort)
        return self.table(self.explain(cohort, profile))

    def __setattr__(self, name: str, value: Any) -> None:
        """Settings end up in JSON, so NumPy's numbers become Python's."""
        super().__setattr__(name, value if "_" in (name[0], name[-1]) else plain(value))

    def set_params(self, **params: Any) -> Self:
        """A fitted estimator applies at once what needs no training, and claims nothing else."""
        require_kinds(type(self), params)
        fitted = self._refitted(plain(params)) if "chain_" in vars(self) else {}
        super().set_params(**params)
        self.__dict__.update(fitted)
        return self

    def under(self, **settings: Any) -> Self:
        """Itself or, if any of these settings is given, a copy that answers under them."""
        given = {key: value for key, value in settings.items() if value is not None}
        if unknown := given.keys() - self.get_params(deep=False).keys():
            raise UserError(f"{min(unknown)} does not apply to this kind of model. Leave it out.")
        return copy(self).set_params(**given) if given else self

    @checked
    def save(self, folder: Path | str) -> None:
        """Write a new model folder, which `neurodx.load` opens. It holds no pickle and no name."""
        check_is_fitted(self, "chain_")
        stored = copy(self)
        stored.chain_ = self.chain_.answering()
        saved.save(stored, Path(folder).expanduser())

    # Before fitting

    @abstractmethod
    def method(self) -> Method:
        """The settings as objects."""

    @abstractmethod
    def method_name(self) -> str: ...

    def check(self, cohort: Cohort) -> None:
        """Refuse settings that cannot work on this cohort, before any training."""
        if not isinstance(cohort, Cohort):
            raise UserError("A model learns from a cohort. Make one with neurodx.read(table).")
        require_kinds(type(self), vars(self))
        require_count("inner_folds", self.inner_folds, least=2)
        require_count("seed", self.random_state, least=0)
        require_flag("check_input", self.check_input)
        if self.validation:
            require_share("validation", self.validation)
        self.method().check(cohort)
        known = [each.name for each in modalities_of(cohort)]
        for name in self.modalities or {}:
            if name not in known:
                raise UserError(f"modalities: the cohort has no '{name}'. {suggest(name, known)}")
            self.member(name).method()

    def has_one_answer(self, cohort: Cohort) -> bool:
        """False where only separate tasks are scored."""
        return True

    def cloned(self, **settings: Any) -> Self:
        """An unfitted copy, with those of these settings that this kind of estimator has."""
        own = self.get_params(deep=False)
        return clone(self).set_params(**{key: settings[key] for key in settings if key in own})

    def answers_only(self) -> Self:
        """An unfitted copy that gives the same answers, and spends time on nothing else."""
        return clone(self)

    def described(self, cohort: Cohort | None = None) -> dict[str, Any]:
        """The method as plain data: as it would be fitted on this cohort, or else as it was."""
        method = (self.as_fitted if cohort is None else self).method()
        parts = {"view": described(method.view), "model": described(method.model)}
        checked = self.input_check_ is not None if cohort is None else self.check_input
        own = {"modalities": list(self.modalities)} if self.modalities else {}
        return parts | {"check_input": checked} | own

    # Fitting

    @classmethod
    def fit_together(cls, fittings: Sequence["Fitting"]) -> None:
        """Call each one's `fit`. Models that they share, or that fill a GPU, are trained first."""
        several = sum(len(each.estimators) for each in fittings) > 1
        shared: Sequence[Trained | None] = [None] * len(fittings)
        if several and has_fit_parameter(cls, "trained"):
            shared = cls.train_models(fittings)
        for (estimators, cohort, validation), trained in zip(fittings, shared, strict=True):
            extras = {"validation": validation, "trained": trained}
            given: dict[str, Any] = {
                name: each for name, each in extras.items() if each is not None
            }
            for estimator in estimators:
                estimator.fit(cohort, **given)

    @classmethod
    def train_models(cls, fittings: Sequence["Fitting"]) -> list[Trained]:
        trainings = [each.estimators[0]._training_on(*each[1:]) for each in fittings]
        if fittings[0].cohort.parts:
            return [Trained(each, None) for each in trainings]
        with fitting():
            models = cls._fit_models([each.estimators for each in fittings], trainings)
        return [Trained(*pair) for pair in zip(trainings, models, strict=True)]

    @classmethod
    @abstractmethod
    def _fit_models(
        cls, families: Sequence[Sequence[Any]], trainings: Sequence[Training]
    ) -> Sequence[Any]:
        """For each training, the models that its family of estimators needs."""

    @abstractmethod
    def _fit_chain(self, training: Training, models: Any) -> Fitted: ...

    def _training_on(self, cohort: Cohort, aside: np.ndarray | None) -> Training:
        if aside is None:
            strata, order = self.target.strata(cohort), shuffled(len(cohort), self.random_state)
            aside = validation_subjects(np.asarray(strata), cohort.groups, self.validation, order)
        cases = self.target.cases(cohort)
        return Training.of(self.method(), cohort, cases, self.target.strata(cases), aside)

    # With several modalities

    def member(self, modality: str) -> Self:
        """An unfitted copy for one modality. Its own settings say what differs for it."""
        own, known = dict((self.modalities or {}).get(modality, {})), self.get_params(deep=False)
        for key in own:
            if key.partition("__")[0] not in known:
                raise UserError(f"modalities: there is no setting '{key}'. {suggest(key, known)}")
        if "model" in own:  # A named model brings its view.
            own.setdefault("view", None)
        return self.cloned(modalities=None).set_params(**own)

    def wording(self) -> dict[str, Any]:
        """The settings under which its members give their reasons."""
        return {}

    @abstractmethod
    def can_learn(self, people: Cohort) -> bool:
        """Whether these, who have one modality, are enough for a model of it."""

    def fit_as_member(self, people: Cohort, aside: np.ndarray) -> tuple[Cohort, np.ndarray]:
        """Some cases, and their outputs from a model that had not seen them."""
        self.method().check(people := cached(people))
        (trained,) = self.train_models([Fitting([self], people, aside)])
        SubjectEstimator.fit(self, people, trained=trained)
        return self._held_out(trained)

    @abstractmethod
    def _held_out(self, trained: Trained) -> tuple[Cohort, np.ndarray]: ...

    @abstractmethod
    def _join(self, training: Training, fitted: members.Members, said: Said) -> Fitted:
        """A chain that is a `JoinedChain` too."""

    # Once fitted

    @cached_property
    def reference_(self) -> Reference:
        """Made when first needed: a fold's estimator gives no reasons, and is never saved."""
        reference = Reference.of(self._training)
        if self.input_check_ is None:
            self.idle_check_ = self._training.input_check
        del self._training
        return reference

    @property
    def as_fitted(self) -> Self:
        """With the settings that it was trained under."""
        return vars(self).get("settings_", self)

    def _refitted(self, params: dict[str, Any]) -> dict[str, Any]:
        """The attributes that change with these settings. Nothing changes if one is refused."""
        fitted: dict[str, Any] = {"settings_": clone(self.as_fitted), "reference_": self.reference_}
        if "check_input" in params:
            require_flag("check_input", wanted := params["check_input"])
            check = self.input_check_ or vars(self).get("idle_check_")
            if wanted and check is None:
                raise UserError("This model did not keep an input check. Train it again with one.")
            fitted["input_check_"] = check if wanted else None
            fitted["idle_check_"] = None if wanted else check
            if self.members_:
                fitted["members_"] = self.members_.under(check_input=wanted)
        return fitted

    def __getstate__(self) -> dict[str, Any]:
        """No copy holds the training cohort."""
        if "_training" in vars(self):
            self.reference_ = self.reference_  # Making it drops the cohort.
        return super().__getstate__()

    def note_test(
        self,
        training: Cohort,
        names: tuple[str, str],
        held_out: Performance,
        searched_on: Sequence[str],
    ) -> None:
        """Take up what only the run knows: the reader, the method's and experiment's names, how
        well it did, and the fingerprints of those on whom its settings were chosen.
        """
        method, experiment = names
        self.inputs_ = Inputs.of(self.target.cases(training))
        self.record_ = replace(
            self.record_, method=method, experiment=experiment, held_out=held_out
        )
        known = [*(self.reference_.fingerprints or []), *searched_on]
        self.reference_ = replace(self.reference_, fingerprints=known)

    def recentred(self, train: Cohort, test: Cohort) -> Self:
        """A copy that moves the test subjects' means onto the training subjects'."""
        raise UserError("This split is the gait paper's, and for classes. Choose another split.")

    def read(self, people: People) -> Cohort:
        """New people, read, cleaned and described as the training cohort was."""
        check_is_fitted(self, "chain_")
        if isinstance(people, Cohort) and is_checked(people):
            return people
        cohort = self.inputs_.read(people)
        self.inputs_.refuse_further_rows(self.target.cases(cohort))
        return cohort

    def shifts(self, people: Profile, by_stratum: bool = False) -> pd.DataFrame:
        """How far each measure of these people lies from the training cohort's."""
        if (ranges := self.reference_.profiles) is None:
            return pd.DataFrame({"shifted": np.zeros(0, dtype=bool)})
        each_once = people.take(~pd.Index(people.subjects).duplicated())
        return shift.shifts(ranges, self.record_.subjects, each_once, by_stratum)

    def explain(self, cohort: Cohort, profile: Profile) -> list[Any]:
        """Each subject's answer with its reasons and confidence, in the cohort's order."""
        if self.members_:
            return [self._with_confidence(*each) for each in members.explained(self, cohort)]
        chain, answers = self.chain_.answering(), list[Any]()
        shifted = shift.channels(self.shifts(profile), profile.features)
        batches = cohort.counts.cumsum() // SEGMENTS_AT_ONCE
        with one_blas_thread():
            for batch in np.unique(batches):
                some, own = cohort.take(batches == batch), profile.take(batches == batch)
                answers += self._answers(chain, some, own, shifted)
        return answers

    @abstractmethod
    def table(self, answers: Sequence[Any]) -> pd.DataFrame:
        """`subjects.csv`, from what `explain` gives."""

    def table_of_recordings(self, cohort: Cohort) -> pd.DataFrame:
        """No held-out score is about a single recording, so none has a confidence."""
        apart = cohort.apart()
        table = self.table(self.explain(apart, Profile.of(apart))).drop(columns="confidence")
        table.insert(1, "recording", "" if cohort.recordings is None else cohort.recordings.names)
        return table

    def answered(self, cases: Cohort) -> Predicted:
        return self._predicted(self.chain_, cases, profile_of(cases))

    def _predicted(self, chain: Any, cohort: Cohort, profile: Profile) -> Predicted:
        """The model judges what the input check leaves, and the check may withhold an answer."""
        if self.members_:
            asked = self.members_.asked(chain, cohort, self.target.by_visit)
            return self.members_.predicted(chain, cohort, asked)
        shown, objections = transformed(self.view_, cohort), [""] * len(cohort)
        if (check := self.input_check_) is not None:
            shown, objections = check.screened(cohort, profile, self.view_, shown, chain)
        if withheld := cohort.withheld:
            objections = list(map(withheld.get, cohort.subjects, objections))
        return Predicted(shown, objections, chain.predict(shown, np.array(objections) != ""))

    @abstractmethod
    def _explained(self, chain: Fitted, cohort: Cohort, predicted: Predicted) -> list[Any]:
        """Answers, each with its `subject`, its count of `segments` and its `explanation`."""

    @abstractmethod
    def _with_confidence(self, answer: Any, doubts: list[str]) -> Any: ...

    def _answers(
        self, chain: Fitted, cohort: Cohort, profile: Profile, shifted: np.ndarray
    ) -> Iterator[Any]:
        """With what the input check has to say of each."""
        predicted = self._predicted(chain, cohort, profile)
        answers = self._explained(chain, cohort, predicted)
        if (check := self.input_check_) is None:
            yield from (self._with_confidence(answer, []) for answer in answers)
            return
        named = (set(each.explanation.channels(cohort.features)) for each in answers)
        cited = np.array([[name in own for name in cohort.features] for own in named])
        remarks = check.remarks(cohort, profile, predicted.transformed, chain, shifted, cited)
        for answer, (notes, doubts) in zip(answers, remarks, strict=True):
            repairs = cohort.repairs.get(answer.subject)
            if repairs and repairs.mostly_copied(answer.segments):
                doubts.append("some measures are mostly copies, made by the repair")
            noted = replace(answer, explanation=answer.explanation + Explanation(tuple(notes)))
            yield self._with_confidence(noted, doubts)

    # Saving

    def about(self) -> dict[str, Any]:
        """How the fitted model's answers are to be read, for a run's summary."""
        return {"inner_folds": self.as_fitted.inner_folds, **self._modalities}

    @property
    def _modalities(self) -> dict[str, Any]:
        fitted = self.members_
        return {"modalities": fitted.names, "pooled": bool(fitted.pooled)} if fitted else {}

    def card(self) -> dict[str, Any]:
        """`model.json`, for people to read."""
        inputs = self.inputs_
        return {
            "features": list(inputs.features),
            "units": list(inputs.units),
            "waveform": inputs.waveform,
            "request": inputs.request,
            **self._modalities,
            **self.record_.card(inputs.segment),
        }

    @abstractmethod
    def output_columns(self) -> dict[str, str]:
        """Those of `predict`, with their types in MLflow."""

    @abstractmethod
    def self_check(self) -> list[np.ndarray]:
        """The fitted parts' answers to fixed rows, which must be the same after loading."""


class Fitting(NamedTuple):
    """Estimators that can share their models, and what they are to be fitted on."""

    estimators: Sequence[SubjectEstimator]
    cohort: Cohort
    validation: np.ndarray | None = None
