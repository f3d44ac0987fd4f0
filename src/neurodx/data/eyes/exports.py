"""Trackers' files. Pupil Labs exports a folder a recording, with the gaze in one file."""

from collections.abc import Sequence
from glob import escape
from pathlib import Path

import pandas as pd

from neurodx.data.eyes import eyelink
from neurodx.data.files.cells import read_cells
from neurodx.data.files.formats import suffix_of, unzipped
from neurodx.data.files.grid import has_header
from neurodx.data.files.source import Files
from neurodx.errors import UserError

# The file of gaze, and files beside it that show the folder to be an export.
_GAZE = {
    "gaze.csv": ("info.json", "world_timestamps.csv", "events.csv", "export_info.csv"),
    "gaze_positions.csv": ("export_info.csv", "pupil_positions.csv", "world_timestamps.csv"),
}
_INDEXES = ("sections.csv", "enrichment_info.txt")  # what Pupil Cloud lays beside the folders


class TrackerFiles(Files):
    def in_folder(self, folder: Path) -> list[Path]:
        """Without the other tables of an export, and the EyeLink file that an ASC was made of."""
        converted = [f"{escape(path.stem)}.[eE][dD][fF]" for path in folder.rglob("*.[aA][sS][cC]")]
        files = Files(self.columns, [*self.skip, *converted], self.also).in_folder(folder)
        exports = {path: own.resolve() for path in files if (own := _recording_folder(path))}
        folders = set(exports.values())

        def accompanies(path: Path) -> bool:
            return path.name in _INDEXES or not folders.isdisjoint(path.resolve().parents)

        return [path for path in files if path in exports or not (exports and accompanies(path))]

    def samples(self, path: Path) -> pd.DataFrame:
        """Without a header or `data.columns`, only a lone column says what it is."""
        if suffix_of(path) == eyelink.SUFFIX:
            return eyelink.asc_cells(path)
        headers = self.columns or [["angle"]]
        cells = read_cells(path).dropna(axis=1, how="all")
        if has_header(cells):
            return cells
        names = next((list(each) for each in headers if len(each) == cells.shape[1]), None)
        return cells.set_axis(names, axis=1) if names else self.cells(path)  # which refuses it


def by_name(files: Sequence[Path]) -> dict[Path, Path]:
    """Each file under the path that tells whose it is: C020/gaze.csv is as good as C020.csv."""
    named: dict[Path, Path] = {}
    for path in files:
        folder = _recording_folder(path)
        name = folder.with_name(folder.name + path.suffix) if folder else unzipped(path)
        if named.setdefault(name, path) != path:
            raise UserError(f"{path}: is of the same recording as {named[name]}. Keep one.")
    return named


def _recording_folder(path: Path) -> Path | None:
    if not any(path.with_name(name).exists() for name in _GAZE.get(path.name, ())):
        return None
    folder = path.parent
    folder = folder.parent.parent if folder.parent.name == "exports" else folder  # exports/000
    return folder if folder.name else folder.resolve()
