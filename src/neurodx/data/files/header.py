"""From a grid of cells to the rows of data, under the names of their columns."""

import re
from collections import Counter
from pathlib import Path

import pandas as pd

from neurodx.data.files.layout import Row
from neurodx.data.files.names import as_text, cell_text, key, tidy
from neurodx.data.files.numbers import counts_rows, is_number
from neurodx.data.files.remarks import filled
from neurodx.errors import UserError

INDEX = "unnamed index"  # a saved index that does more than count rows: it may name people
_NO_NAME = re.compile(r"|unnamed:\d+(\.\d+)?|\.\.\.1")  # as pandas and R fill it in


def has_header(table: pd.DataFrame) -> bool:
    return not isinstance(table.columns, pd.RangeIndex)


def refuse_empty(grid: pd.DataFrame, place: Path | str) -> None:
    if grid.empty:
        raise UserError(f"{place}: empty, with no rows of data. Check that it is the right file.")


def named(
    grid: pd.DataFrame, header: Row | None, place: Path | str
) -> tuple[pd.DataFrame, dict[int, str]]:
    """Without saved row numbers; and each name by its position in the header."""
    refuse_empty(grid, place)
    if header is None:
        return _numbered(grid), {}
    shift = int(_has_row_numbers_of_r(grid, header))
    names = _names(grid, [*[""] * shift, *map(tidy, header)], place)
    grid = grid if len(names) == grid.shape[1] else grid.iloc[:, list(names)]
    cells = grid.set_axis(pd.Index(list(names.values()), dtype=object), axis=1)
    return cells, {at - shift: name for at, name in names.items() if at >= shift}


def _numbered(grid: pd.DataFrame) -> pd.DataFrame:
    """Without a header, the columns that hold anything are called 0, 1, …."""
    if not all(cell_text(cell).strip() for cell in grid.iloc[0]):
        grid = grid.loc[:, [filled(cells).any() for _, cells in grid.items()]]
    return grid.set_axis(range(grid.shape[1]), axis=1)


def _names(grid: pd.DataFrame, header: Row, place: Path | str) -> dict[int, str]:
    names: dict[int, str] = {}
    for at in range(grid.shape[1]):
        if at < len(header) and not _NO_NAME.fullmatch(key(header[at])):
            names[at] = header[at]
            continue
        cells = grid.iloc[:, at]
        text = as_text(cells[filled(cells)])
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
    return dict(zip(names, _told_apart(list(names.values()), place), strict=True))


def _has_row_numbers_of_r(grid: pd.DataFrame, header: Row) -> bool:
    """R writes no header cell above them, so that the header is one short."""
    if len(header) != grid.shape[1] - 1:
        return False
    last = grid.iloc[:, -1]
    if not filled(last).any():
        return False
    if last.dtype == "str" and last.hasnans:  # only some rows are longer
        return False
    first = grid.iloc[:, 0]
    return bool(first.is_unique and as_text(first).str.isdigit().all())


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
