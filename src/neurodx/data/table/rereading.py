"""The way back from an excerpt to its files, for reading a long recording whole."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from neurodx.data.cohort import LongRecording
from neurodx.data.files.codes import without_marks
from neurodx.data.files.folders import located
from neurodx.data.files.source import Files
from neurodx.data.people.owned import OwnedTable
from neurodx.data.table.excerpts import is_one_recording
from neurodx.data.table.known import made_of
from neurodx.data.table.sampling import Sampling
from neurodx.errors import UserError

if TYPE_CHECKING:
    from neurodx.data.table.reader import TableReader


@dataclass(frozen=True)
class Rereading:
    """How one recording's files become its rows."""

    settings: "TableReader"
    features: tuple[str, ...]
    own: Sampling
    wanted: Sampling
    paths: tuple[Path, ...] = ()

    def __call__(self) -> np.ndarray:
        return np.concatenate([self._rows(path) for path in self.paths])

    def _rows(self, path: Path) -> np.ndarray:
        cells = Files(self.settings.columns).cells(path, self.features)
        cells = without_marks(located({str(path): cells}), self.settings.missing)
        columns, _ = made_of(cells, self.features, self.settings, str(path), {})
        return self.own.converted(list(columns.values()), self.features, self.wanted)


def long_recording(names: list[str], table: OwnedTable, reading: Rereading) -> LongRecording | None:
    tables = [table.files[name] for name in names]
    if not any("whole" in cells.attrs for cells in tables):
        return None
    digest = hashlib.sha256()
    for name, cells in zip(names, tables, strict=True):
        if not is_one_recording(cells, (reading.settings.subject, reading.settings.recording)):
            raise UserError(f"{name}: holds a part of a long recording. Give each its own file.")
        with Path(name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    rows = sum(cells.attrs.get("whole", len(cells)) for cells in tables)
    own, wanted = reading.own.rate, reading.wanted.rate
    paths = tuple(Path(name).absolute() for name in names)
    count = round(rows * wanted / own) if own and wanted else rows
    return LongRecording(replace(reading, paths=paths), reading.features, count, digest.hexdigest())
