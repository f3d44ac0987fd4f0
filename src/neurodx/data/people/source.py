"""What a reader has loaded, and whose each of its rows is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from neurodx.data.cohort import subdivided
from neurodx.data.files.names import as_labels, as_names, find, first_rows, key
from neurodx.data.files.numbers import place_of
from neurodx.data.files.tables import Table, located, notes_of
from neurodx.data.people import guards
from neurodx.data.people.paths import Entry, metadata_of
from neurodx.data.people.settings import People, Purpose
from neurodx.data.people.subjects import LabelsTable, column_in
from neurodx.errors import UserError


@dataclass(frozen=True)
class Source:
    """What a reader has loaded."""

    root: Path
    tables: dict[Path, Table]
    labels: LabelsTable | None = None
    described: LabelsTable | None = None  # a published set's own table of its subjects
    are_segments: bool = True  # or else the rows only say whose the signals are
    other_columns: Sequence[str] = ()  # of the files, which the tables do not hold

    @property
    def subject_tables(self) -> list[LabelsTable]:
        return [table for table in (self.labels, self.described) if table]


@dataclass(frozen=True)
class Rows:
    source: Source
    cells: pd.DataFrame  # of all files, indexed by file and row
    entries: pd.DataFrame  # a row of file metadata for each name in each file
    positions: np.ndarray  # of each row's entry
    kept: np.ndarray  # each row's position among all that were loaded

    @classmethod
    def of(cls, source: Source, people: People, purpose: Purpose) -> Self:
        """A file without a subject column is one person's, and is named after them."""
        cells = located({path: table.cells for path, table in source.tables.items()})
        return cls(source, cells, *_entries(source, cells, people, purpose), np.arange(len(cells)))

    @cached_property
    def owners(self) -> pd.Categorical:
        codes, names = pd.factorize(self.entries["subject"].to_numpy())
        return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str")).take(self.positions)

    @cached_property
    def in_names(self) -> dict[str, pd.Series]:
        """What `data.pattern` says of each row."""
        return {
            part: pd.Series(
                pd.Categorical(self.entries[part]).take(self.positions), self.cells.index
            )
            for part in ("recording", "group", "modality", "when", "target")
            if any(self.entries[part].to_numpy())
        }

    def take(self, chosen: np.ndarray) -> Self:
        """Without the files that are left with no row, and the columns that only they have."""
        loaded = self.source.tables
        ends = np.cumsum([len(table.cells) for table in loaded.values()])
        tables = {
            path: table if own.all() else table.with_cells(table.cells[own])
            for (path, table), own in zip(loaded.items(), np.split(chosen, ends[:-1]), strict=True)
            if own.any()
        }
        first = next(iter(tables))  # It speaks for the files that go, too.
        tables[first] = replace(tables[first], notes=tuple(notes_of(loaded.values())))
        names = {key(str(name)) for table in tables.values() for name in table.cells}
        cells = self.cells.loc[chosen, [key(str(name)) in names for name in self.cells]]
        positions, used = pd.factorize(self.positions[chosen])
        return type(self)(
            replace(self.source, tables=tables),
            cells.set_axis(cells.index.remove_unused_levels()),
            self.entries.take(used),
            positions,
            self.kept[chosen],
        )


def _entries(
    source: Source, cells: pd.DataFrame, people: People, purpose: Purpose
) -> tuple[pd.DataFrame, np.ndarray]:
    """A row of file metadata for each name in each file; and for each row of cells, its entry."""
    files, tables = cells.index.codes[0], list(source.tables.items())
    column = column_in(cells, people.subject)
    names = None if column is None else as_names(column)
    positions = files if names is None else names.codes
    if names is not None and len(tables) > 1:
        positions = pd.factorize(subdivided(files, names.codes))[0]
    firsts = first_rows(positions)

    is_nameless, has_labels, in_files = [], [], []
    for path, table in tables:
        columns = table.cells.columns.tolist()
        is_nameless.append(not find(people.subject, columns))
        label = people.label and find(people.label, columns)
        has_labels.append(bool(label))
        own = as_labels(table.cells[label]).categories if label and is_nameless[-1] else ()
        in_files.append(Entry(table.alias or path, "", tuple(own)))
        if is_nameless[-1] and source.are_segments:
            guards.refuse_several_people(table.cells, path, people.subject)
            guards.refuse_changing_covariates(table, path, people)

    entries = []
    spelled = [""] * len(firsts) if names is None else np.asarray(names[firsts])
    for row, file, name in zip(firsts, files[firsts], spelled, strict=True):
        if not name and not is_nameless[file]:
            raise UserError(
                f"{place_of(cells, row)}: the subject is empty. Give every row its subject, also "
                "within merged cells; or delete the row, if it holds totals or notes."
            )
        entries.append(Entry(in_files[file].path, name) if name else in_files[file])
    found = metadata_of(entries, source.root, people, purpose, source.labels is not None)
    metadata = pd.DataFrame(found, cells.index[firsts], dtype=object)
    # Names with one row each are takes of one sitting, unless the pattern calls them recordings.
    are_recordings = people.in_pattern("recording") or people.person
    if source.are_segments and len(metadata) == len(cells) and not are_recordings:
        metadata["recording"] = ""
    return metadata.assign(has_labels=np.array(has_labels)[files[firsts]]), positions
