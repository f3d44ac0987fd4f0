"""Raw signals as a cohort. A kind of signal only says how one recording is cut into segments."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort, gathered
from neurodx.data.columns import Role, Use
from neurodx.data.file_reader import Data, FileReader
from neurodx.data.files.folders import Files, Headers, headers_in
from neurodx.data.files.header import INDEX
from neurodx.data.files.names import as_names, find, require
from neurodx.data.files.tables import Table, located, notes_of
from neurodx.data.meanings import meaning_of
from neurodx.data.people import guards, subjects
from neurodx.data.people.choosing import chosen_samples
from neurodx.data.people.covariates import COVARIATES
from neurodx.data.people.manifest import Manifest, manifest_of
from neurodx.data.people.recordings import row_recordings
from neurodx.data.people.settings import Purpose
from neurodx.data.people.source import Source
from neurodx.data.recorded import Recorded
from neurodx.errors import UserError
from neurodx.text.wording import listed


class Segments(NamedTuple):
    values: np.ndarray  # segment × feature; there may be no segment
    notes: tuple[str, ...] = ()
    details: Any = None  # whatever else the kind of signal wants to report
    recorded: Recorded = Recorded()  # `Recorded.of` the samples
    columns: Sequence[str] = ()  # that were read


class Cut(NamedTuple):
    """One recording in one file, and what was cut from it."""

    place: str
    row: int  # in the manifest
    segments: Segments
    error: UserError | None = None  # which counts only if the recording is chosen


def chosen_cuts(cuts: list[Cut], manifest: Manifest) -> list[Cut]:
    """Those of which the manifest has kept a row."""
    owners = np.searchsorted([cut.row for cut in cuts], manifest.kept, side="right") - 1
    found = zip(*np.unique(owners, return_index=True), strict=True)
    chosen = [cuts[at]._replace(row=int(row)) for at, row in found]
    for cut in chosen:
        if cut.error:
            raise cut.error
    return chosen


@dataclass(frozen=True)
class SignalReader(FileReader):
    """Each file is cut as it is read, so that a folder may be of any size."""

    segment: ClassVar[str] = "segment"
    segment_features: ClassVar[tuple[str, ...]]
    further_columns: ClassVar[tuple[str, ...]] = ()  # that tell of people in this kind of file

    columns: Headers = ()
    skip: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self._as_lists("skip")
        object.__setattr__(self, "columns", headers_in(self.columns))

    @abstractmethod
    def cut(self, signal: Table, place: str) -> Segments:
        """The segments in one recording's samples. `place` is for messages."""

    def _read(self, source: Data, purpose: Purpose, features: tuple[str, ...]) -> Cohort:
        loaded, cuts = self._cut_source(source, purpose)
        manifest = manifest_of(loaded, self, purpose)
        cuts = chosen_cuts(cuts, manifest)
        if purpose is Purpose.TRAINING and not any(len(cut.segments.values) for cut in cuts):
            raise UserError(f"{manifest.place}: no {self.segment} was found. Check the files.")
        notes = notes_of(manifest.tables.values())
        if empty := [cut.place for cut in cuts if not len(cut.segments.values)]:
            notes.append(f"No {self.segment} was found in {listed(empty)}.")
        rows, values = self._segment_rows(manifest, cuts)
        manifest = manifest.take(rows)
        cohort = manifest.cohort(
            values,
            self.segment_features,
            segment=self.segment,
            notes=tuple(notes),
            **self._told(cuts, rows, manifest),
        )
        return cohort.with_features(features) if features else cohort

    def _told(self, cuts: list[Cut], rows: np.ndarray, segments: Manifest) -> dict[str, Any]:
        """For `Manifest.cohort`: the columns that were read, and how each recording was made."""
        by_row, recordings = {cut.row: cut.segments for cut in cuts}, segments.by_recording
        read = {name for each in by_row.values() for name in each.columns}
        return {
            "uses": dict.fromkeys(read, Use(Role.SIGNAL, f"{self.segment}s are found in it")),
            "recorded": [by_row[row].recorded for row in rows[recordings.order[recordings.starts]]],
        }

    def _files(self) -> Files:
        return Files(headers_in(self.columns), self.skip)

    def _own_columns(self, cells: pd.DataFrame) -> dict[str, str]:
        """Where a format has its own column for the subject or the recording: ours, and its."""
        return {}

    def _cut_source(self, source: Data, purpose: Purpose) -> tuple[Source, list[Cut]]:
        """The source keeps, of each recording, only the rows that say whose it is."""
        files, cuts = self._files(), list[Cut]()
        expected = (*self.people_columns, *self._signal_columns())
        rows, columns = 0, dict[str, None]()

        def condensed(path: Path, table: Table) -> Table:
            nonlocal rows
            if self.recording and not self.pattern and purpose is Purpose.TRAINING:
                require(self.recording, table.cells, "recording", path)
            columns.update(dict.fromkeys(table.cells))
            told, notes = [], list[str]()
            for place, about, signal in self._recordings(path, table):
                cuts.append(self._tried(signal, place, rows))
                told.append(about)
                notes += cuts[-1].segments.notes
                rows += len(about)
            return Table(pd.concat(told), notes=(*table.notes, *notes), alias=table.alias)

        def load(paths: list[Path], root: Path) -> dict[Path, Table]:
            worded = self.worded_columns
            return {path: condensed(path, files.table(path, expected, worded)) for path in paths}

        loaded = self._loaded(source, purpose, files, load)
        if isinstance(source, pd.DataFrame):
            tables = {path: condensed(path, table) for path, table in loaded.tables.items()}
            loaded = replace(loaded, tables=tables)
        return replace(loaded, are_segments=False, other_columns=list(columns)), cuts

    def _tried(self, signal: Table, place: str, row: int) -> Cut:
        try:
            return Cut(place, row, self.cut(signal, place))
        except UserError as error:
            if not self.where:
                raise
            return Cut(place, row, Segments(np.empty(0)), UserError(str(error)))

    def _signal_columns(self) -> Sequence[str]:
        """Those that the settings name, which help to find the header."""
        return ()

    def _recordings(self, path: Path, table: Table) -> Iterator[tuple[str, pd.DataFrame, Table]]:
        """Each one's place, the distinct rows of the columns that tell of it, and its samples."""
        cells = located({path: table.cells})
        own = self._own_columns(cells)
        telling = [*self.people_columns, *self.further_columns, *own.values()]
        covariates = [name for name in cells if meaning_of(name) in COVARIATES]
        about = cells[[n for n in cells if find(n, [*telling, *self.where_columns, *covariates])]]
        samples = cells[
            [name for name in cells if not find(name, telling) and not name.startswith(INDEX)]
        ]
        about = about.assign(**{ours: about[theirs] for ours, theirs in own.items()})
        if not find(self.subject, about):
            # Nobody is one sample, so a column that never repeats names no people.
            guards.refuse_several_people(cells, path, self.subject, only_in_blocks=True)
        for within, rows in self._parted(about):
            told = about.iloc[rows].drop_duplicates() if about.shape[1] else about.iloc[:1]
            place = f"{path} ({within})" if within else str(path)
            signal = samples.iloc[rows]
            if self.where:
                signal = signal[chosen_samples(about.iloc[rows], self)]
            yield place, told.droplevel(0), table.with_cells(signal)

    def _parted(self, about: pd.DataFrame) -> Iterator[tuple[str, np.ndarray | slice]]:
        """The rows of each recording in a file, and words that tell it from the others."""
        if not any(find(name, about) for name in (*self.parting_columns, self.recording_column)):
            yield "", slice(None)
            return
        column = subjects.column_in(about, self.subject)
        if column is None:
            owners = as_names(pd.Series("", about.index))
        else:
            owners = subjects.owners_of(column)
        parts, _ = row_recordings(about, owners, {}, None, self)
        order, names, counts, recordings = gathered(pd.Series(owners), *parts)
        if recordings is not None:
            pairs = zip(names[recordings.owners], recordings.names, strict=True)
            names = np.array([", ".join(filter(None, pair)) for pair in pairs])
            counts = recordings.counts
        found = zip(names, np.split(order, counts.cumsum()[:-1]), strict=True)
        yield from sorted(found, key=lambda each: each[1][0])

    def _segment_rows(self, manifest: Manifest, cuts: list[Cut]) -> tuple[np.ndarray, np.ndarray]:
        """Each segment's row in the manifest, and its values. A person with none has gaps."""
        owners = manifest.owners
        seen = {owners[cut.row] for cut in cuts if len(cut.segments.values)}
        rows, parts = [], []
        for cut in cuts:
            values = cut.segments.values
            if owners[cut.row] not in seen:
                seen.add(owners[cut.row])
                values = np.full((1, len(self.segment_features)), np.nan)
            rows += [cut.row] * len(values)
            parts.append(values)
        return np.array(rows), np.concatenate(parts)
