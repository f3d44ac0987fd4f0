"""What the shipped readers share: finding a source's files, and asking whose they are."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files import bids
from neurodx.data.files.cells import IN_MEMORY, frame_cells
from neurodx.data.files.columns import gaps_note, matching
from neurodx.data.files.folders import Files
from neurodx.data.files.formats import stem_of
from neurodx.data.files.names import find, key
from neurodx.data.files.tables import Table, notes_of
from neurodx.data.fingerprints import repeated_file
from neurodx.data.people import guards
from neurodx.data.people.manifest import Manifest, manifest_of
from neurodx.data.people.naming import Naming
from neurodx.data.people.settings import People, Purpose
from neurodx.data.people.source import Source
from neurodx.data.people.subjects import LabelsTable
from neurodx.data.reader import Reader, existing
from neurodx.errors import UserError

Data: TypeAlias = Path | pd.DataFrame


@dataclass(frozen=True)
class FileReader(People, Reader):
    """A reader whose people, labels and recordings come from the manifest."""

    @abstractmethod
    def _read(self, source: Data, purpose: Purpose, features: tuple[str, ...]) -> Cohort:
        """`features` are a model's; there are none for training."""

    def read(self, source: Data) -> Cohort:
        cohort = self._read(source, Purpose.TRAINING, ())
        return replace(cohort, reader=self.settled(cohort))

    def read_labelled(self, source: Data, features: tuple[str, ...]) -> Cohort:
        return replace(self._read(source, Purpose.VALIDATION, features), reader=self)

    def read_new(self, source: Data, features: tuple[str, ...]) -> Cohort:
        return replace(self._read(source, Purpose.PREDICTION, features), reader=self)

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        return dict.fromkeys(self.optional_columns, False)

    def settled(self, cohort: Cohort) -> Self:
        return replace(self, where=cohort.where)

    def chosen_from(self, simulated: Cohort) -> Cohort:
        if not (self.where or self.classes or self.describe):
            return simulated
        table = simulated.covariates.reindex(simulated.subjects).reset_index(drop=True)
        cells = frame_cells(table.assign(subject=simulated.subjects, label=simulated.labels), "")
        settings = {
            name: getattr(self, name) for name in ("where", "classes", "describe", "naming")
        }
        people = People(covariates=list(table), distinct=True, **settings)
        source = Source(Path("simulated"), {Path("simulated"): Table(cells)})
        manifest = manifest_of(source, people, Purpose.TRAINING)
        found = manifest.cohort(np.zeros((len(manifest.cells), 0)), ())
        cohort = simulated.take(np.isin(simulated.subjects, found.subjects))
        classes = dict.fromkeys(map(people.class_of, simulated.classes))
        return replace(
            cohort,
            labels=found.labels,
            classes=tuple(name for name in classes if name in found.classes),
            covariates=found.covariates,
            described=found.described,
            left_out=found.left_out,
            notes=(*found.notes, *cohort.notes),
        )

    def _loaded(
        self,
        source: Data,
        purpose: Purpose,
        files: Files,
        load: Callable[[list[Path], Path], dict[Path, Table]],
    ) -> Source:
        """`load` is given the files of data, and the source that they lie in."""
        if isinstance(source, pd.DataFrame):
            root = Path(IN_MEMORY)
            tables = {root: files.in_memory(source)}
            return Source(root, tables, self._labels_table(source, None, purpose))
        if existing(source).is_file():
            return Source(source, load([source], source), self._labels_table(source, None, purpose))
        paths, own = self._data_and_labels(files.in_folder(source))
        if not paths:
            raise UserError(f"{source}: holds only a table of labels. Add a file per subject.")
        tables = load(paths, source)
        unread = files.unread(source, [*paths, *filter(None, [own])])
        tables[paths[0]] = tables[paths[0]].with_notes(unread)
        return Source(source, tables, self._labels_table(source, own, purpose))

    def _data_and_labels(self, files: Collection[Path]) -> tuple[list[Path], Path | None]:
        """A folder's files of data, and its own table of labels."""
        named = (self.labels and Path(self.labels).name, bids.PARTICIPANTS)
        labels = [path for path in files if key(stem_of(path)) == "labels" or path.name in named]
        return [path for path in files if path not in labels], next(iter(labels), None)

    def _as_given(self, tables: dict[Path, Table], places: dict[Path, Path]) -> dict[Path, Table]:
        """Under their places in an archive, and once if it lies beside its unpacked files."""
        naming, firsts = Naming(self.naming), dict[tuple[str, ...], Table]()
        kept = {}
        for path, table in tables.items():
            folder = naming.class_named(path.parent.name)
            name = (naming.subject_of(path, new=False), path.stem.casefold(), folder)
            first = firsts.setdefault(name, table)
            if first is table or not _are_equal(first.cells, table.cells):
                kept[places[path]] = replace(table, alias=path)
        return kept

    def _labels_table(self, source: Data, own: Path | None, purpose: Purpose) -> LabelsTable | None:
        """New people bring their own, and it matters only for what it says of their recordings."""
        if purpose is Purpose.PREDICTION:
            path = own if self.target or self.when or self.modality or self.where else None
        elif self.labels:
            near = [source, source.absolute().parent] if isinstance(source, Path) else []
            places = [Path(self.labels).expanduser(), *(folder / self.labels for folder in near)]
            found = [place for place in places if place.exists()]
            path = found[0] if found else existing(self.labels)
        else:
            path = own
        return LabelsTable.read(path, self) if path else None

    def _with_subjects(self, loaded: Source) -> Source:
        """A reader may know whose the rows of a file are that does not name them."""
        return loaded

    def _rows(
        self,
        source: Data,
        purpose: Purpose,
        files: Files,
        needed: Sequence[str] = (),
        ignored: Sequence[str] = (),
    ) -> Manifest:
        """Of tables with a row for each segment. Columns `needed` or `ignored` name nobody."""
        expected = (self.subject, *filter(None, [self.label, self.target]), *needed)

        def load(paths: list[Path], root: Path) -> dict[Path, Table]:
            return files.tables(paths, root, expected, self.worded_columns)

        loaded = self._with_subjects(self._loaded(source, purpose, files, load))
        lone = loaded.tables.get(loaded.root)
        if lone and purpose is not Purpose.PREDICTION and not find(self.subject, lone.cells):
            raise UserError(guards.no_subjects(lone, loaded.root, self))
        manifest = manifest_of(loaded, self, purpose)
        if lone and not (self.person or find(self.subject, lone.cells)):
            cells = lone.cells
            if set(map(key, needed)) <= set(map(key, cells)):  # or else that is the message
                known = matching([*needed, *ignored, *self.optional_columns], cells)
                guards.refuse_unnamed_people(
                    cells.drop(columns=list(known)), loaded.root, self.subject
                )
        return manifest


def cohort_of_columns(
    manifest: Manifest, columns: dict[str, np.ndarray], notes: Sequence[str], **details: Any
) -> Cohort:
    """A subject may go on in a second file, but a file that repeats another doubles its rows."""
    values, paths = list(columns.values()), list(manifest.tables)
    files, owners = manifest.cells.index.codes[0], np.asarray(manifest.owners.codes)
    if repeated := repeated_file(values, files, owners):
        first, second, count = repeated
        raise UserError(f"{paths[second]}: repeats {count:,} rows of {paths[first]}. Keep one.")
    notes = (*notes_of(manifest.tables.values()), *notes, *gaps_note(columns))
    return manifest.cohort(values, list(columns), notes=notes, **details)


def _are_equal(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    return first.reset_index(drop=True).equals(second.reset_index(drop=True))
