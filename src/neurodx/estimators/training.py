"""What an estimator learns from, once its view is chosen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self
from warnings import catch_warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import InvalidParameterError

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError, wrong_kind
from neurodx.estimators.cache import profile_of, transformed
from neurodx.estimators.checks.input_check import InputCheck
from neurodx.estimators.checks.profile import Profile
from neurodx.execution.blas import one_blas_thread
from neurodx.models.network.modules import is_module, reads_time
from neurodx.models.protocols import Network
from neurodx.models.segments import seed_keys
from neurodx.persistence.savable import refuse_unsavable
from neurodx.presets import build, preset
from neurodx.views.segments import Adaptive, ChecksCohorts, Rows, View, Windows

OWN_PASSES = 50  # Each runs all of a user's module.


@dataclass(frozen=True)
class Method:
    """An estimator's view and model as objects, however they were given."""

    view: View
    model: Any

    @property
    def is_random(self) -> bool:
        return bool(seed_keys(self.model))

    @property
    def shared(self) -> tuple[Any, ...]:
        """Methods that agree in these can share their trained models."""
        return self.view, self.model

    def view_for(self, training: Cohort, strata: pd.Categorical) -> View:
        if training.parts:  # Each modality gets its own.
            return Rows()
        if not isinstance(self.view, Adaptive):
            return self.view
        return self.view.fitted(replace(training, stratified_by=np.asarray(strata)))

    def check(self, cohort: Cohort) -> None:
        """Refuse what cannot work on this cohort, before any training."""
        refuse_unsavable(self.model)
        if isinstance(self.view, ChecksCohorts) and not cohort.parts:
            self.view.check(cohort)


def view_and_model(
    view: View | None, model: Any, network: Callable[..., Network]
) -> tuple[View, Any]:
    """A name stands for the shipped file of that name, and a named model brings its view.

    A module of PyTorch goes into a `network`.
    """
    if isinstance(model, str):
        settings = preset("model", model)
        view = view or build(settings.get("view"), "model.view")
        model = build(settings, "model", without=("view",))
    elif is_module(model):
        model = network(module=model, passes=OWN_PASSES)
    if isinstance(model, type) or not all(hasattr(model, name) for name in ("fit", "get_params")):
        wanted = "a shipped model's name, or an instance of a scikit-learn model or torch.nn.Module"
        raise wrong_kind("model", model, wanted)
    if isinstance(view, type) or not callable(view or Rows()):
        raise UserError(f"model.view is {view}, which is no view. Name one with _target_.")
    own = getattr(model, "module", None)
    takes_series = reads_time(own) if is_module(own) else isinstance(model, Network)
    return view or (Windows() if takes_series else Rows()), model


@dataclass(frozen=True, eq=False)
class Training:
    people: Cohort
    cohort: Cohort  # their cases, to which all the rest refers
    strata: pd.Categorical
    aside: np.ndarray  # a mask of the validation subjects, who are kept from the model
    view: View
    transformed: Cohort
    profile: Profile
    sets_aside: bool = True  # as `InputCheck` has it

    @classmethod
    def of(
        cls,
        method: Method,
        people: Cohort,
        cohort: Cohort,
        strata: pd.Categorical,
        kept: np.ndarray,
    ) -> Self:
        """`kept` is a mask of the people who are kept from the model."""
        aside = pd.Index(cohort.subjects).isin(people.subjects[kept])
        view = method.view_for(cohort, strata)
        profile = replace(profile_of(cohort), strata=np.asarray(strata))
        return cls(people, cohort, strata, aside, view, transformed(view, cohort), profile)

    @property
    def learners(self) -> np.ndarray:
        """The model's subjects. Nothing is learned from one in whom nothing was measured."""
        return ~self.aside & self.profile.measured

    @property
    def validators(self) -> np.ndarray:
        return self.aside & self.profile.measured

    @cached_property
    def input_check(self) -> InputCheck:
        check = InputCheck.around(self.cohort, self.profile, self.transformed)
        return replace(check, sets_aside=self.sets_aside)


@contextmanager
def fitting() -> Iterator[None]:
    """Sums come out differently on more threads, and results must not depend on the machine."""
    with one_blas_thread(), catch_warnings(action="ignore", category=ConvergenceWarning):
        try:
            yield
        except InvalidParameterError as error:
            raise UserError(f"A setting of the model or decision is wrong: {error}") from error
