"""Recordings too long to be held together. The cohort keeps an excerpt of each, and its files."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.cohort import LongRecording
from neurodx.data.files.clock import in_numbers
from neurodx.data.files.codes import without_marks
from neurodx.data.files.folders import Files, headers_in
from neurodx.data.files.formats import refuse_cells, refuse_oversize
from neurodx.data.files.names import find
from neurodx.data.files.numbers import number_columns
from neurodx.data.files.tables import Table, located
from neurodx.data.people.manifest import Manifest
from neurodx.data.table.features import made_of
from neurodx.data.table.sampling import Sampling
from neurodx.data.table.settings import TableSettings
from neurodx.errors import UserError

# In values.
LONG_FILE = 4_000_000
LONG_TOGETHER = 25_000_000
EXCERPT = 2**17
STRETCHES = 8


@dataclass(frozen=True)
class ExcerptedFiles(Files):
    parting: Sequence[str] = ()  # the columns that part one recording from the next

    def tables(
        self, paths: Sequence[Path], source: Path, expected: tuple[str, ...], worded: Sequence[str]
    ) -> dict[Path, Table]:
        tables: dict[Path, Table] = {}
        waiting: list[Path] = []
        values = held = held_bytes = 0
        for path in paths:
            tables[path] = self.table(path, expected, worded)
            size = tables[path].cells.size
            values += size
            if size > 2 * EXCERPT and is_one_recording(tables[path].cells, self.parting):
                held += EXCERPT
                if size > LONG_FILE:
                    tables[path] = _excerpt(tables[path])
                else:
                    waiting.append(path)
            else:
                held += size
                held_bytes += path.stat().st_size
                refuse_oversize(held_bytes, source)
            refuse_cells(held, source)
            while waiting and values > LONG_TOGETHER:
                last = waiting.pop()
                tables[last] = _excerpt(tables[last])
        return self._alike(tables, expected, worded)


def is_one_recording(cells: pd.DataFrame, parting: Sequence[str]) -> bool:
    columns = [cells[name] for name in cells if find(name, parting)]
    ends = [each.iloc[[0, -1]] for each in columns]  # which mostly tell at a glance
    return all(each.nunique() < 2 for each in ends) and all(each.nunique() == 1 for each in columns)


def _excerpt(table: Table) -> Table:
    """Stretches from its start to its end, each of rows that follow one another."""
    cells = table.cells
    length = max(EXCERPT // cells.shape[1] // STRETCHES, 1)
    starts = np.linspace(0, len(cells) - length, STRETCHES).astype(int)
    excerpt = cells.take((starts[:, None] + np.arange(length)).ravel())
    return replace(table, cells=excerpt, whole_rows=len(cells))


@dataclass(frozen=True)
class Rereading:
    """How one recording's files become its rows."""

    settings: TableSettings
    features: tuple[str, ...]
    own: Sampling
    wanted: Sampling
    paths: tuple[Path, ...] = ()
    clock: str | None = None

    def __call__(self) -> np.ndarray:
        return np.concatenate([self._rows(path) for path in self.paths])

    def _rows(self, path: Path) -> np.ndarray:
        files = Files(headers_in(self.settings.columns), self.settings.skip)
        cells = files.table(path, self.features, self.settings.worded_columns).cells
        cells = without_marks(located({path: cells}), self.settings.missing)
        columns, _ = made_of(cells, self.features, self.settings, str(path), {})
        own = self.own
        if clock := self.clock and find(self.clock, cells):
            numbers = number_columns(in_numbers(cells[[clock]], clock), self.settings.decimal)
            own = own.paused(numbers.get(clock, np.empty(0)), self.settings.rate, path)
        return own.converted(list(columns.values()), self.features, self.wanted)


def long_recording(
    names: list[Path], manifest: Manifest, reading: Rereading
) -> LongRecording | None:
    tables = [manifest.tables[name] for name in names]
    if not any(table.whole_rows for table in tables):
        return None
    digest = hashlib.sha256()
    for name, table in zip(names, tables, strict=True):
        if not is_one_recording(table.cells, reading.settings.parting_columns):
            raise UserError(f"{name}: holds a part of a long recording. Give each its own file.")
        with name.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    rows = sum(table.whole_rows or len(table.cells) for table in tables)
    own, wanted = reading.own.rate, reading.wanted.rate
    paths = tuple(name.absolute() for name in names)
    count = round(rows * wanted / own) if own and wanted else rows
    return LongRecording(replace(reading, paths=paths), reading.features, count, digest.hexdigest())
