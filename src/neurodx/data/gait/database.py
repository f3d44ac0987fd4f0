"""The files of PhysioNet's database: a `.ts` series for each subject, and the subject table."""

import warnings
from contextlib import suppress
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from neurodx.data.files.cells import read_table
from neurodx.data.files.names import find
from neurodx.data.files.numbers import number_block
from neurodx.data.files.tables import Table
from neurodx.data.gait.columns import COLUMNS
from neurodx.errors import UserError

SUBJECT_TABLE = "subject-description.txt"
SERIES, FORCES = ".ts", (".let", ".rit")
SUFFIXES = (SERIES, *FORCES)
DESCRIBED = ("age", "height", "weight", "sex", "speed", "severity")
_HEADER = pd.Index(COLUMNS, dtype=object)


def is_series(name: str) -> bool:
    return name.lower().endswith(SERIES)


def is_subject_table(name: str) -> bool:
    return PurePath(name.lower()).name == SUBJECT_TABLE


def series_table(path: Path) -> Table:
    rows = _series(path)
    return Table(pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), _HEADER, copy=False))


def _series(path: Path) -> np.ndarray:
    # The database's own form is read ten times as fast as a table in any form.
    with suppress(ValueError, OSError), warnings.catch_warnings(action="ignore"):
        rows = np.loadtxt(path, ndmin=2, comments=None)
        if rows.shape[1] == len(COLUMNS) and np.isfinite(rows).all():
            return rows
    cells = read_table(path).cells
    widths = cells.notna().to_numpy().sum(axis=1)
    if (odd := widths != len(COLUMNS)).any():
        raise UserError(
            f"{path}, row {cells.index[odd][0]}: a stride has {len(COLUMNS)} numbers, and this "
            f"row has {widths[odd][0]}. Correct or remove the row."
        )
    if all(names := [find(name, map(str, cells)) for name in COLUMNS]):
        cells = cells[names]
    return number_block(cells, str(path))


def subject_cells(path: Path, subject: str) -> pd.DataFrame:
    """The line that one person's severity breaks onto is passed over."""
    lines = path.read_text("utf-8", errors="replace").splitlines()
    rows = {number: line.split("\t") for number, line in enumerate(lines[1:], start=2)}
    cells = {
        number: {subject: row[0]} | dict(map(_described, DESCRIBED, row[2:]))
        for number, row in rows.items()
        if len(row) >= 6 and row[0].strip()
    }
    return pd.DataFrame(list(cells.values()), list(cells), [subject, *DESCRIBED])


def _described(name: str, text: str) -> tuple[str, str | float]:
    """Whatever is no number is a gap, as `MISSING` is."""
    if name == "sex":
        return name, text
    return name, pd.to_numeric(text, errors="coerce")
