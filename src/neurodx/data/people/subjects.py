"""From columns of cells to what is known of each subject, in the data or in a table of labels."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from neurodx.data.files import bids
from neurodx.data.files.cells import headed_cells
from neurodx.data.files.dates import DATE, spell_dates, times_in
from neurodx.data.files.names import GAPS, as_labels, as_names, as_text, find, first_rows
from neurodx.data.files.numbers import is_number, number_columns, place_of
from neurodx.data.files.tables import located
from neurodx.data.people.settings import People
from neurodx.errors import UserError
from neurodx.text.wording import counted, listed

_YEARS = r"(?i) ?(y|yrs?|years?)$"  # after an age, as in DICOM's 064Y


class LabelsTable:
    """A second table, with a row for each person, or for each person and visit."""

    def __init__(self, path: Path, cells: pd.DataFrame, people: People) -> None:
        self.path = path
        self.cells = located({path: cells})
        subject = find(people.subject, self.cells) or find(bids.SUBJECT, self.cells)
        if not subject:
            raise UserError(
                f"{path}: a table of labels needs the column '{people.subject}', and this has "
                f"{listed(self.cells)}. Rename it, or set data.subject."
            )
        self.owners = owners_of(self.cells[subject])

    @classmethod
    def read(cls, path: Path, people: People) -> Self:
        expected = tuple(filter(None, [people.subject, people.label, people.target]))
        return cls(path, headed_cells(path, expected, people.worded_columns), people)

    def names(self, subjects: Iterable[str]) -> dict[str, str]:
        """Each subject's name here: the same, or else the only one in another case."""
        known = set(self.owners.categories)
        folded: dict[str, list[str]] = {}
        for name in known:
            folded.setdefault(name.casefold(), []).append(name)
        names = {}
        for subject in subjects:
            options = [subject] if subject in known else folded.get(subject.casefold(), [])
            if len(options) == 1:
                names[subject] = options[0]
        return names

    def take(self, rows: np.ndarray) -> Self:
        """Every subject keeps a row."""
        taken = copy(self)
        taken.cells, taken.owners = self.cells[rows], self.owners[rows]
        return taken

    def lacking(self, subjects: Collection[str]) -> tuple[list[str], list[str]]:
        """Those whom it does not list, and notes. It may list one under another spelling."""
        names = self.names(subjects)
        if not (absent := [name for name in subjects if name not in names]):
            return [], []
        alike = near_matches(absent, set(self.owners.categories) - set(names.values()))
        notes = [
            f"Not in {self.path.name}: {counted(len(absent), 'subject')} ({listed(absent, 4)})."
        ]
        if alike:
            pairs = listed((f"'{there}' for '{here}'" for here, there in alike.items()), 3)
            notes.append(f"{self.path.name} has {pairs}. If they are the same, spell them alike.")
        return [name for name in absent if names and name not in alike], notes

    def by_subject(self, listed_here: dict[str, str], subjects: Iterable[str]) -> dict[str, str]:
        """From the names in this table to those in the data."""
        names = self.names(subjects).items()
        return {subject: listed_here[name] for subject, name in names if name in listed_here}


def near_matches(names: Iterable[str], others: Collection[str]) -> dict[str, str]:
    """For each name, another that differs only in case, marks, zeros, or a prefix to its number."""

    def bare(name: str) -> str:
        parts = re.findall(r"[0-9]+|[^\W\d_]+", name.casefold().removeprefix("sub-"))
        return " ".join(part.lstrip("0") or "0" for part in parts)

    def number(name: str) -> str:
        return " ".join(filter(str.isdigit, bare(name).split())) or bare(name)

    by_name, by_number = ({form(n): n for n in sorted(others)} for form in (bare, number))
    found = {
        name: by_name.get(bare(name)) or by_name.get(number(name)) or by_number.get(bare(name))
        for name in names
    }
    return {name: other for name, other in found.items() if other}


def column_in(cells: pd.DataFrame, name: str | None) -> pd.Series | None:
    return cells[found] if name and (found := find(name, cells.columns)) else None


def owners_of(cells: pd.Series) -> pd.Categorical:
    owners = as_names(cells)
    if "" in owners.categories:
        place = place_of(cells, np.argmax(owners == ""))
        raise UserError(f"{place}: the subject is empty. Give every row its subject.")
    return owners


def stated(
    cells: pd.Series,
    owners: pd.Categorical,
    what: str,
    changes: str = "",
    meaning: Callable[[str], str] = str,
) -> dict[str, str]:
    """The label or group of each subject that has one. It need not be repeated on every row.

    `changes` is `data.label_changes`, and `meaning` gives the class that a label stands for.
    """
    values = as_labels(cells)
    pairs = pd.Series(owners.codes.astype(np.int64) * len(values.categories) + values.codes)
    repeated = pairs.duplicated(keep="last" if changes == "last" else "first").to_numpy()
    rows = np.flatnonzero(~repeated & (values != ""))
    if changes == "first":
        rows = rows[::-1]  # for the later entry wins
    meanings = np.array([meaning(value) for value in values.categories], dtype=object)
    subjects, meant = np.asarray(owners[rows]), meanings[values.codes[rows]]
    last = dict(zip(subjects, meant, strict=True))
    if changes in ("first", "last") or len(last) == len(rows):
        return last
    places = (place_of(cells, at) for at in rows)
    try:
        return _one_each(zip(places, subjects, meant, strict=True), what)
    except UserError as error:
        if not changes:
            raise
        refuse_amounts(list(meant))
        raise UserError(
            f"{error} If a diagnosis changed, data.label_changes=first or last takes that one."
        ) from None


def _one_each(stated: Iterable[tuple[object, str, str]], what: str) -> dict[str, str]:
    """Each subject's one label or group, from (place, subject, value). "" says nothing."""
    found: dict[str, str] = {}
    for place, subject, value in stated:
        if value and found.setdefault(subject, value) != value:
            raise UserError(
                f"{place}: subject '{subject}' has two {what}s, '{found[subject]}' and "
                f"'{value}'. Give each subject one {what}, and each person their own name."
            )
    return found


def reconciled(
    in_data: dict[str, str], in_table: dict[str, str], what: str, table: Path
) -> dict[str, str]:
    """The labels or groups of both, which must agree."""
    for subject, value in in_table.items():
        if in_data.get(subject, value).casefold() != value.casefold():
            raise UserError(
                f"{table}: subject '{subject}' has two {what}s, '{value}' here and "
                f"'{in_data[subject]}' in the data. Correct one."
            )
    return completed(in_table, in_data)


def completed(known: dict[str, str], further: dict[str, str]) -> dict[str, str]:
    """With the subjects that only `further` has, in the spelling of those that are known."""
    spelling = {value.casefold(): value for value in known.values()}
    return {who: spelling.get(value.casefold(), value) for who, value in further.items()} | known


def refuse_amounts(labels: list[str]) -> None:
    """A score or a count is no diagnosis, though a few numbered stages may be."""
    sizes = pd.Series(labels).value_counts()
    many = len(sizes) > 20 or (len(sizes) > 6 and sizes.min() < 5)
    if many and all(map(is_number, sizes.index)):
        raise UserError(
            f"The label is a number with {len(sizes)} values ({listed(sizes.index, 3)}), and so "
            "no class. To estimate it, give +experiment=table_severity and name it in data.target. "
            "Or set data.label to the column of the diagnosis."
        )


def covariate_values(cells: pd.Series, people: People) -> pd.Series:
    """For each row: a number or a date where most of the column's values are, and otherwise text.

    Among numbers, `89+` and `90 or older` are 89 and 90, and a text with no number is a gap.
    """
    if cells.dtype.kind in "iuf":
        return pd.Series(cells.to_numpy(dtype=np.float64, na_value=np.nan))
    codes = pd.factorize(cells, use_na_sentinel=False)[0]
    texts = as_text(cells.iloc[first_rows(codes)]).str.strip()
    with suppress(UserError):
        return pd.Series(_numbers(texts, people)[codes])
    filled = ~texts.str.lower().isin(GAPS).to_numpy()
    if spell_dates(texts[filled].array):
        with suppress(UserError):  # Dates that leave doubt stay text, and stop no run.
            dates = times_in(texts.where(texts.str.match(DATE), ""), None, people.date_order)
            return pd.Series(dates).dt.strftime("%Y-%m-%d").take(codes).reset_index(drop=True)
    texts = texts.str.replace(_YEARS, "", regex=True)
    plain = np.array([is_number(text) for text in texts])
    if plain[codes].sum() > filled[codes].sum() / 2:
        within = texts.str.extract(r"([0-9]+(?:[.,][0-9]+)?)", expand=False).fillna("")
        return pd.Series(_numbers(texts.where(plain, within), people)[codes])
    kinds = as_labels(cells)
    words = pd.Series(kinds.categories, dtype="str")
    return words.mask(words.isin(GAPS)).take(kinds.codes).reset_index(drop=True)


def _numbers(texts: pd.Series, people: People) -> np.ndarray:
    return number_columns(texts.to_frame(), people.decimal, strict=True)[texts.name]


def first_of_each(values: pd.Series, owners: pd.Categorical) -> pd.Series:
    firsts = values.groupby(owners.codes).first()
    return firsts.set_axis(owners.categories[firsts.index])
