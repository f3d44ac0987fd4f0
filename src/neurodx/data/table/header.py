"""Finding the header in a grid of cells, and the rows of data under it."""

import re
from collections import Counter
from pathlib import Path
from statistics import median_high

import numpy as np
import pandas as pd

from neurodx.data.table.names import as_names, as_text, key, tidy
from neurodx.data.table.numbers import is_number
from neurodx.errors import UserError

Row = list[str]


def under_header(
    grid: pd.DataFrame, expected: tuple[str, ...], place: Path | str, header: Row | None = None
) -> pd.DataFrame:
    """The data, without titles, empty rows, comments, repeated headers and a saved index."""
    grid = _without(grid, _rows_like(grid, [""] * grid.shape[1]))
    if header is None:
        top = grid.head(60).to_numpy()
        rows = [[tidy(cell) for cell in row if isinstance(cell, str)] for row in top]
        start, header = _find_header(rows, set(map(key, expected)))
        grid = grid.iloc[start:]
        if header:
            grid = _without(grid, _rows_like(grid, header))
        grid = _without(grid, _remarks(grid))
    if grid.empty:
        raise UserError(f"{place}: empty, with no rows of data. Check that it is the right file.")
    if header is None:
        filled = [name for name, cells in grid.items() if _filled(cells).any()]
        return grid[filled].set_axis(range(len(filled)), axis=1)
    return _named(grid, [tidy(name) for name in header], place)


def has_header(table: pd.DataFrame) -> bool:
    return not isinstance(table.columns, pd.RangeIndex)


def _find_header(rows: list[Row], expected: set[str]) -> tuple[int, Row | None]:
    """Where the data starts, and the fullest row of names above it."""
    if not rows:
        return 0, None
    widths = [sum(map(bool, row)) for row in rows]
    usual = median_high(widths[len(rows) // 2 :])
    merits = {}
    for at, row in enumerate(rows):
        if 2 * widths[at] < usual:
            continue
        known = len(expected.intersection(map(key, row))) if expected else 0
        if known or not any(map(is_number, row)) or _is_axis(row, rows[-1]):
            merits[at] = len(set(row) - {""}) + known
        elif widths[at] >= usual and (not merits or widths[max(merits)] >= usual - 1):
            break
    if not merits:
        return next(at for at, row in enumerate(rows) if any(map(is_number, row))), None
    at = max(merits, key=merits.__getitem__)
    units = at + 1 < len(rows) and all(map(_is_unit, rows[at + 1]))
    return at + 1 + units, rows[at]


def _is_axis(row: Row, last: Row) -> bool:
    """Sample numbers or times as column names: even steps from 0 or 1, unlike the data."""

    def even(cells: Row) -> bool:
        axis = [
            float(cell.replace(",", ".")) for cell in cells if re.fullmatch(r"\d+([.,]\d+)?", cell)
        ]
        if len(axis) < max(3, sum(map(is_number, cells))) or axis[0] not in (0, 1):
            return False
        return axis[1] > axis[0] and np.allclose(np.diff(axis), axis[1] - axis[0])

    return even(row) and not even(last)


def _is_unit(cell: str) -> bool:
    return bool(re.fullmatch(r"|[(\[].*[)\]]|[mµ]?s|sec|%|°|deg|[cm]?m|kg|Hz|(m|°|deg)/s", cell))


def _filled(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "iuf":
        return cells.notna().to_numpy()
    return (as_text(cells).str.strip() != "").to_numpy()


def _rows_like(grid: pd.DataFrame, row: Row) -> np.ndarray:
    """Positions of the rows that read like this one. Each column narrows the search."""
    found = np.arange(len(grid))
    for (_, cells), wanted in zip(grid.items(), row, strict=False):
        cells = cells if len(found) == len(grid) else cells.iloc[found]
        found = found[np.asarray(as_names(cells) == wanted) if wanted else ~_filled(cells)]
        if not len(found):
            break
    return found


def _remarks(grid: pd.DataFrame) -> np.ndarray:
    """Rows with one cell of text, which starts with # or has no data below it."""
    if grid.shape[1] < 3:
        return np.array([], dtype=int)
    lone = _rows_like(grid.iloc[:, 1:], [""] * grid.shape[1])
    below = lone == np.arange(len(grid) - len(lone), len(grid))
    return lone[below | grid.iloc[lone, 0].str.startswith("#").to_numpy()]


def _without(grid: pd.DataFrame, positions: np.ndarray) -> pd.DataFrame:
    return grid.drop(index=grid.index[positions]) if len(positions) else grid


def _named(grid: pd.DataFrame, header: Row, place: Path | str) -> pd.DataFrame:
    one_short = len(header) == grid.shape[1] - 1 and _filled(grid.iloc[:, -1]).all()
    if one_short and grid.iloc[:, 0].is_unique and grid.iloc[:, 0].str.isdigit().all():
        header = ["", *header]  # R writes no header cell above its row numbers
    names: dict[int, str] = {}
    for at in range(grid.shape[1]):
        if at < len(header) and not re.fullmatch(r"|unnamed:\d+(\.\d+)?|\.\.\.1", key(header[at])):
            names[at] = header[at]
        elif names and (filled := _filled(cells := grid.iloc[:, at])).any():
            row, cell = next(iter(as_text(cells[filled]).items()))
            if at >= len(header):
                raise UserError(
                    f"{place}, row {row}: more cells than the header has names. "
                    "Name each column, and put quotes around a cell that holds the separator."
                )
            if is_number(cell):
                raise UserError(f"{place}, row {row}: column {at + 1} has no name. Give it one.")
    for name, count in Counter(map(key, names.values())).items():
        if count > 1:
            twins = " and ".join(f"'{each}'" for each in names.values() if key(each) == name)
            raise UserError(f"{place}: the columns {twins[:100]} have the same name. Rename one.")
    grid = grid if len(names) == grid.shape[1] else grid.iloc[:, list(names)]
    return grid.set_axis(pd.Index(list(names.values()), dtype=object), axis=1)
