"""A user's own cohort: a table with a row per segment, or a folder with a file per subject."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.reader import Reader, existing
from neurodx.data.table import subjects
from neurodx.data.table.cells import IN_MEMORY, frame_cells, headed_cells
from neurodx.data.table.features import Features, known_features, training_features
from neurodx.data.table.files import located, refuse_copies
from neurodx.data.table.labels import LabelsTable, data_and_labels
from neurodx.data.table.names import as_labels, find, key, names_in, require
from neurodx.data.table.numbers import require_decimal
from neurodx.errors import UserError


@dataclass(frozen=True)
class TableReader(Reader):
    """The settings are explained in conf/data/table.yaml."""

    subject: str = "subject"
    label: str = "label"
    labels: str | None = None
    covariates: Sequence[str] = ()
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    rows: str = "auto"
    decimal: str | None = None

    def __post_init__(self) -> None:
        for setting in ("subject", "label"):
            object.__setattr__(self, setting, str(getattr(self, setting)))
        for setting in ("covariates", "ignore", "keep"):
            object.__setattr__(self, setting, names_in(getattr(self, setting)))
        if self.rows not in ("auto", "waveform", "step"):
            raise UserError(f"data.rows is '{self.rows}'. Set it to auto, waveform or step.")
        require_decimal(self.decimal)

    def simulate(self) -> Cohort:
        from neurodx.data.gait import GaitReader

        return GaitReader().simulate()

    def read(self, source: Path | pd.DataFrame, features: tuple[str, ...] | None = None) -> Cohort:
        return self.cohort(source, features, training=features is None)

    def cohort(
        self, source: Path | pd.DataFrame, features: tuple[str, ...] | None, training: bool
    ) -> Cohort:
        """Only `training` takes labels from a second table or from subfolders."""
        place = IN_MEMORY if isinstance(source, pd.DataFrame) else str(source)
        tables, labels_file = self._tables(source, features, training)
        table = located(tables)
        subject, label = find(self.subject, table), find(self.label, table)
        owners = subjects.owners_of(table[subject])
        labels = subjects.labels_of(table[label], owners) if label else {}
        covariates = self._covariates(table, owners)
        remedy = "Fill it in, or remove the subject's rows."
        if training and labels_file:
            second = LabelsTable(labels_file, self.subject, self.label)
            labels, remedy = second.labels(owners.categories, labels), second.remedy
            names = pd.Series(second.names(owners.categories))
            for name, each in self._covariates(second.cells, second.people).items():
                covariates.setdefault(name, names.map(each))
        if features is None:
            if not labels_file:
                require(self.label, table, "label", place, ", or data.labels to a table of labels")
            subjects.require_labels(table, owners, labels, remedy)
            for name in self.covariates:
                require(name, [*table, *covariates], "covariates", place)
            found = self._training_features(table, owners, place)
        else:
            found = known_features(table.drop(columns=subject), features, self, place)
        found.require_in(tables, table)
        refuse_copies(table, np.asarray(owners.codes), values := found.values())
        unread = [cells.attrs["note"] for cells in tables.values() if "note" in cells.attrs]
        cohort = Cohort.from_rows(
            values,
            pd.Series(owners),
            labels,
            features or list(found.columns),
            classes=tuple(sorted(set(labels.values()), key=str.casefold)),
            waveform=found.waveform,
            name="table",
            notes=(*unread, *found.notes()),
        )
        return replace(cohort, covariates=pd.DataFrame(covariates).reindex(cohort.subjects))

    def _tables(
        self, source: Path | pd.DataFrame, features: tuple[str, ...] | None, training: bool
    ) -> tuple[dict[str, pd.DataFrame], Path | None]:
        """The cells of each file, with a subject column; and the table of labels, if any."""
        labels_file = existing(self.labels) if self.labels and training else None
        if isinstance(source, pd.DataFrame):
            cells = frame_cells(source, IN_MEMORY)
            return {IN_MEMORY: self._lone(cells, IN_MEMORY, "subject", features)}, labels_file
        expected = (self.subject, self.label, *(features or ()))
        if (source := existing(source)).is_file():
            cells = headed_cells(source, expected)
            return {str(source): self._lone(cells, source, source.stem, features)}, labels_file
        paths, own = data_and_labels(source, self.labels)
        labels_file = labels_file or own
        files = {path: headed_cells(path, expected) for path in paths}
        for path, cells in files.items() if training and not labels_file else ():
            if path.parent.parent == source and not find(self.label, cells):
                files[path] = _with_column(cells, self.label, path.parent.name)
        return self._named_after_files(files, training), labels_file

    def _named_after_files(
        self, files: dict[Path, pd.DataFrame], training: bool
    ) -> dict[str, pd.DataFrame]:
        """control/01 and pd/01 are two people, but visit1/01 and visit2/01 may be one."""
        tables = {}
        stems = Counter(path.stem for path in files)
        seen: dict[str, Path] = {}
        for path, cells in files.items():
            name = path.stem
            if stems[name] > 1 and (not training or self._numbered_in_its_class(path, cells)):
                name = f"{path.parent.name}-{name}"
            if not find(self.subject, cells) and seen.setdefault(name, path) != path:
                raise UserError(f"{path}: names the same subject as {seen[name]}. Rename one.")
            tables[str(path)] = self._owned(cells, path, name)
        return tables

    def _numbered_in_its_class(self, path: Path, cells: pd.DataFrame) -> bool:
        labels = as_labels(cells[column]).categories if (column := find(self.label, cells)) else ()
        return bool(re.search(r"\d", path.stem) and find(path.parent.name, labels))

    def _lone(
        self, cells: pd.DataFrame, place: object, name: str, features: tuple[str, ...] | None
    ) -> pd.DataFrame:
        """A whole source. Only in prediction may it be one person's, with no subject column."""
        if features is None:
            require(self.subject, cells, "subject", place)
        owned = self._owned(cells, place, name)
        if features and owned is not cells:
            known = set(map(key, [*features, *self.ignore]))
            unused = cells[[column for column in cells if key(column) not in known]]
            subjects.refuse_blocks(unused, place, self.subject)
        return owned

    def _owned(self, cells: pd.DataFrame, place: object, name: str) -> pd.DataFrame:
        if find(self.subject, cells):
            return cells
        subjects.refuse_several_people(cells, place, self.subject)
        return _with_column(cells, self.subject, name)

    def _covariates(self, table: pd.DataFrame, owners: pd.Categorical) -> dict[str, pd.Series]:
        return {
            name: subjects.covariate_of(table[column], owners, self.decimal)
            for name in self.covariates
            if (column := find(name, table))
        }

    def _training_features(
        self, table: pd.DataFrame, owners: pd.Categorical, place: str
    ) -> Features:
        for setting in ("ignore", "keep"):
            for name in getattr(self, setting):
                require(name, table, setting, place)
        taken = set(map(key, [self.subject, self.label, *self.covariates, *self.ignore]))
        free = table[[name for name in table if key(name) not in taken]]
        return training_features(free, np.asarray(owners.codes), self, place)


def _with_column(cells: pd.DataFrame, name: str, value: str) -> pd.DataFrame:
    wider = pd.concat([cells, pd.Series(value, cells.index, name=name)], axis=1)
    wider.attrs = cells.attrs
    return wider
