"""The database's own files: a `.ts` series per subject, and the subject table."""

import re
import warnings
from contextlib import suppress
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.archives import unpacked
from neurodx.data.files.cells import SUFFIXES, read_cells
from neurodx.data.files.names import find
from neurodx.data.files.numbers import number_block
from neurodx.data.gait.columns import COLUMNS
from neurodx.errors import UserError, listed

SUBJECT_TABLE = "subject-description.txt"
COVARIATES = ("age", "sex", "height", "weight")


def is_wanted(name: str) -> bool:
    return name.lower().endswith(".ts") or PurePath(name.lower()).name == SUBJECT_TABLE


def read_files(source: Path) -> Cohort | None:
    """The series in a folder, an archive or one file, as they are; None if there are none."""
    series: dict[str, np.ndarray] = {}
    covariates = pd.DataFrame()
    others = []
    with unpacked(source) as files:
        for path in files:
            if path.name.lower() == SUBJECT_TABLE:
                covariates = _covariates(path.read_text("utf-8", errors="replace"))
            elif is_wanted(path.name):
                rows = _series(path)
                if not np.array_equal(series.setdefault(path.stem, rows), rows, equal_nan=True):
                    raise UserError(f"{path}: a second series of {path.stem}. Keep one of them.")
            elif path.suffix.lower() in SUFFIXES:
                others.append(path.name)
    if not series:
        return None
    return Cohort.from_rows(
        np.concatenate(list(series.values())),
        np.repeat(list(series), [len(rows) for rows in series.values()]),
        {subject: label_of(subject) for subject in series},
        COLUMNS,
        covariates=covariates,
        notes=(f"Not read, beside the .ts series: {listed(others)}.",) if others else (),
    )


def _series(path: Path) -> np.ndarray:
    # The database's own form is read ten times as fast as a table in any form.
    with suppress(ValueError, OSError), warnings.catch_warnings(action="ignore"):
        rows = np.loadtxt(path, ndmin=2, comments=None)
        if rows.shape[1] == len(COLUMNS) and np.isfinite(rows).all():
            return rows
    cells = read_cells(path)
    widths = cells.notna().to_numpy().sum(axis=1)
    if (odd := widths != len(COLUMNS)).any():
        raise UserError(
            f"{path}, row {cells.index[odd][0]}: a stride has {len(COLUMNS)} numbers, and this "
            f"row has {widths[odd][0]}. Correct or remove the row."
        )
    if all(names := [find(name, map(str, cells)) for name in COLUMNS]):
        cells = cells[names]
    return number_block(cells, str(path))


def _covariates(text: str) -> pd.DataFrame:
    """Severity is left out, since it gives the label away. So is the line that it breaks onto."""
    rows = [line.split("\t") for line in text.splitlines()[1:]]
    cells = {row[0].strip(): row[2:6] for row in rows if len(row) >= 6}
    table = pd.DataFrame.from_dict(cells, "index", columns=["age", "height", "weight", "sex"])
    numbers = table.drop(columns="sex").apply(pd.to_numeric, errors="coerce")
    return numbers.assign(sex=table["sex"].where(table["sex"] != "MISSING"))[list(COVARIATES)]


def label_of(subject: str) -> str:
    """The class in one of the database's names, such as hunt20; "" for any other name."""
    named = re.fullmatch(r"([a-z]+)[ _-]?[0-9]+", subject.lower())
    return class_named(named[1]) if named else ""


def class_named(word: str) -> str:
    names = {"control": "control", "als": "als", "hunt": "hd", "hd": "hd", "park": "pd", "pd": "pd"}
    return names.get(word.lower(), "")
