"""The settings that say whose each row is, and reading a source by them."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Self

import pandas as pd

from neurodx.data.files.columns import matching
from neurodx.data.files.names import find, key, require
from neurodx.data.files.numbers import require_decimal
from neurodx.data.files.source import ANY_FILES, Files
from neurodx.data.people import gathering, strangers, subjects
from neurodx.data.people.gathering import Source
from neurodx.data.people.labels import LabelsTable, labels_path
from neurodx.data.people.naming import require_pattern
from neurodx.data.people.owned import OwnedTable
from neurodx.data.people.takes import refuse_takes
from neurodx.data.reader import Reader
from neurodx.errors import UserError, require_flag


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
        files, labels_file = gathering.files_of(self, source, expected)
        labels_file = labels_path(self.labels, source) if self.labels else labels_file
        if _is_one_table(source):
            [(path, cells)] = files.items()
            require(self.subject, cells, "subject", path)
        elif not labels_file and not self._in_pattern("label"):
            for path, cells in files.items():
                if path.parent.parent == source and not find(self.label, cells):
                    files[path] = gathering.with_column(cells, self.label, path.parent.name)
        table = gathering.owned(self, source, files, training=True)
        remedy = "Fill it in, or remove the subject's rows."
        if labels_file:
            second = LabelsTable(
                labels_file,
                self.subject,
                self.label,
                self.label_changes,
                not table.labels,
                self.worded,
            )
            table, remedy = gathering.joined(self, table, second), second.remedy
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
        files, _ = gathering.files_of(self, source, needed)
        table = gathering.owned(self, source, files, training=False)
        path, cells = next(iter(files.items()))
        complete = set(map(key, needed)) <= set(map(key, cells))  # or else that is the message
        if _is_one_table(source) and complete and not find(self.subject, cells):
            known = matching([*needed, *ignored, *filter(None, [self.recording])], cells)
            strangers.refuse_unnamed_people(cells.drop(columns=list(known)), path, self.subject)
        return table

    @property
    def worded(self) -> list[str]:
        """The columns whose codes a file may spell out in words."""
        return [self.label, *filter(None, [self.group]), *self.covariates]

    def _require_recordings_and_groups(self, table: OwnedTable) -> None:
        if self.recording:
            require(self.recording, table.cells, "recording", table.place)
        if self.group and not table.groups:
            require(self.group, table.cells, "group", table.place)
        if self.group or self._in_pattern("group"):
            remedy = "Fill it in; a person who belongs to none gets a group of their own."
            subjects.require_each(table.cells, table.owners, table.groups, "group", remedy)

    def _in_pattern(self, part: str) -> bool:
        return part in re.compile(self.pattern or "").groupindex


def _is_one_table(source: Source) -> bool:
    return isinstance(source, pd.DataFrame) or source.is_file()
