"""The database's own files: a `.ts` series per subject, and the subject table."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.archives import unpacked
from neurodx.data.files.cells import read_cells
from neurodx.data.files.codes import without_marks
from neurodx.data.files.names import find
from neurodx.data.files.numbers import number_block
from neurodx.data.gait.columns import COLUMNS
from neurodx.data.people.naming import (
    Whose,
    one_each,
    recordings_and_groups,
    refuse_namesakes,
    whose_files,
)
from neurodx.data.people.tables import Layout
from neurodx.data.people.takes import refuse_takes_in
from neurodx.errors import UserError
from neurodx.text.wording import listed

SUBJECT_TABLE = "subject-description.txt"
COVARIATES = ("age", "sex", "height", "weight")


def is_wanted(name: str) -> bool:
    return name.lower().endswith(".ts") or PurePath(name.lower()).name == SUBJECT_TABLE


def read_files(source: Path, layout: Layout, training: bool) -> Cohort | None:
    """The series in a folder, an archive or one file, as they are; None if there are none."""
    series: dict[Path, np.ndarray] = {}
    firsts: dict[str, Path] = {}  # an archive often lies beside its unpacked files
    described, others = pd.DataFrame(), []
    with unpacked(source) as files:
        for path in files:
            if path.name.lower() == SUBJECT_TABLE:
                described = subject_table(path.read_text("utf-8", errors="replace"))
            elif is_wanted(path.name):
                rows, first = _series(path), firsts.setdefault(path.stem, path)
                if first != path and np.array_equal(series[first], rows, equal_nan=True):
                    continue
                if first != path and not layout.pattern:
                    raise UserError(f"{path}: a second series of {path.stem}. Keep one of them.")
                series[path] = rows
            else:
                others.append(path.name)
        if not series:
            return None
        _refuse_columns(layout, source)
        people = whose_files(
            series, source, lambda path: Whose(path.stem), layout.pattern, training
        )
        refuse_namesakes(people)
        cohort = _cohort(series, people, layout.missing)
    if training and not layout.distinct:
        refuse_takes_in(cohort, source)
    wanted = {name: column for name in layout.covariates if (column := find(name, described))}
    notes = [f"Not read, beside the .ts series: {listed(others)}."] if others else []
    if training and len(unread := described.columns.difference(list(wanted.values()))):
        notes.append(f"Left out of {SUBJECT_TABLE} (data.covariates keeps one): {listed(unread)}.")
    covariates = pd.DataFrame({name: described[column] for name, column in wanted.items()})
    return replace(cohort, covariates=covariates, notes=tuple(notes))


def _refuse_columns(layout: Layout, source: Path) -> None:
    for setting in ("recording", "group", "labels"):
        if getattr(layout, setting):
            raise UserError(
                f"{source}: data.{setting} is for tables. For .ts series, use data.pattern."
            )


def _cohort(
    series: dict[Path, np.ndarray], people: dict[Path, Whose], missing: Sequence[str]
) -> Cohort:
    counts = [len(rows) for rows in series.values()]
    values = without_marks(
        pd.DataFrame(np.concatenate(list(series.values())), columns=COLUMNS), missing
    )
    labels = one_each(
        (
            (path, each.subject, class_named(each.label) or label_of(each.subject))
            for path, each in people.items()
        ),
        "label",
    )
    subjects = [each.subject for each in people.values()]
    return Cohort.from_rows(
        values.to_numpy(),
        np.repeat(subjects, counts),
        labels,
        COLUMNS,
        **recordings_and_groups(people, counts),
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


def subject_table(text: str) -> pd.DataFrame:
    """The line that one person's severity breaks onto is passed over."""
    rows = [line.split("\t") for line in text.splitlines()[1:]]
    names = ["age", "height", "weight", "sex", "speed", "severity"]
    cells = {
        row[0].strip(): dict(zip(names, row[2:], strict=False)) for row in rows if len(row) >= 6
    }
    table = pd.DataFrame.from_dict(cells, "index", columns=names)
    numbers = table.drop(columns="sex").apply(pd.to_numeric, errors="coerce")
    return numbers.assign(sex=table["sex"].where(table["sex"] != "MISSING"))


def label_of(subject: str) -> str:
    """The class in one of the database's names, such as hunt20; "" for any other name."""
    named = re.fullmatch(r"([a-z]+)[ _-]?[0-9]+", subject.lower())
    return class_named(named[1]) if named else ""


def class_named(word: str) -> str:
    names = {"control": "control", "als": "als", "hunt": "hd", "hd": "hd", "park": "pd", "pd": "pd"}
    return names.get(word.lower(), "")
