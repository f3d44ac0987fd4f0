"""Which files of a folder are read, and under what column names."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import pandas as pd

from neurodx.data.files import bids
from neurodx.data.files.cells import IN_MEMORY, frame_cells, read_cells
from neurodx.data.files.folders import unhidden_files, visible_files
from neurodx.data.files.formats import (
    NOT_READ,
    READ,
    SUFFIXES,
    WFDB,
    refuse_unread_format,
    stem_of,
    suffix_of,
    unzipped,
)
from neurodx.data.files.grid import has_header
from neurodx.data.files.limits import refuse_oversize
from neurodx.data.files.names import key, names_in
from neurodx.data.files.signals import signal_files
from neurodx.errors import UserError
from neurodx.text.wording import listed

Headers = Sequence[str] | Sequence[Sequence[str]]


def headers_in(setting: Headers | None) -> tuple[tuple[str, ...], ...]:
    """`data.columns` is a list of names, or a list of such lists for files of several widths."""
    several = not isinstance(setting, str) and all(
        isinstance(each, list | tuple) for each in setting or ()
    )
    headers = tuple(map(names_in, (setting or ()) if several else [setting]))
    if any(len(set(map(key, names))) < len(names) for names in headers):
        raise UserError("data.columns has a name twice. Give each column its own.")
    return headers


@dataclass(frozen=True)
class Files:
    """The settings `data.columns` and `data.skip`."""

    columns: Sequence[Sequence[str]] = ()
    skip: Sequence[str] = ()
    also: Sequence[str] = ()  # further suffixes that this kind of data has
    about: Sequence[str] = ()  # files that describe the others, which its reader opens itself

    def in_folder(self, folder: Path) -> list[Path]:
        """The tables and recordings in a folder and its subfolders."""
        seen = [path for path in visible_files(folder) if path.name not in self.about]
        seen = [path for path in seen if not self._skips(path, folder)]
        if bids.is_dataset(folder):
            labels = folder / bids.PARTICIPANTS
            seen = [path for path in seen if path == labels or bids.is_data(path, folder)]
        parts = _parts_of_records(seen)
        suffixes = (*SUFFIXES, *self.also)
        files = [path for path in seen if suffix_of(path) in suffixes and path not in parts]
        if not files:
            for path in seen:
                refuse_unread_format(path)
            held = listed(path.name for path in seen) or "nothing"
            raise UserError(f"{folder}: no {READ} file. It holds {held}.")
        seen_as: dict[Path, Path] = {}
        for path in files:
            if (first := seen_as.setdefault(unzipped(path).with_suffix(""), path)) != path:
                raise UserError(f"{path}: seems to be {first.name} in another format. Keep one.")
        return files

    def unread(self, folder: Path, read: Sequence[Path]) -> list[str]:
        """Notes that name the other files, a few of each kind."""
        parts = list(_parts_of_records(read))
        used = {path.absolute() for path in (*read, *parts, *_parts_of_records(parts))}
        used |= {each for path in read if bids.is_recording(path) for each in bids.sidecars(path)}
        skipped: list[str] = []
        kinds: dict[str, list[str]] = {}
        for path in unhidden_files(folder):
            if path.absolute() not in used and path.name not in self.about:
                chosen = self._skips(path, folder)
                (skipped if chosen else kinds.setdefault(suffix_of(path), [])).append(path.name)
        notes = [f"Not read, as data.skip says: {listed(skipped)}."] if skipped else []
        others = []
        for suffix, names in kinds.items():
            if told := NOT_READ.get(suffix):
                notes.append(f"Not read: {listed(names, 3)} ({told[0]}). If it is data: {told[1]}.")
            else:
                others.append(listed(names, 3))
        return notes + ([f"Not read: {'; '.join(others)}."] if others else [])

    def tables(
        self, paths: Sequence[Path], source: Path, expected: tuple[str, ...], worded: Sequence[str]
    ) -> dict[Path, pd.DataFrame]:
        """The cells of each file. A kind of data that condenses its files does so here."""
        refuse_oversize(sum(path.stat().st_size for path in paths), source)
        return {path: self.cells(path, expected, worded) for path in paths}

    def frame(self, table: pd.DataFrame) -> pd.DataFrame:
        """The cells of a table in memory."""
        return frame_cells(table, IN_MEMORY)

    def cells(
        self, path: Path, expected: tuple[str, ...] = (), worded: Sequence[str] = ()
    ) -> pd.DataFrame:
        """A file that has a header keeps it."""
        cells = read_cells(path, expected, worded)
        if has_header(cells):
            return cells
        width = cells.shape[1]
        for names in self.columns:
            if len(names) == width:
                return cells.set_axis(list(names), axis=1)
        if self.columns:
            named = " or ".join(str(len(names)) for names in self.columns)
            raise UserError(
                f"{path}: {width} columns with no header, and data.columns names {named}. "
                "Correct data.columns, or leave the file out with data.skip."
            )
        raise UserError(
            f"{path}: no header was found. Add a first row that names the columns, "
            f"or name all {width} with data.columns=[…]."
        )

    def _skips(self, path: Path, folder: Path) -> bool:
        """By its name, with or without the suffix, or by a folder that it lies in."""
        within = path.relative_to(folder)
        names = (*within.parts, within.as_posix(), stem_of(path), unzipped(path).name)
        return any(fnmatch(name, wildcard) for name in names for wildcard in self.skip)


ANY_FILES = Files()


def _parts_of_records(files: Sequence[Path]) -> set[Path]:
    return {
        part
        for path in files
        if suffix_of(path) in WFDB and path.is_file()
        for part in signal_files(path)
    }
