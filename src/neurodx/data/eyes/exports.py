"""Trackers' own files: EyeLink's ASC, Pupil Labs' folders and Tobii's projects."""

import re
from collections.abc import Sequence
from dataclasses import replace
from glob import escape
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.files.cells import frame_cells, read_table
from neurodx.data.files.folders import Files
from neurodx.data.files.formats import decoding, refuse_oversize, suffix_of
from neurodx.data.files.header import has_header
from neurodx.data.files.names import as_labels, find
from neurodx.data.files.tables import Table
from neurodx.errors import UserError

# The file of gaze, and files beside it that show the folder to be an export.
_GAZE = {
    "gaze.csv": ("info.json", "world_timestamps.csv", "events.csv", "export_info.csv"),
    "gaze_positions.csv": ("export_info.csv", "pupil_positions.csv", "world_timestamps.csv"),
}
_INDEXES = ("sections.csv", "enrichment_info.txt")  # what Pupil Cloud lays beside the folders

# The columns by which Tobii and Pupil Labs part the recordings of one file.
PARTICIPANT, RECORDINGS = "Participant name", ("Recording name", "recording id")

ASC = ".asc"
_RESOLUTION = re.compile(r"^END\s.*\sRES\s+(\d+\.?\d*)\s+(\d+\.?\d*)", re.MULTILINE)
_ENCODING = "latin-1"  # samples are ASCII, and this takes any message


class TrackerFiles(Files):
    def in_folder(self, folder: Path) -> list[Path]:
        """Without the other tables of an export, and the EyeLink file that an ASC was made of."""
        converted = [f"{escape(path.stem)}.[eE][dD][fF]" for path in folder.rglob("*.[aA][sS][cC]")]
        files = Files(self.columns, [*self.skip, *converted], self.also).in_folder(folder)
        exports = {path: own.resolve() for path in files if (own := _recording_folder(path))}
        firsts: dict[Path, Path] = {}
        for path, own in exports.items():
            if (first := firsts.setdefault(own, path)) != path:
                raise UserError(f"{path}: is of the same recording as {first}. Keep one.")
        folders = set(exports.values())

        def accompanies(path: Path) -> bool:
            return path.name in _INDEXES or not folders.isdisjoint(path.resolve().parents)

        return [path for path in files if path in exports or not (exports and accompanies(path))]

    def table(
        self, path: Path, expected: tuple[str, ...] = (), worded: Sequence[str] = ()
    ) -> Table:
        """C020/gaze.csv tells whose it is as C020.csv would."""
        folder = _recording_folder(path)
        alias = folder.with_name(folder.name + path.suffix) if folder else None
        return replace(self._samples(path), alias=alias)

    def _samples(self, path: Path) -> Table:
        """Without a header or `data.columns`, only a lone column says what it is."""
        if suffix_of(path) == ASC:
            return _asc_table(path)
        table = read_table(path)
        cells = table.cells.dropna(axis=1, how="all")
        if has_header(cells):
            return table.with_cells(cells)
        for names in self.columns or [["angle"]]:
            if len(names) == cells.shape[1]:
                return table.with_cells(cells.set_axis(list(names), axis=1))
        return super().table(path)  # which refuses it


def with_several(cells: pd.DataFrame, names: Sequence[str]) -> str | None:
    """The first of these columns that has more than one value."""
    columns = (column for name in names if (column := find(name, cells)))
    return next((column for column in columns if cells[column].nunique() > 1), None)


def refuse_shared_participants(cells: pd.DataFrame, owners: pd.Categorical) -> None:
    """Tobii writes a file for each recording, and says only within it whose that is."""
    if not (column := find(PARTICIPANT, cells)):
        return
    seen: dict[str, str] = {}
    for (file, _), name, owner in zip(cells.index, as_labels(cells[column]), owners, strict=True):
        if name and (first := seen.setdefault(name, owner)) != owner:
            raise UserError(
                f"{file}: its {column} is '{name}', as is that of '{first}'. Join them "
                f"with \"data.subject='{column}'\", or add data.distinct=true."
            )


def _recording_folder(path: Path) -> Path | None:
    if not any(path.with_name(name).exists() for name in _GAZE.get(path.name, ())):
        return None
    folder = path.parent
    folder = folder.parent.parent if folder.parent.name == "exports" else folder  # exports/000
    return folder if folder.name else folder.resolve()


def _asc_table(path: Path) -> Table:
    """As other trackers export it, with the resolution that is stated at the end of its trials."""
    refuse_oversize(path.stat().st_size, path)
    with decoding(path, "EyeLink ASC", extra="eyelink"):
        from pymovements.gaze import from_asc

        samples = from_asc(path, encoding=_ENCODING).samples
        # pymovements does not hand the resolution on.
        stated = np.array(_RESOLUTION.findall(path.read_text(_ENCODING)), dtype=float)
    if samples.is_empty():
        raise UserError(f"{path}: holds no EyeLink samples. Run edf2asc without -e or -ns.")
    pixels = samples["pixel"].list.to_array(len(samples["pixel"][0])).to_numpy()
    eyes = ["left", "right"] if pixels.shape[1] == 4 else ["gaze"]
    table = pd.DataFrame(pixels, columns=[f"{eye} {axis} [px]" for eye in eyes for axis in "xy"])
    table.insert(0, "time [ms]", samples["time"].to_numpy())
    resolution = float(np.median(stated[stated > 0])) if stated.any() else None
    return Table(frame_cells(table, path), pixels_per_degree=resolution)
