"""Which files of a tracker's export hold the gaze, and whose they are."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch
from glob import escape
from pathlib import Path

import pandas as pd

from neurodx.data.eyes.exports import eyelink, physio, smi
from neurodx.data.files import bids
from neurodx.data.files.cells import IN_MEMORY, frame_cells, read_table
from neurodx.data.files.folders import Files
from neurodx.data.files.formats import stem_of, suffix_of
from neurodx.data.files.header import has_header
from neurodx.data.files.names import as_labels, find
from neurodx.data.files.tables import Table
from neurodx.errors import UserError

# A folder for each recording: its file of gaze, and files that show it to be such a folder.
_GAZE = {
    "gaze.csv": ("info.json", "world_timestamps.csv", "events.csv", "export_info.csv"),
    "gaze_positions.csv": ("export_info.csv", "pupil_positions.csv", "world_timestamps.csv"),
}
_INDEXES = ("sections.csv", "enrichment_info.txt")  # what Pupil Cloud lays beside the folders
# One folder for all: the files of gaze, and the tables of events and totals that come with them.
_SUMMARIES = {
    "*_all_gaze": ("*_fixations", "Data_Summary_export*"),  # Gazepoint
    "* Samples": ("* Events",),  # SMI
}

PARTICIPANT = "Participant name"


class TrackerFiles(Files):
    def in_folder(self, folder: Path) -> list[Path]:
        """Without the other tables of an export, and the EyeLink file that an ASC was made of."""
        converted = [
            f"{escape(stem_of(path))}.[eE][dD][fF]" for path in folder.rglob("*.[aA][sS][cC]*")
        ]
        files = Files(self.columns, [*self.skip, *converted], self.also).in_folder(folder)
        files = _without_summaries(_one_for_both_eyes(files))
        exports = {path: own.resolve() for path in files if (own := _recording_folder(path))}
        firsts: dict[Path, Path] = {}
        for path, own in exports.items():
            if (first := firsts.setdefault(own, path)) != path:
                raise UserError(f"{path}: is of the same recording as {first}. Keep one.")
        folders = set(exports.values())

        def accompanies(path: Path) -> bool:
            return path.name in _INDEXES or not folders.isdisjoint(path.resolve().parents)

        return [path for path in files if path in exports or not (exports and accompanies(path))]

    def unread(self, folder: Path, read: Sequence[Path]) -> list[str]:
        beside = [each for path in read if physio.is_gaze(path) for each in physio.files_of(path)]
        return super().unread(folder, [*read, *beside])

    def table(
        self, path: Path, expected: tuple[str, ...] = (), worded: Sequence[str] = ()
    ) -> Table:
        """C020/gaze.csv tells whose it is as C020.csv would."""
        if physio.is_gaze(path):
            return physio.gaze_table(path)
        folder = _recording_folder(path)
        alias = folder.with_name(folder.name + path.suffix) if folder else None
        return replace(self._samples(path), alias=alias)

    def in_memory(self, frame: pd.DataFrame) -> Table:
        return Table(frame_cells(frame, IN_MEMORY))

    def _samples(self, path: Path) -> Table:
        """Without a header or `data.columns`, only a lone column says what it is."""
        if suffix_of(path) == eyelink.SUFFIX:
            return eyelink.asc_table(path)
        if smi.is_samples(path):
            return smi.samples_table(path)
        table = read_table(path)
        cells = table.cells.dropna(axis=1, how="all")
        if has_header(cells):
            return table.with_cells(cells)
        for names in self.columns or [["angle"]]:
            if len(names) == cells.shape[1]:
                return table.with_cells(cells.set_axis(list(names), axis=1))
        return super().table(path)  # which refuses it


def refuse_shared_participants(cells: pd.DataFrame, owners: pd.Categorical) -> None:
    """A tracker writes a file for each recording, and says only within it whose that is."""
    if not (column := find(PARTICIPANT, cells)):
        return
    seen: dict[str, str] = {}
    for (file, _), name, owner in zip(cells.index, as_labels(cells[column]), owners, strict=True):
        if name and (first := seen.setdefault(name, owner)) != owner:
            raise UserError(
                f"{file}: its {column} is '{name}', as is that of '{first}'. Join them "
                f"with \"data.subject='{column}'\", or add data.distinct=true."
            )


def _one_for_both_eyes(files: list[Path]) -> list[Path]:
    """In BIDS. A set with eye tracking may also hold the pulse, EEG and tables of behaviour."""
    gaze = {physio.recording_of(path): path for path in reversed(files) if physio.is_gaze(path)}
    firsts = set(gaze.values())
    return [path for path in files if path in firsts or not (gaze and bids.is_named(path))]


def _without_summaries(files: list[Path]) -> list[Path]:
    for gaze, summaries in _SUMMARIES.items():
        if any(fnmatch(stem_of(path), gaze) for path in files):
            files = [
                path
                for path in files
                if not any(fnmatch(stem_of(path), each) for each in summaries)
            ]
    return files


def _recording_folder(path: Path) -> Path | None:
    if not any(path.with_name(name).exists() for name in _GAZE.get(path.name, ())):
        return None
    folder = path.parent
    folder = folder.parent.parent if folder.parent.name == "exports" else folder  # exports/000
    return folder if folder.name else folder.resolve()
