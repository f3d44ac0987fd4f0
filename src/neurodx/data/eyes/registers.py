"""A file of the SCA2 set as a table of saccades, which it has in its rows or in its columns.

The layout is not published, so the ordinary ones are all read.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.eyes.windows import FEATURES, SAMPLES
from neurodx.data.files.cells import frame_cells, read_table
from neurodx.data.files.columns import numbered
from neurodx.data.files.header import has_header
from neurodx.data.files.names import GAPS, as_labels, cell_text, find
from neurodx.data.files.numbers import is_number, number_block
from neurodx.data.people.guards import refuse_several_people
from neurodx.data.people.naming import Naming
from neurodx.data.people.settings import People
from neurodx.errors import UserError

REMEDY = (
    "Make one table with a row per saccade and the columns subject, label, t0 … t191, "
    "and train it with +experiment=table_mcde."
)
_REGISTER_COLUMNS = ("subject", "register", "patient", "subject_id", "register_id", "patient_id")
_LABEL_COLUMNS = ("label", "class", "diagnosis", "group", "status")
_HEADER = pd.Index(FEATURES, dtype=object)


class Saccades(NamedTuple):
    cells: pd.DataFrame  # the samples, and the columns that say whose they are
    unread: tuple[str, ...] = ()  # other columns


def cells_of(path: Path, people: People) -> pd.DataFrame:
    if path.suffix.lower() != ".npy":
        expected = (*_REGISTER_COLUMNS, *_LABEL_COLUMNS, *people.people_columns)
        return read_table(path, expected).cells
    try:
        array = np.atleast_2d(np.load(path, allow_pickle=False).squeeze())
        cells = frame_cells(pd.DataFrame(array, dtype=np.float64), path)
    except (OSError, ValueError, EOFError) as error:
        raise UserError(f"{path}: not a two-dimensional array of numbers. {REMEDY}") from error
    return cells.set_axis(range(cells.shape[1]), axis=1)


def saccades_in(cells: pd.DataFrame, place: str, people: People) -> Saccades:
    top = cells.head(20).to_numpy(dtype=object).T
    first = {name: list(map(cell_text, column)) for name, column in zip(cells, top, strict=True)}
    text = {name: column for name, column in first.items() if _is_text(column)}
    about = _people_columns(cells, text, people)
    names = [name for name in cells if name not in {*text, *about.values()}]
    if has_header(cells) and len(series := numbered(names)) >= SAMPLES:
        names = series
    values = number_block(cells[names], place)
    if (samples := _without_counts(values)).shape[1] == SAMPLES:
        if people.subject not in about and has_header(cells):
            refuse_several_people(cells, place, people.subject)
        if (kept := ~_are_axes(samples)).any():
            read = {*names, *about.values()}
            unread = [str(name) for name in cells if name not in read]
            if counts := values.shape[1] - SAMPLES:
                unread.append(f"{counts} of whole numbers")
            told = {ours: cells[theirs] for ours, theirs in about.items()}
            if people.label in told and _are_unexplained_codes(told[people.label], people):
                del told[people.label]
            table = pd.DataFrame(samples, cells.index, _HEADER).assign(**told)
            return Saccades(table[kept], tuple(unread))
    elif len(values) == SAMPLES and names and not about:
        saccades = values.T[~_are_axes(values.T)]
        if len(saccades):
            return Saccades(pd.DataFrame(saccades, [cells.index[0]] * len(saccades), _HEADER))
    raise UserError(
        f"{place}: {len(cells):,} rows of {len(names):,} numbers, and a saccade has {SAMPLES} "
        f"samples, as a row or as a column. {REMEDY}"
    )


def _people_columns(
    cells: pd.DataFrame, text: dict[str, list[str]], people: People
) -> dict[str, str]:
    """By the settings' names. The register and the class are also known by others, or by values."""
    naming, headers = Naming(people.naming), list(cells) if has_header(cells) else []
    named = [*people.people_columns, *people.where_columns]
    found = {name: column for name in named if (column := find(name, headers))}
    free = [name for name in headers if name not in found.values()]
    for setting, default, others, reads in (
        (people.subject, People.subject, _REGISTER_COLUMNS, naming.code_in),
        (people.label, People.label, _LABEL_COLUMNS, naming.class_named),
    ):
        if setting and setting == default and setting not in found:
            options = [column for name in others if (column := find(name, free))]
            options += [name for name, first in text.items() if all(map(reads, first))]
            if options:
                found[setting] = options[0]
    return found


def _are_unexplained_codes(labels: pd.Series, people: People) -> bool:
    """Nothing says which class 0, 1 or 2 is, unless the user has chosen this column."""
    is_chosen = people.label != People.label or people.classes
    return not is_chosen and all(word.isdigit() for word in as_labels(labels).categories if word)


def _are_axes(rows: np.ndarray) -> np.ndarray:
    """Times or sample numbers: from any start, they rise along a line but for rounding."""
    line = np.linspace(rows[:, 0], rows[:, -1], SAMPLES, axis=1)
    return np.abs(rows - line).max(axis=1) < (line[:, 1] - line[:, 0]) / 2


def _is_text(column: list[str]) -> bool:
    filled = [cell for cell in column if cell.strip().lower() not in GAPS]
    return bool(filled) and not any(map(is_number, filled))


def _without_counts(values: np.ndarray) -> np.ndarray:
    """Whole numbers beside the samples, which lie within ±0.5, count rows or code a class."""
    if values.shape[1] <= SAMPLES:
        return values
    whole = (values == np.round(values)).all(axis=0)
    before, after = np.argmin(whole), np.argmin(whole[::-1])
    counts = whole & (values != 0).any(axis=0)
    for start, stop in ((before, len(whole) - after), (np.argmin(counts), len(whole))):
        if stop - start == SAMPLES:
            return values[:, start:stop]
    return values
