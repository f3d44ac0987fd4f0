"""What estimators derive from a cohort one subject at a time, so that folds can share it.

A view and a profile never mix subjects. So they are computed once for a whole cohort, and each
fold's are cut from those: a fold can be handed to `fit` and `predict` as a cohort like any other.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import joblib
import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.long import transformed_by
from neurodx.data.modalities import Modality, of_modality, within
from neurodx.estimators.checks.profile import Profile
from neurodx.views.segments import View
from neurodx.views.side_by_side import SideBySide

Value = TypeVar("Value")
PROFILE, APART = "profile", "apart"


@dataclass(eq=False)
class _Cache:
    known: dict[Hashable, Any] = field(default_factory=dict)
    whole: Cohort | None = None  # that this cohort is a part of
    chosen: np.ndarray | None = None


def cached(checked: Cohort) -> Cohort:
    """A copy that remembers what is derived from it. Neither it nor its parts are checked again."""
    if is_checked(checked):
        return checked
    parts = {name: _with(within(each, checked), _Cache()) for name, each in checked.parts.items()}
    return _with(replace(checked, parts=parts), _Cache())


def is_checked(cohort: Cohort) -> bool:
    return cohort.cache is not None


def part(whole: Cohort, chosen: np.ndarray, like: Cohort | None = None) -> Cohort:
    """Some subjects, cached if the cohort is. With `like`, they have that cohort's truth."""
    some = (whole if like is None else like).take(chosen)
    return some if whole.cache is None else _with(some, _Cache(whole=whole, chosen=chosen))


def modality_of(cohort: Cohort, modality: Modality, features: Sequence[str] | None) -> Cohort:
    """The recordings of one modality as a plain cohort, cached if the cohort is."""
    source = cohort.parts[modality.part]
    if cohort.cache is None:
        return within(of_modality(source, modality.kind, features), cohort)

    def whole(named: Sequence[str] | None) -> Cohort:
        def derive() -> Cohort:
            return cached(of_modality(source, modality.kind, named))

        return remembered(source, (modality.kind, named), derive)

    own = whole(None) if features in (None, whole(None).features) else whole(features)
    chosen = pd.Index(own.subjects).isin(cohort.subjects)
    return _with(within(own, cohort), _Cache(whole=own, chosen=chosen))


def apart(cohort: Cohort) -> Cohort:
    """Each recording as a subject, cached if the cohort is."""
    if cohort.cache is None:
        return cohort.apart()

    def derive() -> Cohort:
        if (whole := cohort.cache.whole) is None:
            return _with(cohort.apart(), _Cache())
        chosen = cohort.cache.chosen[whole.recordings.owners]
        return _with(cohort.apart(), _Cache(whole=apart(whole), chosen=chosen))

    return remembered(cohort, APART, derive)


def for_workers(whole: Cohort, cases: Cohort, view: View) -> Cohort:
    """With what one view needs, and without the reader: a worker may lack a user's own."""
    known = {PROFILE: profile_of(cases), joblib.hash(view): transformed(view, cases)}
    sent = _without_readers(cases, _Cache(known))
    return sent if cases is whole else _without_readers(whole, _Cache({APART: sent}))


def _without_readers(cohort: Cohort, cache: _Cache) -> Cohort:
    parts = {name: _without_readers(each, each.cache) for name, each in cohort.parts.items()}
    return _with(replace(cohort, reader=None, parts=parts), cache)


def profile_of(cohort: Cohort) -> Profile:
    def derive() -> Profile:
        if cohort.cache is None or cohort.cache.whole is None:
            return Profile.of(cohort)
        some = profile_of(cohort.cache.whole).take(cohort.cache.chosen)
        return replace(some, strata=cohort.strata)

    return remembered(cohort, PROFILE, derive)


def transformed(view: View, cohort: Cohort) -> Cohort:
    """The cohort as the view shows it."""
    if cohort.cache is None:
        return transformed_by(view, cohort)

    def derive() -> Cohort:
        if cohort.cache.whole is not None:
            some = transformed(view, cohort.cache.whole).take(cohort.cache.chosen)
            return _with(replace(some, labels=cohort.labels), _Cache())
        # Another method may read one of its views alone. A long recording is read once for all.
        if isinstance(view, SideBySide) and cohort.long is None:
            return view.joined([transformed(each, cohort) for each in view.views])
        return replace(transformed_by(view, cohort), reader=None)

    return remembered(cohort, joblib.hash(view), derive)


def remembered(cohort: Cohort, key: Hashable, derive: Callable[[], Value]) -> Value:
    if cohort.cache is None:
        return derive()
    if key not in cohort.cache.known:
        cohort.cache.known[key] = derive()
    return cohort.cache.known[key]


def _with(cohort: Cohort, cache: _Cache) -> Cohort:
    copy = replace(cohort)
    object.__setattr__(copy, "cache", cache)
    return copy
