"""A file, a folder or a DataFrame as one table, with the owner of each row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.cells import IN_MEMORY, frame_cells, headed_cells
from neurodx.data.files.columns import gaps_note, require_in_each
from neurodx.data.files.folders import located, refuse_copies
from neurodx.data.files.names import as_labels, find, key, require
from neurodx.data.people import subjects
from neurodx.data.people.labels import LabelsTable, data_and_labels
from neurodx.data.people.naming import Whose, refuse_namesakes, whose_files
from neurodx.data.reader import existing


@dataclass(frozen=True)
class OwnedTable:
    place: str
    files: dict[str, pd.DataFrame]
    cells: pd.DataFrame  # of all files, indexed by file and row
    owners: pd.Categorical
    labels: dict[str, str]
    covariates: dict[str, pd.Series] = field(default_factory=dict)

    def cohort(
        self, columns: dict[str, np.ndarray], notes: Sequence[str], **details: Any
    ) -> Cohort:
        require_in_each(self.files, self.cells, list(columns))
        values = np.stack(list(columns.values())).T
        refuse_copies(self.cells, np.asarray(self.owners.codes), values)
        unread = [cells.attrs["note"] for cells in self.files.values() if "note" in cells.attrs]
        cohort = Cohort.from_rows(
            values,
            pd.Series(self.owners),
            self.labels,
            list(columns),
            classes=tuple(sorted(set(self.labels.values()), key=str.casefold)),
            notes=(*unread, *notes, *gaps_note(columns)),
            **details,
        )
        return replace(cohort, covariates=pd.DataFrame(self.covariates).reindex(cohort.subjects))


@dataclass(frozen=True)
class Layout:
    """Where a source says whose each row is. The settings are those of conf/data/table.yaml."""

    subject: str = "subject"
    label: str = "label"
    labels: str | None = None
    covariates: Sequence[str] = ()
    decimal: str | None = None

    def labelled(self, source: Path | pd.DataFrame, expected: Sequence[str] = ()) -> OwnedTable:
        """For training: each subject has a label."""
        files, labels_file = self._files(source, expected)
        labels_file = existing(self.labels) if self.labels else labels_file
        if isinstance(source, pd.DataFrame) or source.is_file():
            [(path, cells)] = files.items()
            if not expected:
                require(self.subject, cells, "subject", path)
        elif not labels_file:
            for path, cells in files.items():
                if path.parent.parent == source and not find(self.label, cells):
                    files[path] = _with_column(cells, self.label, path.parent.name)
        table = self._owned(source, files, training=True)
        remedy = "Fill it in, or remove the subject's rows."
        if labels_file:
            second = LabelsTable(labels_file, self.subject, self.label)
            table, remedy = self._joined(table, second), second.remedy
        else:
            also = ", or data.labels to a table of labels"
            require(self.label, table.cells, "label", table.place, also)
        subjects.require_labels(table.cells, table.owners, table.labels, remedy)
        return table

    def unlabelled(self, source: Path | pd.DataFrame, used: Sequence[str]) -> OwnedTable:
        """For people to diagnose. `used` are the columns that are known to name nobody."""
        files, _ = self._files(source, used)
        table = self._owned(source, files, training=False)
        if isinstance(source, pd.DataFrame) or source.is_file():
            [(path, cells)] = files.items()
            if not find(self.subject, cells):
                known = set(map(key, used))
                unused = cells[[column for column in cells if key(column) not in known]]
                subjects.refuse_blocks(unused, path, self.subject)
        return table

    def _files(
        self, source: Path | pd.DataFrame, expected: Sequence[str]
    ) -> tuple[dict[Path, pd.DataFrame], Path | None]:
        """The cells of each file, and a folder's own table of labels."""
        if isinstance(source, pd.DataFrame):
            return {Path(IN_MEMORY): frame_cells(source, IN_MEMORY)}, None
        alone = existing(source).is_file()
        paths, labels_file = ([source], None) if alone else data_and_labels(source, self.labels)
        names = (self.subject, self.label, *expected)
        return {path: headed_cells(path, names) for path in paths}, labels_file

    def _owned(
        self, source: Path | pd.DataFrame, files: dict[Path, pd.DataFrame], training: bool
    ) -> OwnedTable:
        """A file without a subject column is one person's, named after it."""
        in_memory = isinstance(source, pd.DataFrame)
        place = IN_MEMORY if in_memory else str(source)

        def convention(path: Path) -> Whose:
            apart = not training or self._numbered_in_its_class(path, files[path])
            return Whose("subject" if in_memory else path.stem, folder=path.parent.name * apart)

        nameless = [path for path, cells in files.items() if not find(self.subject, cells)]
        whose = whose_files(nameless, Path(place), convention, training=training)
        refuse_namesakes(whose)
        tables = {str(path): cells for path, cells in files.items()}
        for path in nameless:
            subjects.refuse_several_people(files[path], path, self.subject)
            tables[str(path)] = _with_column(files[path], self.subject, whose[path].subject)
        cells = located(tables)
        owners = subjects.owners_of(cells[find(self.subject, cells)])
        label = find(self.label, cells)
        labels = subjects.labels_of(cells[label], owners) if label else {}
        return OwnedTable(place, tables, cells, owners, labels, self._covariates(cells, owners))

    def _numbered_in_its_class(self, path: Path, cells: pd.DataFrame) -> bool:
        labels = as_labels(cells[column]).categories if (column := find(self.label, cells)) else ()
        return bool(re.search(r"\d", path.stem) and find(path.parent.name, labels))

    def _joined(self, table: OwnedTable, second: LabelsTable) -> OwnedTable:
        people = table.owners.categories
        names = pd.Series(second.names(people))
        given = self._covariates(second.cells, second.people)
        covariates = {name: names.map(values) for name, values in given.items()} | table.covariates
        return replace(table, labels=second.labels(people, table.labels), covariates=covariates)

    def _covariates(self, cells: pd.DataFrame, owners: pd.Categorical) -> dict[str, pd.Series]:
        return {
            name: subjects.covariate_of(cells[column], owners, self.decimal)
            for name in self.covariates
            if (column := find(name, cells))
        }


def _with_column(cells: pd.DataFrame, name: str, value: str) -> pd.DataFrame:
    wider = pd.concat([cells, pd.Series(value, cells.index, name=name)], axis=1)
    wider.attrs = cells.attrs
    return wider
