"""What a file holds: its cells, and what it states about them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from neurodx.data.files.names import key


@dataclass(frozen=True, eq=False)
class Table:
    cells: pd.DataFrame  # indexed by the number of the row in its file
    rate: float | None = None  # Hz
    units: Mapping[str, str] = field(default_factory=dict)  # by column
    unmeasured: Mapping[str, str] = field(default_factory=dict)  # what each such column is instead
    clock: str | None = None  # the column that its format names as such
    notes: tuple[str, ...] = ()  # sentences on how it was read
    whole_rows: int | None = None  # of the file, where the cells are an excerpt
    alias: Path | None = None  # the path that tells whose it is, where its own does not

    def with_cells(self, cells: pd.DataFrame) -> Self:
        return replace(self, cells=cells)

    def with_notes(self, notes: Iterable[str]) -> Self:
        return replace(self, notes=(*self.notes, *notes))


def notes_of(tables: Iterable[Table]) -> list[str]:
    return list(dict.fromkeys(note for table in tables for note in table.notes))


def unmeasured_in(tables: Iterable[Table]) -> dict[str, str]:
    """By the key of each column that some file shows to be no measurement: what it is."""
    return {key(name): what for table in tables for name, what in table.unmeasured.items()}


def located(files: Mapping[Path, pd.DataFrame]) -> pd.DataFrame:
    """The cells one below the other, indexed by file and row, with columns matched by name."""
    spelling: dict[str, str] = {}
    parts = []
    for cells in files.values():
        names = cells.columns.tolist()
        usual = [spelling.setdefault(key(str(name)), name) for name in names]
        parts.append(cells if usual == names else cells.set_axis(usual, axis=1))
    rows = np.concatenate([part.index for part in parts])
    positions = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    levels = [list(map(str, files)), pd.RangeIndex(rows.max() + 1)]
    index = pd.MultiIndex(levels, [positions, rows], verify_integrity=False)
    return pd.concat(parts, ignore_index=True).set_axis(index)
