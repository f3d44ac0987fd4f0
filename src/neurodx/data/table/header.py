"""Finding the header in a grid of cells, and the rows of data under it."""

import re
from collections import Counter
from pathlib import Path
from statistics import median_high

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from neurodx.data.table.names import GAPS, as_text, key, tidy
from neurodx.data.table.numbers import UNIT, counts_rows, is_number
from neurodx.errors import UserError

Row = list[str]
INDEX = "unnamed index"  # a saved index that does more than count rows: it may name people
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average", "median", "sd"}


def under_header(
    grid: pd.DataFrame, expected: tuple[str, ...], place: Path | str, header: Row | None = None
) -> pd.DataFrame:
    """The data, without titles, empty rows, comments, repeated headers and saved row numbers."""
    grid = _without(grid, _blank_rows(grid))
    if header is None:
        top = zip(
            *(pa.array(cells.array)[:60].to_pylist() for _, cells in grid.items()), strict=True
        )
        rows = [[cell.strip() for cell in row if isinstance(cell, str)] for row in top]
        start, header = _find_header(rows, set(map(key, expected)))
        grid = grid.iloc[start:]
        if header:
            grid = _without(grid, _repeats_of(header, grid))
        grid = _without(grid, _remarks(grid))
    if grid.empty:
        raise UserError(f"{place}: empty, with no rows of data. Check that it is the right file.")
    if header is None:
        full = len(rows[-1]) == grid.shape[1] and all(rows[-1])
        grid = grid if full else grid.loc[:, [_filled(cells).any() for _, cells in grid.items()]]
        return grid.set_axis(range(grid.shape[1]), axis=1)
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
    units = at + 1 < len(rows) and _are_units(rows[at + 1], rows[at + 2 :])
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


def _are_units(row: Row, below: list[Row]) -> bool:
    """Each cell is a usual unit, or else a word above a column of numbers."""

    def is_unit(at: int, cell: str) -> bool:
        if re.fullmatch(rf"|-|[(\[].*[)\]]|{UNIT}", cell):
            return True
        column = [each[at] for each in below if at < len(each) and each[at].lower() not in GAPS]
        is_word = not re.match(r"\W*\d(?!/)", cell) and cell.lower() not in GAPS
        return is_word and bool(column) and all(map(is_number, column))

    return all(is_unit(at, cell) for at, cell in enumerate(row))


def _filled(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "iuf":
        return cells.notna().to_numpy()
    lengths = pc.binary_length(pc.utf8_trim_whitespace(pa.array(cells.array)))
    return np.asarray(lengths) > 0


def _blank_rows(grid: pd.DataFrame, skip: int = 0) -> np.ndarray:
    """Positions of the rows with nothing past `skip` columns. Each column narrows the search."""
    found = np.arange(len(grid))
    for at in range(skip, grid.shape[1]):
        cells = grid[at] if len(found) == len(grid) else grid[at].iloc[found]
        if not len(found := found[~_filled(cells)]):
            break
    return found


def _repeats_of(header: Row, grid: pd.DataFrame) -> np.ndarray:
    """Files that were joined end to end bring their headers along."""
    at, name = max(enumerate(header[: grid.shape[1]]), key=lambda each: len(each[1]))
    found = np.flatnonzero(np.asarray(pc.ends_with(pa.array(grid[at].array), name)))
    if not len(found):
        return found
    names = list(map(key, header))
    rows = grid.iloc[found, : len(names)].fillna("").to_numpy()
    return found[[list(map(key, row)) == names for row in rows]]


def _remarks(grid: pd.DataFrame) -> np.ndarray:
    """Comments that start with #; and below the data, totals and lines of text."""
    if grid.shape[1] < 3:
        return np.array([], dtype=int)
    first, lone = grid[0].array, set(_blank_rows(grid, skip=1))
    end = len(grid)
    while end > 1 and (
        end - 1 in lone
        or (first[end - 1].strip(" :").lower() in _TOTALS and (first == first[end - 1]).sum() == 1)
    ):
        end -= 1
    comments = [at for at in lone if at < end and first[at].startswith("#")]
    return np.array([*comments, *range(end, len(grid))], dtype=int)


def _without(grid: pd.DataFrame, positions: np.ndarray) -> pd.DataFrame:
    return grid.drop(index=grid.index[positions]) if len(positions) else grid


def _named(grid: pd.DataFrame, header: Row, place: Path | str) -> pd.DataFrame:
    last = grid.iloc[:, -1]
    one_short = len(header) == grid.shape[1] - 1 and not last.hasnans and _filled(last).any()
    if one_short and grid.iloc[:, 0].is_unique and grid.iloc[:, 0].str.isdigit().all():
        header = ["", *header]  # R writes no header cell above its row numbers
    names: dict[int, str] = {}
    for at in range(grid.shape[1]):
        if at < len(header) and not re.fullmatch(r"|unnamed:\d+(\.\d+)?|\.\.\.1", key(header[at])):
            names[at] = header[at]
        elif (filled := _filled(cells := grid.iloc[:, at])).any():
            text = as_text(cells[filled])
            row, cell = next(iter(text.items()))
            if at >= len(header):
                raise UserError(
                    f"{place}, row {row}: more cells than the header has names. "
                    "Name each column, and put quotes around a cell that holds the separator."
                )
            if all(name.startswith(INDEX) for name in names.values()):
                if not (counts_rows(text) or text.str.fullmatch(r"-?\d+[.,]\d+").any()):
                    names[at] = f"{INDEX} {at + 1}"
            elif is_number(cell):
                raise UserError(f"{place}, row {row}: column {at + 1} has no name. Give it one.")
            else:
                names[at] = f"unnamed column {at + 1}"
    for name, count in Counter(map(key, names.values())).items():
        if count > 1:
            twins = " and ".join(f"'{each}'" for each in names.values() if key(each) == name)
            raise UserError(f"{place}: the columns {twins[:100]} have the same name. Rename one.")
    grid = grid if len(names) == grid.shape[1] else grid.iloc[:, list(names)]
    return grid.set_axis(pd.Index(list(names.values()), dtype=object), axis=1)
