"""A file, a folder or a DataFrame as one table, with the owner of each row."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from neurodx.data.files import bids
from neurodx.data.files.cells import IN_MEMORY
from neurodx.data.files.codes import without_marks
from neurodx.data.files.folders import located
from neurodx.data.files.formats import stem_of
from neurodx.data.files.grid import add_notes
from neurodx.data.files.names import as_labels, find
from neurodx.data.people import strangers, subjects
from neurodx.data.people.labels import LabelsTable, data_and_labels
from neurodx.data.people.naming import Whose, refuse_namesakes, whose_files
from neurodx.data.people.owned import OwnedTable
from neurodx.data.people.rows import whose_rows
from neurodx.data.reader import existing

if TYPE_CHECKING:
    from neurodx.data.people.tables import Layout

Source: TypeAlias = Path | pd.DataFrame
Tables = dict[Path, pd.DataFrame]


def files_of(
    layout: "Layout", source: Source, expected: Sequence[str]
) -> tuple[Tables, Path | None]:
    """The cells of each file, and a folder's own table of labels."""
    if isinstance(source, pd.DataFrame):
        return {Path(IN_MEMORY): layout.files.frame(source)}, None
    alone = existing(source).is_file()
    paths, labels_file = [source], None
    if not alone:
        paths, labels_file = data_and_labels(source, layout.labels, layout.files)
    files = layout.files.tables(
        paths, source, (layout.subject, layout.label, *expected), layout.worded
    )
    if not alone:
        add_notes(files[paths[0]], layout.files.unread(source, [*paths, labels_file or source]))
    return files, labels_file


def owned(layout: "Layout", source: Source, files: Tables, training: bool) -> OwnedTable:
    """A file without a subject column is one person's, named after it."""
    in_memory = isinstance(source, pd.DataFrame)
    root = Path(IN_MEMORY) if isinstance(source, pd.DataFrame) else source

    def convention(path: Path) -> Whose:
        apart = not training or _numbered_in_its_class(layout, path, files[path])
        return Whose("subject" if in_memory else stem_of(path), folder=path.parent.name * apart)

    nameless = [path for path, cells in files.items() if not find(layout.subject, cells)]
    pattern = layout.pattern or bids.pattern_for(list(files))
    must_fit = training and not layout.outside
    whose = whose_files(nameless, root, convention, pattern, must_fit)
    refuse_namesakes(whose)
    tables = {str(path): cells for path, cells in files.items()}
    for path in nameless:
        strangers.refuse_several_people(files[path], path, layout.subject)
        tables[str(path)] = with_column(files[path], layout.subject, whose[path].subject)
    cells = located(tables)
    rows = whose_rows(cells[find(layout.subject, cells)], whose, root, pattern, must_fit)
    labels = rows.stated("label", _column(cells, layout.label), layout.label_changes)
    groups = rows.stated("group", _column(cells, layout.group)) if training else {}
    recordings = rows.recordings(_column(cells, layout.recording))
    cells = without_marks(cells, layout.missing)
    covariates = _covariates(layout, cells, rows.owners)
    return OwnedTable(str(root), tables, cells, rows.owners, recordings, labels, groups, covariates)


def _numbered_in_its_class(layout: "Layout", path: Path, cells: pd.DataFrame) -> bool:
    labels = as_labels(cells[column]).categories if (column := find(layout.label, cells)) else ()
    return bool(re.search(r"\d", stem_of(path)) and find(path.parent.name, labels))


def joined(layout: "Layout", table: OwnedTable, second: LabelsTable) -> OwnedTable:
    """With the labels, groups and covariates of a table that has a row for each subject."""
    people = table.owners.categories
    names = second.names(people)
    given = _covariates(layout, without_marks(second.cells, layout.missing), second.people)
    covariates = {name: pd.Series(names).map(values) for name, values in given.items()}
    groups = table.groups
    if (column := _column(second.cells, layout.group)) is not None and not groups:
        listed = subjects.stated(column, second.people, "group")
        groups = {subject: listed[name] for subject, name in names.items() if name in listed}
    labels = second.labels(people, table.labels)
    return replace(table, labels=labels, groups=groups, covariates=covariates | table.covariates)


def _covariates(
    layout: "Layout", cells: pd.DataFrame, owners: pd.Categorical
) -> dict[str, pd.Series]:
    return {
        name: subjects.covariate_of(cells[column], owners, layout.decimal)
        for name in layout.covariates
        if (column := find(name, cells))
    }


def _column(cells: pd.DataFrame, name: str | None) -> pd.Series | None:
    return cells[found] if name and (found := find(name, cells)) else None


def with_column(cells: pd.DataFrame, name: str, value: str) -> pd.DataFrame:
    wider = pd.concat([cells, pd.Series(value, cells.index, name=name)], axis=1)
    wider.attrs = cells.attrs
    return wider
