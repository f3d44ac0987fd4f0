"""From files to registers: whose saccades each one holds."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.files.cells import IN_MEMORY
from neurodx.data.files.formats import PLAIN_TABLES
from neurodx.data.people.naming import (
    Whose,
    whose_files,
    whose_name,
)
from neurodx.data.registers.layout import Saccades, cells_of, saccades_in
from neurodx.data.registers.naming import (
    class_named,
    classes_in,
    person_of,
    register_of,
)
from neurodx.data.windows import SAMPLES
from neurodx.errors import UserError


@dataclass(frozen=True)
class Register:
    name: str
    values: np.ndarray
    stated: set[str]  # what its label column and its folder say
    place: str
    recording: str = ""
    group: str = ""


def saccades_of(path: Path, alone: bool, training: bool) -> Saccades | None:
    """A file that cannot be read may be passed over, unless it may be someone's register."""
    if not alone and path.suffix.lower() not in (*PLAIN_TABLES, ".npy", ""):
        return None
    cells = pd.DataFrame()
    try:
        cells = cells_of(path)
        return saccades_in(cells, str(path))
    except UserError:
        whose = _by_path(path, training)
        if alone or whose.label or classes_in(whose.subject) or max(cells.shape) >= SAMPLES:
            raise
        return None


def _by_path(path: Path, training: bool) -> Whose:
    name = "subject" if path == Path(IN_MEMORY) else person_of(path, training)
    return Whose(name, class_named(register_of(path)[1].name))


def registers_in(
    tables: dict[Path, Saccades], source: Path, pattern: str | None, training: bool
) -> list[Register]:
    """A file is one register, or one for each name in its column of registers."""
    nameless = [path for path, saccades in tables.items() if saccades.registers is None]
    files = whose_files(nameless, source, partial(_by_path, training=training), pattern, training)
    found = []
    for path, saccades in tables.items():
        if saccades.registers is None:
            found.append(_register(saccades, slice(None), files[path], str(path)))
            continue
        for name, rows in pd.Series(saccades.rows).groupby(saccades.registers).indices.items():
            place = f"{path}, row {saccades.rows[rows[0]]}"
            if not name:
                raise UserError(f"{place}: the register is empty. Give every row its register.")
            whose = whose_name(name, path, source, pattern, training) if pattern else Whose(name)
            whose = whose._replace(label=whose.label or _by_path(path, training).label)
            found.append(_register(saccades, rows, whose, place))
    return found


def _register(saccades: Saccades, rows: np.ndarray | slice, whose: Whose, place: str) -> Register:
    given = () if saccades.labels is None else set(saccades.labels[rows])
    stated = {class_named(each) or each for each in (whose.label, *given)} - {""}
    values = saccades.values[rows]
    return Register(whose.subject, values, stated, place, whose.recording, whose.group)
