"""One file's cells to saccades: a row each, or a column each."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.files.cells import frame_cells, read_cells
from neurodx.data.files.columns import numbered
from neurodx.data.files.grid import has_header
from neurodx.data.files.names import GAPS, as_labels, as_names, cell_text, find
from neurodx.data.files.numbers import is_number, number_block
from neurodx.data.people.strangers import refuse_several_people
from neurodx.data.registers.naming import class_named, register_in
from neurodx.data.windows import SAMPLES
from neurodx.errors import UserError

REMEDY = (
    "Make one table with a row per saccade and the columns subject, label, t0 … t191, "
    "and train it with +experiment=table_mcde."
)
_REGISTER_COLUMNS = ("subject", "register", "patient", "subject_id", "register_id", "patient_id")
_LABEL_COLUMNS = ("label", "class", "diagnosis", "group", "status")


@dataclass(frozen=True)
class Saccades:
    values: np.ndarray  # saccade × sample
    rows: np.ndarray  # where each saccade stands in its file
    registers: np.ndarray | None = None  # per saccade, where the file has such a column
    labels: np.ndarray | None = None
    unread: tuple[str, ...] = ()  # columns beside the samples


def cells_of(path: Path) -> pd.DataFrame:
    if path.suffix.lower() != ".npy":
        return read_cells(path, (*_REGISTER_COLUMNS, *_LABEL_COLUMNS))
    try:
        array = np.atleast_2d(np.load(path, allow_pickle=False).squeeze())
        cells = frame_cells(pd.DataFrame(array, dtype=np.float64), path)
    except (OSError, ValueError, EOFError) as error:
        raise UserError(f"{path}: not a two-dimensional array of numbers. {REMEDY}") from error
    return cells.set_axis(range(cells.shape[1]), axis=1)


def saccades_in(cells: pd.DataFrame, place: str) -> Saccades:
    top = cells.head(20).to_numpy(dtype=object).T
    first = {name: list(map(cell_text, column)) for name, column in zip(cells, top, strict=True)}
    text = [name for name, column in first.items() if _is_text(column)]
    register, label = (
        next((name for name in text if all(map(reads, first[name]))), None)
        for reads in (register_in, class_named)
    )
    if has_header(cells):
        register = _named(_REGISTER_COLUMNS, cells) or register
        label = _named(_LABEL_COLUMNS, cells) or label
    names = [name for name in cells if name not in {*text, register, label}]
    if has_header(cells) and len(series := numbered(names)) >= SAMPLES:
        names = series
    values = number_block(cells[names], place)
    if (samples := _without_counts(values)).shape[1] == SAMPLES:
        if register is None and has_header(cells):
            refuse_several_people(cells, place, "subject")
        kept = ~_are_axes(samples)
        registers = None if register is None else np.asarray(as_names(cells[register]))[kept]
        labels = None if label is None else np.asarray(as_labels(cells[label]))[kept]
        if kept.any():
            read = {*names, register, label}
            unread = [str(name) for name in cells if name not in read]
            if counts := values.shape[1] - SAMPLES:
                unread.append(f"{counts} of whole numbers")
            rows = cells.index.to_numpy()[kept]
            return Saccades(samples[kept], rows, registers, labels, tuple(unread))
    elif len(values) == SAMPLES and names and register is None and label is None:
        saccades = values.T[~_are_axes(values.T)]
        if len(saccades):
            return Saccades(saccades, np.full(len(saccades), cells.index[0]))
    raise UserError(
        f"{place}: {len(cells):,} rows of {len(names):,} numbers, and a saccade has {SAMPLES} "
        f"samples, as a row or as a column. {REMEDY}"
    )


def _are_axes(rows: np.ndarray) -> np.ndarray:
    """Times or sample numbers: from any start, they rise along a line but for rounding."""
    line = np.linspace(rows[:, 0], rows[:, -1], SAMPLES, axis=1)
    return np.abs(rows - line).max(axis=1) < (line[:, 1] - line[:, 0]) / 2


def _is_text(column: list[str]) -> bool:
    filled = [cell for cell in column if cell.strip().lower() not in GAPS]
    return bool(filled) and not any(map(is_number, filled))


def _named(names: tuple[str, ...], cells: pd.DataFrame) -> str | None:
    return next(filter(None, (find(name, cells) for name in names)), None)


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
