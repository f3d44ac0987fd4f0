"""Columns that tell of the person and measure nothing: known by their names, or as text."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from neurodx.data.columns import Role, Use, Uses, setting
from neurodx.data.files.dates import spell_dates
from neurodx.data.files.names import as_labels, find
from neurodx.data.meanings import Meaning, meaning_of
from neurodx.data.people.settings import PARTS, People
from neurodx.data.structure import LONG, Spans, Units, names_pairs

Classes = Mapping[str, np.ndarray]  # a mask of the people in each

COVARIATES = (Meaning.AGE, Meaning.SEX, Meaning.PERSON, Meaning.SETTING, Meaning.DATE)

DATES = Use(Role.COVARIATE, "dates")
PAIRS = Use(Role.LEFT_OUT, "names pairs or families")
TEXT = Use(Role.LEFT_OUT, "text that differs within a person")
NAMES = Use(Role.LEFT_OUT, "text that few people share")
DIAGNOSIS = Use(Role.LEFT_OUT, "text that follows from the diagnosis")
EMPTY = Use(Role.LEFT_OUT, "empty")
CONSTANT = Use(Role.LEFT_OUT, "the same in every row")


def by_settings(columns: Iterable[str], people: People) -> Uses:
    named = [(part, part, getattr(people, part)) for part in PARTS]
    named += [(Role.COVARIATE, "covariates", name) for name in people.covariate_columns]
    named += [("described", "describe", name) for name in people.describe]
    uses, columns = Uses(), list(columns)
    for role, key, name in named:
        if name and (column := find(name, columns)):
            uses.setdefault(column, Use(role, f"data.{key} names it"))
    return uses


def named(role: Role, meaning: Meaning) -> Use:
    return Use(role, f"{meaning.value}, by its name")


def by_name(name: str, one_row_each: bool) -> Use | None:
    """Where a name leaves no doubt. A height in each of many rows may be that of a step."""
    meaning = meaning_of(name)
    if meaning in (*COVARIATES, Meaning.ILLNESS) or (meaning is Meaning.BODY and one_row_each):
        return named(Role.COVARIATE, meaning)
    return named(Role.LEFT_OUT, meaning) if meaning is Meaning.IDENTIFIER else None


def are_pairs(name: str, people: np.ndarray) -> bool:
    """From a number for each person. A family that is yes or no is a family history."""
    known = people[~np.isnan(people)]
    is_named = meaning_of(name) is Meaning.PAIR and 2 < len(set(known)) < len(known)
    return is_named or names_pairs(people)


def of_text(cells: pd.Series, people: Units, recordings: Units, classes: Classes) -> Use:
    """Text that is about a person or a recording, and that others share, is a covariate."""
    kinds = as_labels(cells)
    codes = np.where(kinds == "", np.nan, kinds.codes)
    spans, texts = people.spans(codes), kinds.categories.drop("", errors="ignore")
    if spans.is_constant or texts.empty:
        return EMPTY if texts.empty else CONSTANT
    if _follows(str(cells.name), spans, classes):
        return DIAGNOSIS
    if spell_dates(texts):
        is_clock = len(texts) >= LONG * len(recordings.counts)
        return Use(Role.CLOCK, "a time for each row") if is_clock else DATES
    if _is_settled(spans) and are_pairs(str(cells.name), spans.low):
        return PAIRS
    if not _is_settled(spans):
        spans = recordings.spans(codes)
    if not _is_settled(spans):
        return TEXT
    if len(texts) > max(np.count_nonzero(spans.known) / 2, 2):  # a name or a remark
        return NAMES
    return Use(Role.COVARIATE, "text about the person or recording")


def _follows(name: str, spans: Spans, classes: Classes) -> bool:
    """A whole class lacks it, as controls do a first symptom; or it is the label in other words.

    A scanner for each class looks just like the latter, so there the name decides.
    """
    if not all(spans.known[members].any() for members in classes.values()):
        return True
    own = [set(spans.low[members & (spans.known > 0)]) for members in classes.values()]
    apart = len(own) > 1 and sum(map(len, own)) == len(set().union(*own))
    return apart and meaning_of(name) is Meaning.DIAGNOSIS


def _is_settled(spans: Spans) -> bool:
    return not spans.changing or spans.is_fixed


def beside(
    name: str, values: pd.Series, people: Units, recordings: Units, classes: Classes
) -> Use | None:
    """Of a column that was not offered as a feature."""
    if use := by_name(name, people.counts.max() == 1):
        return None if meaning_of(name) is Meaning.ILLNESS else use
    if values.dtype.kind == "f":
        spans = people.spans(values.to_numpy())
        is_named = meaning_of(name) is Meaning.PAIR
        return PAIRS if is_named and are_pairs(name, spans.low) else None
    return of_text(values.rename(name), people, recordings, classes)


def about_pairs(uses: Uses, people: People) -> list[str]:
    """The question, unless there are groups already."""
    names = [name for name, use in uses.items() if use == PAIRS]
    if not names or people.group or people.in_pattern("group"):
        return []
    return [
        f"Column '{names[0]}' seems to name pairs or families. Keep each on one side of every "
        f"split with \"data.group='{names[0]}'\"; or, if it is something else, add "
        f"{setting('covariates', [*people.covariates, *names])} or data.keep."
    ]
