"""Which files of a folder or an archive are read, and under what column names."""

import gzip
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from neurodx.data.files import bids
from neurodx.data.files.cells import IN_MEMORY, frame_cells, read_table
from neurodx.data.files.formats import (
    NOT_READ,
    READ,
    SUFFIXES,
    TEXT,
    WFDB,
    refuse_oversize,
    refuse_unread_format,
    stem_of,
    suffix_of,
    unzipped,
)
from neurodx.data.files.header import has_header
from neurodx.data.files.names import find, key, names_in
from neurodx.data.files.sensors import as_measured, export_in, joined_sensors
from neurodx.data.files.signals import signal_files
from neurodx.data.files.tables import Table
from neurodx.data.files.vendors import Folder
from neurodx.errors import UserError
from neurodx.text.wording import cause_of, listed

Headers = Sequence[str] | Sequence[Sequence[str]]

_HIDDEN = (".", "~$", "__MACOSX")
_NO_DATA = re.compile(r"(readme|licen[cs]e|sha\d+sums|md5sums)\b", re.IGNORECASE)

_TARS = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, lzma.LZMAError)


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
        files = self._one_for_each_export(files)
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
        used |= {each for path in read if bids.is_named(path) for each in bids.sidecars(path)}
        for path in read:
            if export := export_in(path.parent):
                beside = [path.parent / name for name in (*export.signs, export.pauses[0])]
                used |= {each.absolute() for each in (*self._sensors(path.parent, export), *beside)}
        if (folder / bids.DESCRIPTION).is_file():  # In BIDS, JSON is never data.
            used |= {path.absolute() for path in folder.rglob("*.json")}
        skipped: list[str] = []
        kinds: dict[str, list[str]] = {}
        for path in unhidden_files(folder):
            if path.absolute() not in used and path.name not in self.about:
                if self._skips(path, folder):
                    skipped.append(path.name)
                else:
                    kinds.setdefault(suffix_of(path), []).append(path.name)
        notes = [f"Not read, as data.skip says: {listed(skipped)}."] if skipped else []
        others = []
        for suffix, names in kinds.items():
            if told := NOT_READ.get(suffix):
                notes.append(f"Not read: {listed(names, 3)} ({told[0]}). If it is data: {told[1]}.")
            else:
                others.append(listed(names, 3))
        if others:
            notes.append(f"Not read: {'; '.join(others)}.")
        return notes

    def tables(
        self, paths: Sequence[Path], source: Path, expected: tuple[str, ...], worded: Sequence[str]
    ) -> dict[Path, Table]:
        """All of them, to be held at once."""
        refuse_oversize(sum(path.stat().st_size for path in paths), source)
        return self._alike(
            {path: self.table(path, expected, worded) for path in paths}, expected, worded
        )

    def _alike(
        self, tables: dict[Path, Table], expected: tuple[str, ...], worded: Sequence[str]
    ) -> dict[Path, Table]:
        """Where a column is text in one file, it is in all: they bear out its decimal mark."""
        typed, text = set(), set()
        for table in tables.values():
            for name, dtype in table.cells.dtypes.items():
                if dtype.kind in "iuf":
                    typed.add(key(name))
                else:
                    text.add(key(name))
        if mixed := typed & text:
            for path, table in tables.items():
                if suffix_of(path) in TEXT and not table.whole_rows:
                    tables[path] = self.table(path, expected, [*worded, *mixed])
        return tables

    def table(
        self, path: Path, expected: tuple[str, ...] = (), worded: Sequence[str] = ()
    ) -> Table:
        """An export's folder stands for its person, as a file of that name would."""
        if not (export := export_in(path.parent)):
            return as_measured(self._headed(path, expected, worded))
        files = self._sensors(path.parent, export)
        tables = {
            each: self._headed(each, expected, worded)
            for each in (files if path in files else [path])
        }
        log = path.parent / export.pauses[0]
        events = read_table(log).cells if log.is_file() else pd.DataFrame()
        folder = path.parent if path.parent.name else path.parent.resolve()
        table = as_measured(joined_sensors(tables, export, events))
        return replace(table, alias=folder.with_name(folder.name + path.suffix))

    def in_memory(self, frame: pd.DataFrame) -> Table:
        return as_measured(Table(frame_cells(frame, IN_MEMORY)))

    def _sensors(self, folder: Path, export: Folder) -> list[Path]:
        """A sensor that the phone lacks leaves a file with a header alone."""
        files = [path for path in sorted(folder.glob("*.csv")) if not self._skips(path, folder)]
        return [
            path
            for path in files
            if not re.fullmatch(export.unread, path.stem.casefold())
            and not path.name.startswith(_HIDDEN)
            and (path.stat().st_size > 2**12 or len(path.read_bytes().splitlines()) > 2)
        ]

    def _one_for_each_export(self, files: list[Path]) -> list[Path]:
        """The first sensor's file stands for all that lie in its folder."""
        exports = {each: found for each in {p.parent for p in files} if (found := export_in(each))}
        firsts = {path for each in exports.items() for path in self._sensors(*each)[:1]}
        return [path for path in files if path in firsts or exports.keys().isdisjoint(path.parents)]

    def _headed(self, path: Path, expected: tuple[str, ...], worded: Sequence[str]) -> Table:
        """A file that has a header keeps it."""
        # Without one, it is not known in time which columns hold names.
        typed = not any(find(name, worded) for names in self.columns for name in names)
        table = read_table(path, expected, worded, typed)
        if has_header(table.cells):
            return table
        width = table.cells.shape[1]
        for names in self.columns:
            if len(names) == width:
                return table.with_cells(table.cells.set_axis(list(names), axis=1))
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


def _parts_of_records(files: Sequence[Path]) -> set[Path]:
    return {
        part
        for path in files
        if suffix_of(path) in WFDB and path.is_file()
        for part in signal_files(path)
    }


def unhidden_files(folder: Path) -> list[Path]:
    """All files below a folder, but for what systems and editors leave behind."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(_HIDDEN)]
        place = Path(parent)
        found += [place / name for name in names if not name.startswith(_HIDDEN)]
    return sorted(filter(Path.is_file, found))


def visible_files(folder: Path) -> list[Path]:
    """Those that may be data: not read-mes, licences and checksums."""
    return [path for path in unhidden_files(folder) if not _NO_DATA.match(path.name)]


@contextmanager
def unpacked(source: Path) -> Iterator[dict[Path, Path]]:
    """Each file, and its place as the user knows it: archives are unpacked for the time being."""
    with TemporaryDirectory() as scratch:
        files, archives = dict[Path, Path](), {}
        for at, path in enumerate(visible_files(source) if source.is_dir() else [source]):
            if path.name.lower().endswith((".zip", *_TARS)):
                folder = Path(scratch, str(at), path.name.split(".")[0])
                _unpack(path, folder)
                archives[str(folder)] = str(path)
                files |= {each: path / each.relative_to(folder) for each in visible_files(folder)}
            else:
                files[path] = path
        refuse_oversize(sum(path.stat().st_size for path in files), source)
        try:
            yield files
        except UserError as error:
            message = str(error)
            for copy, archive in archives.items():
                message = message.replace(copy, archive)
            raise UserError(message) from None


def _unpack(path: Path, folder: Path) -> None:
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                refuse_oversize(sum(member.file_size for member in archive.infolist()), path)
                archive.extractall(folder)
            return
        with tarfile.open(path) as tar:
            size = 0
            for member in tar:
                size += member.size
                refuse_oversize(size, path)
                if member.isfile():
                    tar.extract(member, folder, filter="data")
    except (*_DAMAGE, OSError, EOFError, RuntimeError) as error:
        cause = cause_of(error)
        raise UserError(
            f"{path}: cannot be unpacked ({cause}). Get it again, or unpack it and give the folder."
        ) from error
