"""Whom and what to use: the rows that `data.where` and `data.classes` keep, and why others go.

What is left is read as if the files held nothing else. New people are never left out. Only the
conditions that chose among a training subject's own rows hold for them, and one who has no such
row gets no answer.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from neurodx.data.cohort import NOT_LISTED, subdivided
from neurodx.data.files.codes import without_marks
from neurodx.data.files.names import as_labels, as_names, find, no_such_column
from neurodx.data.people.criteria import Condition
from neurodx.data.people.labels import labels_of, words_for_classes
from neurodx.data.people.recordings import are_listed
from neurodx.data.people.settings import PARTS, People, Purpose
from neurodx.data.people.source import Rows
from neurodx.data.people.subjects import LabelsTable, column_in
from neurodx.errors import UserError
from neurodx.text.wording import counted, joined, listed, suggest

# No new person is chosen by these. The first two are the answer, and their dates are still to come.
_NOT_FOR_NEW_PEOPLE = ("label", "target", "when")


@dataclass
class Choice:
    """The fields of a cohort that have these names."""

    left_out: dict[str, str] = field(default_factory=dict)
    withheld: dict[str, str] = field(default_factory=dict)
    where: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def leave_out(self, subjects: Iterable[str], reason: str) -> None:
        """The first reason counts."""
        if names := [name for name in subjects if name not in self.left_out]:
            self.left_out |= dict.fromkeys(names, reason)
            who = f"{counted(len(names), 'subject')} ({listed(names, 4)})"
            self.notes.append(f"Left out {who}: {reason}.")


def chosen(rows: Rows, people: People, purpose: Purpose) -> tuple[Rows, Choice]:
    choice = Choice()
    if purpose is Purpose.TRAINING:
        choice.notes += _unknown_classes(rows, people)
    if people.where:
        rows = _where(_completed(rows, people), people, purpose, choice)
    if purpose is Purpose.PREDICTION:
        return rows, choice
    if table := rows.source.labels:
        lacking, notes = table.lacking(rows.owners.categories)
        choice.notes += notes
        if any(_only_in(table, part, rows, people) for part in ("group", "modality")):
            choice.leave_out(lacking, NOT_LISTED)
    if not people.chosen_classes.keeps_others:
        labels = labels_of(rows, people, purpose)
        for label in sorted({"", *labels.values()}):
            if not people.keeps(label):
                members = (name for name in rows.owners.categories if labels.get(name, "") == label)
                reason = f"class {label}" if label else "no label"
                choice.leave_out(members, f"{reason}, which data.classes does not keep")
    if not choice.left_out:
        return rows, choice
    return _taken(rows, ~rows.owners.isin(list(choice.left_out)), "data.classes"), choice


def chosen_samples(about: pd.DataFrame, people: People) -> np.ndarray:
    """Of one recording, before it is cut. Whether it is kept at all is for `chosen` to say."""
    kept = np.ones(len(about), dtype=bool)
    for condition in people.conditions:
        cells = _cells(about, condition.column, people)
        if cells is not None and _are_filled(cells).sum() > 1:
            kept &= condition.fits(cells, people.decimal, people.date_order)
    return kept if kept.any() else np.ones_like(kept)


def _where(rows: Rows, people: People, purpose: Purpose, choice: Choice) -> Rows:
    source, owners = rows.source, rows.owners
    tables = {table: np.ones(len(table.cells), dtype=bool) for table in source.subject_tables}
    kept = np.ones(len(owners), dtype=bool)
    for condition in people.conditions:
        fits, known = _tested(condition, rows, tables, people, purpose)
        if purpose is Purpose.PREDICTION:
            is_told = _in_any_row(known, owners)
            fits |= ~is_told
            choice.notes += _untold(condition, owners[~is_told].unique())
        elif _chooses_rows(condition, fits, owners, people):
            choice.where[condition.column] = condition.setting
        kept &= fits
        gone = owners[~_in_any_row(kept, owners)].unique()
        if purpose is Purpose.PREDICTION:
            why = f"The model learned only where {_all(people)}, and nothing here is of that kind."
            choice.withheld |= dict.fromkeys(gone, why)
        else:
            choice.leave_out(gone, f"data.where asks that {condition}")
    kept |= owners.isin(list(choice.withheld))
    if not kept.all():
        choice.notes.insert(0, f"Kept where {_all(people)}: {_share(rows, kept)}.")
    # A person's other rows in a table go, but never all: their label may stand in any.
    less = {t: t.take(fits | ~_in_any_row(fits, t.owners)) for t, fits in tables.items()}
    labels, described = (table and less[table] for table in (source.labels, source.described))
    rows = replace(rows, source=replace(source, labels=labels, described=described))
    return _taken(rows, kept, "data.where")


def _tested(
    condition: Condition,
    rows: Rows,
    tables: dict[LabelsTable, np.ndarray],
    people: People,
    purpose: Purpose,
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, whether it fits, and whether anything says. It narrows the `tables` too."""
    fits, known = np.zeros((2, len(rows.cells)), dtype=bool)
    words: list[str] = []
    found = list(_columns(condition.column, rows, people, purpose))
    for table, cells in found:
        own, filled = condition.fits(cells, people.decimal, people.date_order), _are_filled(cells)
        words += list(as_labels(cells).categories)
        if table:
            tables[table] &= own
            own, filled = are_listed(rows, table, [tables[table], filled], people)
        fits = np.where(known, fits, own)
        known |= filled
    if not found and purpose is not Purpose.PREDICTION:
        names = [*rows.cells, *rows.source.other_columns, *rows.in_names]
        names += [name for table in tables for name in table.cells]
        remedy = ", or add data.where=null" if purpose is Purpose.VALIDATION else ""
        raise UserError(no_such_column(condition.column, names, "where", rows.source.root, remedy))
    if purpose is Purpose.TRAINING:
        condition.refuse_slips(words, rows.source.root)
    return fits, known


def _columns(
    name: str, rows: Rows, people: People, purpose: Purpose
) -> Iterator[tuple[LabelsTable | None, pd.Series]]:
    """All that goes by this name: in the data, in names and paths, and in a table of subjects."""
    part = _part_called(name, people)
    found: list[tuple[LabelsTable | None, pd.Series | None]] = []
    if part == "subject" or (find(name, [people.subject]) and not find(name, rows.cells)):
        yield None, pd.Series(rows.owners, rows.cells.index, name=name)
        return
    if (cells := _cells(rows.cells, name, people)) is not None:
        found.append((None, _spread(cells, rows, people)))
    if part in rows.in_names:
        found.append((None, rows.in_names[part].rename(name)))
    found += [(table, _cells(table.cells, name, people)) for table in rows.source.subject_tables]
    if part == "label" and all(cells is None for _, cells in found):
        labels = pd.Series(np.asarray(rows.owners), rows.cells.index, name=name)
        found.append((None, labels.map(labels_of(rows, people, purpose))))
    yield from ((table, cells) for table, cells in found if cells is not None)


def _part_called(name: str, people: People) -> str | None:
    """`modality` stands for the column that `data.modality` names, and the other way round."""
    return find(name, PARTS) or next(
        (part for part in PARTS[1:] if find(name, [getattr(people, part) or part])), None
    )


def _cells(table: pd.DataFrame, name: str, people: People) -> pd.Series | None:
    cells = column_in(table, name)
    if cells is None and (part := find(name, PARTS)):
        cells = column_in(table, getattr(people, part))
    return None if cells is None else without_marks(cells.to_frame(), people.missing)[cells.name]


def _are_filled(cells: pd.Series) -> np.ndarray:
    return np.asarray(as_labels(cells) != "")


def _spread(cells: pd.Series, rows: Rows, people: People) -> pd.Series:
    """What is said of a person or a recording need not be repeated on every row.

    A column with a single value marks rows instead.
    """
    words = as_labels(cells)
    if "" not in words.categories or len(words.categories) <= 2:
        return cells
    visits = column_in(rows.cells, people.recording)
    recordings = rows.positions
    if visits is not None:
        recordings = subdivided(recordings, as_names(visits).codes)
    return _within(_within(cells, recordings), np.asarray(rows.owners.codes))


def _within(cells: pd.Series, units: np.ndarray) -> pd.Series:
    """Without gaps in a unit that has a value, if no unit has two."""
    filled = _are_filled(cells)
    if filled.all():
        return cells
    by_unit = cells.where(filled).groupby(units)
    return by_unit.transform("first") if by_unit.nunique().max() <= 1 else cells


def _completed(rows: Rows, people: People) -> Rows:
    """A person's label or age may stand only in a row that is to be left out."""
    wanted = [*filter(None, [people.label, people.group]), *people.known_columns]
    names = [name for name in rows.cells if find(name, wanted)]
    whole = {name: _within(rows.cells[name], np.asarray(rows.owners.codes)) for name in names}
    return replace(rows, cells=rows.cells.assign(**whole))


def _in_any_row(marked: np.ndarray, owners: pd.Categorical) -> np.ndarray:
    """For each row, whether one of its subject's rows is marked."""
    return np.bincount(owners.codes, marked)[owners.codes] > 0


def _chooses_rows(
    condition: Condition, fits: np.ndarray, owners: pd.Categorical, people: People
) -> bool:
    """And not people, as a site or an age does."""
    part = _part_called(condition.column, people)
    parts_someone = (_in_any_row(fits, owners) & ~fits).any()
    return part == "modality" or (part not in _NOT_FOR_NEW_PEOPLE and bool(parts_someone))


def _all(people: People) -> str:
    return joined([str(condition) for condition in people.conditions])


def _untold(condition: Condition, subjects: Iterable[str]) -> Iterator[str]:
    if names := listed(subjects):
        yield (
            f"The model learned only where {condition}. Nothing tells the {condition.column} of "
            f"{names}, so all is taken to be of that kind."
        )


def _share(rows: Rows, kept: np.ndarray) -> str:
    files = rows.cells.index.codes[0]
    parts = []
    if rows.source.are_segments:
        parts.append(f"{kept.sum():,} of {counted(len(kept), 'row')}")
    if len(rows.source.tables) > 1 or not parts:
        parts.append(f"{len(set(files[kept])):,} of {counted(len(rows.source.tables), 'file')}")
    return ", in ".join(parts)


def _taken(rows: Rows, kept: np.ndarray, setting: str) -> Rows:
    if not kept.any():
        raise UserError(f"{rows.source.root}: nobody is left. Keep more with {setting}.")
    return rows if kept.all() else rows.take(kept)


def _only_in(table: LabelsTable, part: str, rows: Rows, people: People) -> bool:
    name = getattr(people, part)
    in_data = part in rows.in_names or column_in(rows.cells, name) is not None
    return not in_data and column_in(table.cells, name) is not None


def _unknown_classes(rows: Rows, people: People) -> Iterator[str]:
    """A mistyped class would be left out. A label that is not there to be renamed does no harm."""
    classes = people.chosen_classes
    if not classes.names:
        return
    words = words_for_classes(rows, people)
    there = {people.published(word).casefold() for word in words}
    unknown = [name for name in classes.names if people.published(name).casefold() not in there]
    if unknown and classes.only_renames:
        yield f"data.classes renames {listed(unknown)}, which nobody has."
    elif unknown:
        hint = suggest(unknown[0], set(map(people.published, words)))
        raise UserError(
            f"{rows.source.root}: data.classes names '{unknown[0]}', which nobody has. "
            + (hint if words else "Set data.label to the column of the diagnosis.")
        )
