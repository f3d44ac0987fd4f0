"""A file, a folder or a DataFrame as one table, with the owner of each row."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Self, TypeAlias

import pandas as pd

from neurodx.data.files import bids
from neurodx.data.files.cells import IN_MEMORY
from neurodx.data.files.codes import without_marks
from neurodx.data.files.columns import matching
from neurodx.data.files.folders import located
from neurodx.data.files.formats import stem_of
from neurodx.data.files.grid import add_notes
from neurodx.data.files.names import as_labels, find, key, require
from neurodx.data.files.numbers import require_decimal
from neurodx.data.files.source import ANY_FILES, Files
from neurodx.data.people import strangers, subjects
from neurodx.data.people.labels import LabelsTable, data_and_labels, labels_path
from neurodx.data.people.naming import Whose, refuse_namesakes, require_pattern, whose_files
from neurodx.data.people.owned import OwnedTable
from neurodx.data.people.rows import whose_rows
from neurodx.data.people.takes import refuse_takes
from neurodx.data.reader import Reader, existing
from neurodx.errors import UserError, require_flag

Source: TypeAlias = Path | pd.DataFrame
Tables = dict[Path, pd.DataFrame]


@dataclass(frozen=True)
class Layout:
    """Where a source says whose each row is. The settings are those of conf/data/table.yaml."""

    subject: str = "subject"
    label: str = "label"
    labels: str | None = None
    recording: str | None = None
    group: str | None = None
    pattern: str | None = None
    distinct: bool = False
    label_changes: str = "refuse"
    covariates: Sequence[str] = ()
    missing: Sequence[str] = ()
    decimal: str | None = None
    outside: bool = False  # another study's files, which may lack pattern, recording and group
    files: Files = ANY_FILES

    def __post_init__(self) -> None:
        require_pattern(self.pattern)
        require_flag("data.distinct", self.distinct)
        require_decimal(self.decimal)
        if self.label_changes not in ("refuse", "first", "last"):
            raise UserError(f"data.label_changes={self.label_changes}: give refuse, first or last.")

    @classmethod
    def of(cls, reader: Reader) -> Self:
        """From those of a reader's settings that have these names."""
        own = {each.name for each in fields(cls)}
        return cls(**{name: value for name, value in asdict(reader).items() if name in own})

    @property
    def columns(self) -> list[str]:
        """Those that the settings give a role."""
        roles = (self.subject, self.label, self.recording, self.group)
        return [*filter(None, roles), *self.covariates]

    def labelled(self, source: Source, expected: Sequence[str] = ()) -> OwnedTable:
        """For training: each subject has a label."""
        files, labels_file = self._files(source, expected)
        labels_file = labels_path(self.labels, source) if self.labels else labels_file
        if _is_one_table(source):
            [(path, cells)] = files.items()
            require(self.subject, cells, "subject", path)
        elif not labels_file and not self._in_pattern("label"):
            for path, cells in files.items():
                if path.parent.parent == source and not find(self.label, cells):
                    files[path] = _with_column(cells, self.label, path.parent.name)
        table = self._owned(source, files, training=True)
        remedy = "Fill it in, or remove the subject's rows."
        if labels_file:
            second = LabelsTable(
                labels_file,
                self.subject,
                self.label,
                self.label_changes,
                not table.labels,
                self._worded,
            )
            table, remedy = self._joined(table, second), second.remedy
        elif not self._in_pattern("label"):
            also = ", data.labels to a table of labels, or data.pattern to find it in names"
            require(self.label, table.cells, "label", table.place, also)
        subjects.require_each(table.cells, table.owners, table.labels, "label", remedy)
        if not self.outside:
            self._require_recordings_and_groups(table)
        if not self.distinct:
            one_row_each = len(table.cells) == len(table.labels)
            refuse_takes(table.labels, table.groups, table.place, one_row_each)
        return table

    def unlabelled(
        self, source: Source, needed: Sequence[str], ignored: Sequence[str] = ()
    ) -> OwnedTable:
        """For people to diagnose. Columns that are `needed` or `ignored` name nobody."""
        files, _ = self._files(source, needed)
        table = self._owned(source, files, training=False)
        path, cells = next(iter(files.items()))
        complete = set(map(key, needed)) <= set(map(key, cells))  # or else that is the message
        if _is_one_table(source) and complete and not find(self.subject, cells):
            known = matching([*needed, *ignored, *filter(None, [self.recording])], cells)
            strangers.refuse_unnamed_people(cells.drop(columns=list(known)), path, self.subject)
        return table

    def _files(self, source: Source, expected: Sequence[str]) -> tuple[Tables, Path | None]:
        """The cells of each file, and a folder's own table of labels."""
        if isinstance(source, pd.DataFrame):
            return {Path(IN_MEMORY): self.files.frame(source)}, None
        alone = existing(source).is_file()
        paths, labels_file = [source], None
        if not alone:
            paths, labels_file = data_and_labels(source, self.labels, self.files)
        files = self.files.tables(
            paths, source, (self.subject, self.label, *expected), self._worded
        )
        if not alone:
            add_notes(files[paths[0]], self.files.unread(source, [*paths, labels_file or source]))
        return files, labels_file

    @property
    def _worded(self) -> list[str]:
        return [self.label, *filter(None, [self.group]), *self.covariates]

    def _owned(self, source: Source, files: Tables, training: bool) -> OwnedTable:
        """A file without a subject column is one person's, named after it."""
        in_memory = isinstance(source, pd.DataFrame)
        root = Path(IN_MEMORY) if isinstance(source, pd.DataFrame) else source

        def convention(path: Path) -> Whose:
            apart = not training or self._numbered_in_its_class(path, files[path])
            return Whose("subject" if in_memory else stem_of(path), folder=path.parent.name * apart)

        nameless = [path for path, cells in files.items() if not find(self.subject, cells)]
        pattern = self.pattern or bids.pattern_for(list(files))
        must_fit = training and not self.outside
        whose = whose_files(nameless, root, convention, pattern, must_fit)
        refuse_namesakes(whose)
        tables = {str(path): cells for path, cells in files.items()}
        for path in nameless:
            strangers.refuse_several_people(files[path], path, self.subject)
            tables[str(path)] = _with_column(files[path], self.subject, whose[path].subject)
        cells = located(tables)
        rows = whose_rows(cells[find(self.subject, cells)], whose, root, pattern, must_fit)
        labels = rows.stated("label", _column(cells, self.label), self.label_changes)
        groups = rows.stated("group", _column(cells, self.group)) if training else {}
        recordings = rows.recordings(_column(cells, self.recording))
        cells = self._unmarked(cells)
        covariates = self._covariates(cells, rows.owners)
        return OwnedTable(
            str(root), tables, cells, rows.owners, recordings, labels, groups, covariates
        )

    def _numbered_in_its_class(self, path: Path, cells: pd.DataFrame) -> bool:
        labels = as_labels(cells[column]).categories if (column := find(self.label, cells)) else ()
        return bool(re.search(r"\d", stem_of(path)) and find(path.parent.name, labels))

    def _joined(self, table: OwnedTable, second: LabelsTable) -> OwnedTable:
        """With the labels, groups and covariates of a table that has a row for each subject."""
        people = table.owners.categories
        names = second.names(people)
        given = self._covariates(self._unmarked(second.cells), second.people)
        covariates = {name: pd.Series(names).map(values) for name, values in given.items()}
        groups = table.groups
        if (column := _column(second.cells, self.group)) is not None and not groups:
            listed = subjects.stated(column, second.people, "group")
            groups = {subject: listed[name] for subject, name in names.items() if name in listed}
        labels = second.labels(people, table.labels)
        return replace(
            table, labels=labels, groups=groups, covariates=covariates | table.covariates
        )

    def _require_recordings_and_groups(self, table: OwnedTable) -> None:
        if self.recording:
            require(self.recording, table.cells, "recording", table.place)
        if self.group and not table.groups:
            require(self.group, table.cells, "group", table.place)
        if self.group or self._in_pattern("group"):
            remedy = "Fill it in; a person who belongs to none gets a group of their own."
            subjects.require_each(table.cells, table.owners, table.groups, "group", remedy)

    def _covariates(self, cells: pd.DataFrame, owners: pd.Categorical) -> dict[str, pd.Series]:
        return {
            name: subjects.covariate_of(cells[column], owners, self.decimal)
            for name in self.covariates
            if (column := find(name, cells))
        }

    def _unmarked(self, cells: pd.DataFrame) -> pd.DataFrame:
        return without_marks(cells, self.missing)

    def _in_pattern(self, part: str) -> bool:
        return part in re.compile(self.pattern or "").groupindex


def _is_one_table(source: Source) -> bool:
    return isinstance(source, pd.DataFrame) or source.is_file()


def _column(cells: pd.DataFrame, name: str | None) -> pd.Series | None:
    return cells[found] if name and (found := find(name, cells)) else None


def _with_column(cells: pd.DataFrame, name: str, value: str) -> pd.DataFrame:
    wider = pd.concat([cells, pd.Series(value, cells.index, name=name)], axis=1)
    wider.attrs = cells.attrs
    return wider
