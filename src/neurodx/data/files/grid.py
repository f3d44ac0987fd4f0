"""From a grid of cells to a table: the rows of data, under the names of their columns."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa

from neurodx.data.files import clutter
from neurodx.data.files.header import Row, find_header
from neurodx.data.files.names import as_text, key, tidy
from neurodx.data.files.numbers import counts_rows, is_number
from neurodx.errors import UserError

INDEX = "unnamed index"  # a saved index that does more than count rows: it may name people
_NO_NAME = re.compile(r"|unnamed:\d+(\.\d+)?|\.\.\.1")  # as pandas and R fill it in


def under_header(
    grid: pd.DataFrame, expected: tuple[str, ...], place: Path | str, header: Row | None = None
) -> pd.DataFrame:
    """The data, without titles, empty rows, comments, repeated headers and saved row numbers."""
    grid = clutter.without_blank_rows(grid)
    if header is None:
        start, header = find_header(_first_rows(grid), set(map(key, expected)))
        grid = grid.iloc[start:]
        if header:
            grid = clutter.without_repeats_of(header, grid)
        grid = clutter.without_remarks(grid)
    if grid.empty:
        raise UserError(f"{place}: empty, with no rows of data. Check that it is the right file.")
    if header is None:
        return _numbered(grid)
    return _named(grid, [tidy(name) for name in header], place)


def has_header(table: pd.DataFrame) -> bool:
    return not isinstance(table.columns, pd.RangeIndex)


def add_notes(table: pd.DataFrame, notes: Iterable[str]) -> None:
    """Sentences on how it was read travel with a table."""
    table.attrs["notes"] = (*table.attrs.get("notes", ()), *notes)


def notes_of(tables: Iterable[pd.DataFrame]) -> list[str]:
    return list(dict.fromkeys(note for table in tables for note in table.attrs.get("notes", ())))


def _first_rows(grid: pd.DataFrame, count: int = 60) -> list[Row]:
    columns = [pa.array(cells.array)[:count].to_pylist() for _, cells in grid.items()]
    rows = zip(*columns, strict=True)
    return [[cell.strip() for cell in row if isinstance(cell, str)] for row in rows]


def _numbered(grid: pd.DataFrame) -> pd.DataFrame:
    """Without a header, the columns that hold anything are called 0, 1, …."""
    [first] = _first_rows(grid, 1)
    if len(first) < grid.shape[1] or not all(first):
        grid = grid.loc[:, [clutter.filled(cells).any() for _, cells in grid.items()]]
    return grid.set_axis(range(grid.shape[1]), axis=1)


def _named(grid: pd.DataFrame, header: Row, place: Path | str) -> pd.DataFrame:
    if _has_row_numbers_of_r(grid, header):
        header = ["", *header]
    names: dict[int, str] = {}
    for at in range(grid.shape[1]):
        if at < len(header) and not _NO_NAME.fullmatch(key(header[at])):
            names[at] = header[at]
            continue
        cells = grid.iloc[:, at]
        text = as_text(cells[clutter.filled(cells)])
        if text.empty:
            continue
        if at >= len(header):
            raise UserError(
                f"{place}, row {text.index[0]}: more cells than the header has names. "
                "Name each column, and put quotes around a cell that holds the separator."
            )
        leading = all(name.startswith(INDEX) for name in names.values())
        if name := _name_for(text, at + 1, leading, place):
            names[at] = name
    unique = _told_apart(list(names.values()), place)
    grid = grid if len(names) == grid.shape[1] else grid.iloc[:, list(names)]
    return grid.set_axis(pd.Index(unique, dtype=object), axis=1)


def _has_row_numbers_of_r(grid: pd.DataFrame, header: Row) -> bool:
    """R writes no header cell above them, so that the header is one short."""
    first, last = grid.iloc[:, 0], grid.iloc[:, -1]
    if len(header) != grid.shape[1] - 1 or last.hasnans or not clutter.filled(last).any():
        return False
    return bool(first.is_unique and first.str.isdigit().all())


def _name_for(text: pd.Series, number: int, leading: bool, place: Path | str) -> str:
    """A name for a column that has none; "" for a saved index of row numbers or times."""
    if leading:
        are_times = text.str.fullmatch(r"-?\d+[.,]\d+").any()
        return "" if counts_rows(text) or are_times else f"{INDEX} {number}"
    if is_number(text.iloc[0]):
        raise UserError(f"{place}, row {text.index[0]}: column {number} has no name. Give it one.")
    return f"unnamed column {number}"


def _told_apart(names: list[str], place: Path | str) -> list[str]:
    """Namesakes are numbered: `periodEntropy` and `period_entropy`, or a set of measures that
    comes again for a second task. One or two names that recur letter for letter are a slip.
    """
    repeated = [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]
    if 0 < len(repeated) < 3:
        twins = " and ".join(f"'{name}'" for name in names if name.casefold() == repeated[0])
        raise UserError(f"{place}: the columns {twins[:100]} have the same name. Rename one.")
    seen, unique = Counter[str](), names.copy()
    # By spelling, so that a column keeps its number in a file with another order.
    for at, name in sorted(enumerate(names), key=lambda each: each[1].casefold()):
        seen[key(name)] += 1
        if seen[key(name)] > 1:
            unique[at] = f"{name} ({seen[key(name)]})"
    return unique
