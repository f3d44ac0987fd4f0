"""A user's own cohort: a table with a row per segment, or a folder with a file per subject."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.reader import Reader, existing
from neurodx.data.table import subjects
from neurodx.data.table.cells import IN_MEMORY, frame_cells, read_cells
from neurodx.data.table.features import Features, known_features, training_features
from neurodx.data.table.files import located, table_files
from neurodx.data.table.header import has_header
from neurodx.data.table.names import find, key, require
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
            given = getattr(self, setting)
            names = [given] if isinstance(given, str | int) else given or ()
            object.__setattr__(self, setting, tuple(map(str, names)))
        if self.rows not in ("auto", "waveform", "step"):
            raise UserError(f"data.rows is '{self.rows}'. Set it to auto, waveform or step.")
        if self.decimal not in (None, "point", "comma"):
            raise UserError(f"data.decimal is '{self.decimal}'. Set it to point or comma.")

    def simulate(self) -> Cohort:
        from neurodx.data.gait import GaitReader

        return GaitReader().simulate()

    def read(self, source: Path | pd.DataFrame, features: tuple[str, ...] | None = None) -> Cohort:
        place = IN_MEMORY if isinstance(source, pd.DataFrame) else str(source)
        tables, labels_file = self._tables(source, features)
        table = located(tables)
        subject, label = find(self.subject, table), find(self.label, table)
        owners = subjects.owners_of(table[subject])
        labels = subjects.labels_of(table[label], owners) if label else {}
        covariates = self._covariates(table, owners)
        if features is None:
            remedy = "Fill it in, or remove the subject's rows."
            if labels_file:
                labels, more = self._from_labels_table(labels_file, owners, labels)
                covariates, remedy = more | covariates, f"Add it to {labels_file}, spelled alike."
            elif not label:
                require(self.label, table, "label", place, ", or data.labels to a table of labels")
            subjects.require_labels(table, owners, labels, remedy)
            for name in self.covariates:
                require(name, [*table, *covariates], "covariates", place)
            found = self._training_features(table, owners, place)
        else:
            found = known_features(table.drop(columns=subject), features, self, place)
        found.require_in(tables, table)
        cohort = Cohort.from_rows(
            found.values(),
            pd.Series(owners),
            labels,
            features or list(found.columns),
            classes=tuple(sorted(set(labels.values()), key=str.casefold)),
            waveform=found.waveform,
            name="table",
            notes=found.notes(),
        )
        return replace(cohort, covariates=pd.DataFrame(covariates).reindex(cohort.subjects))

    def _tables(
        self, source: Path | pd.DataFrame, features: tuple[str, ...] | None
    ) -> tuple[dict[str, pd.DataFrame], Path | None]:
        """The cells of each file, with a subject column; and the table of labels, if any."""
        training = features is None
        labels_file = existing(self.labels) if self.labels and training else None
        if isinstance(source, pd.DataFrame):
            cells = frame_cells(source, IN_MEMORY)
            return {IN_MEMORY: self._lone(cells, IN_MEMORY, "subject", features)}, labels_file
        source = existing(source)
        if source.is_file():
            cells = self._cells(source, features)
            return {str(source): self._lone(cells, source, source.stem, features)}, labels_file
        tables = {}
        named: dict[str, Path] = {}
        for path in table_files(source):
            if key(path.stem) == "labels" or (self.labels and path.name == Path(self.labels).name):
                labels_file = labels_file or path
                continue
            cells = self._cells(path, features)
            if not find(self.subject, cells) and named.setdefault(path.stem, path) != path:
                raise UserError(
                    f"{path}: names the same subject as {named[path.stem]}. Rename one."
                )
            tables[str(path)] = self._owned(cells, path, path.stem)
        if not tables:
            raise UserError(f"{source}: holds only a table of labels. Add a file per subject.")
        if training and not labels_file:
            for name, cells in tables.items():
                if len(Path(name).relative_to(source).parts) == 2 and not find(self.label, cells):
                    tables[name] = cells.assign(**{self.label: Path(name).parent.name})
        return tables, labels_file

    def _cells(self, path: Path, features: tuple[str, ...] | None = None) -> pd.DataFrame:
        cells = read_cells(path, (self.subject, self.label, *(features or ())))
        if not has_header(cells):
            raise UserError(f"{path}: no header was found. Add a first row that names the columns.")
        return cells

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
        return pd.concat([cells, pd.Series(name, cells.index, name=self.subject)], axis=1)

    def _covariates(self, table: pd.DataFrame, owners: pd.Categorical) -> dict[str, pd.Series]:
        return {
            name: subjects.covariate_of(table[column], owners, self.decimal)
            for name in self.covariates
            if (column := find(name, table))
        }

    def _from_labels_table(
        self, path: Path, owners: pd.Categorical, own: dict[str, str]
    ) -> tuple[dict[str, str], dict[str, pd.Series]]:
        table = located({str(path): self._cells(path)})
        people = subjects.owners_of(table[require(self.subject, table, "subject", path)])
        given = subjects.labels_of(table[require(self.label, table, "label", path)], people)
        names = subjects.matched(owners.categories, given)
        labels = {subject: given[name] for subject, name in names.items()}
        for subject, label in labels.items():
            if own.get(subject, label).casefold() != label.casefold():
                raise UserError(
                    f"{path}: subject '{subject}' has two labels, '{label}' here and "
                    f"'{own[subject]}' in the data. Correct one."
                )
        covariates = self._covariates(table, people)
        return labels, {name: pd.Series(names).map(each) for name, each in covariates.items()}

    def _training_features(
        self, table: pd.DataFrame, owners: pd.Categorical, place: str
    ) -> Features:
        for setting in ("ignore", "keep"):
            for name in getattr(self, setting):
                require(name, table, setting, place)
        taken = set(map(key, [self.subject, self.label, *self.covariates, *self.ignore]))
        free = table[[name for name in table if key(name) not in taken]]
        return training_features(free, np.asarray(owners.codes), self, place)
