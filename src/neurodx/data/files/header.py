"""From a grid of cells to a table: the rows of data, under the names of their columns."""

import re
from collections import Counter
from itertools import accumulate, zip_longest
from pathlib import Path
from statistics import median_high

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from neurodx.data.files.names import GAPS, as_text, key, tidy
from neurodx.data.files.numbers import UNIT, counts_rows, is_number
from neurodx.errors import UserError

INDEX = "unnamed index"  # a saved index that does more than count rows: it may name people
_NO_NAME = re.compile(r"|unnamed:\d+(\.\d+)?|\.\.\.1")  # as pandas and R fill it in

Row = list[str]

_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average", "median", "sd"}


def under_header(
    grid: pd.DataFrame, expected: tuple[str, ...], place: Path | str, header: Row | None = None
) -> pd.DataFrame:
    """The data, without titles, empty rows, comments, repeated headers and saved row numbers."""
    grid = without_blank_rows(grid)
    if header is None:
        start, header = find_header(_first_rows(grid), set(map(key, expected)))
        grid = grid.iloc[start:]
        if header:
            grid = without_repeats_of(header, grid)
        grid = without_remarks(grid)
    if grid.empty:
        raise UserError(f"{place}: empty, with no rows of data. Check that it is the right file.")
    if header is None:
        return _numbered(grid)
    return _named(grid, [tidy(name) for name in header], place)


def has_header(table: pd.DataFrame) -> bool:
    return not isinstance(table.columns, pd.RangeIndex)


def _first_rows(grid: pd.DataFrame, count: int = 60) -> list[Row]:
    columns = [pa.array(cells.array)[:count].to_pylist() for _, cells in grid.items()]
    rows = zip(*columns, strict=True)
    return [[cell.strip() for cell in row if isinstance(cell, str)] for row in rows]


def _numbered(grid: pd.DataFrame) -> pd.DataFrame:
    """Without a header, the columns that hold anything are called 0, 1, …."""
    [first] = _first_rows(grid, 1)
    if len(first) < grid.shape[1] or not all(first):
        grid = grid.loc[:, [filled(cells).any() for _, cells in grid.items()]]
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
    unique = _told_apart(list(names.values()), place)
    grid = grid if len(names) == grid.shape[1] else grid.iloc[:, list(names)]
    return grid.set_axis(pd.Index(unique, dtype=object), axis=1)


def _has_row_numbers_of_r(grid: pd.DataFrame, header: Row) -> bool:
    """R writes no header cell above them, so that the header is one short."""
    first, last = grid.iloc[:, 0], grid.iloc[:, -1]
    if len(header) != grid.shape[1] - 1 or last.hasnans or not filled(last).any():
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


def find_header(rows: list[Row], expected: set[str]) -> tuple[int, Row | None]:
    """The position of the first row of data, and the header, if there is one."""
    if not rows:
        return 0, None
    merits = _candidates(rows, expected)
    if not merits:
        first_with_numbers = next(at for at, row in enumerate(rows) if any(map(is_number, row)))
        return first_with_numbers, None
    best = max(merits, key=merits.__getitem__)
    for lower in (best + 1, best):
        if lower in merits and (joined := joined_header(rows, lower, expected)):
            return joined
    start = best + 1
    if start < len(rows) and _are_units(rows[start], rows[start + 1 :]):
        start += 1
    return start, rows[best]


def _candidates(rows: list[Row], expected: set[str]) -> dict[int, int]:
    """The rows of names above the data. Each scores its distinct names, expected ones twice."""
    widths = [sum(map(bool, row)) for row in rows]
    usual_width = median_high(widths[len(rows) // 2 :])
    merits: dict[int, int] = {}
    for at, row in enumerate(rows):
        is_title = 2 * widths[at] < usual_width
        if is_title:
            continue
        known = len(expected.intersection(map(key, row))) if expected else 0
        if known or not any(map(is_number, row)) or _is_axis(row, rows[-1]):
            merits[at] = len(set(row) - {""}) + known
            continue
        # A row with numbers under a narrow row of words may still be part of the title.
        under_narrow_row = bool(merits) and widths[max(merits)] < usual_width - 1
        if widths[at] >= usual_width and not under_narrow_row:
            break
    return merits


def _is_axis(row: Row, data: Row) -> bool:
    """Sample numbers or times as column names."""
    return _rises_evenly(row) and not _rises_evenly(data)


def _rises_evenly(row: Row) -> bool:
    """All its numbers, three or more, go up in even steps from 0 or 1."""
    axis = [float(cell.replace(",", ".")) for cell in row if re.fullmatch(r"\d+([.,]\d+)?", cell)]
    if len(axis) < max(3, sum(map(is_number, row))) or axis[0] not in (0, 1):
        return False
    steps = np.diff(axis)
    return bool(steps[0] > 0 and np.allclose(steps, steps[0]))


def _are_units(row: Row, below: list[Row]) -> bool:
    return all(
        _is_unit(cell, [each[at] for each in below if at < len(each)])
        for at, cell in enumerate(row)
    )


def _is_unit(cell: str, column: list[str]) -> bool:
    """A usual unit, or else a word above a column of numbers."""
    if re.fullmatch(rf"|-|[(\[].*[)\]]|{UNIT}", cell):
        return True
    starts_as_number = re.match(r"\W*\d(?!/)", cell)  # but 1/min is a unit
    if starts_as_number or cell.lower() in GAPS:
        return False
    filled = [each for each in column if each.lower() not in GAPS]
    return bool(filled) and all(map(is_number, filled))


def joined_header(
    rows: list[list[str]], lower: int, expected: set[str]
) -> tuple[int, list[str]] | None:
    """The first row of data and the names, where it takes both rows to tell the columns apart."""
    if lower < 1 or any(map(is_number, rows[lower - 1])):
        return None
    pairs = list(zip_longest(rows[lower - 1], rows[lower], fillvalue=""))
    above, below = [upper for upper, _ in pairs], [name for _, name in pairs]
    used = [pair for pair in pairs if any(pair)]
    upper_row_suffices = all(upper for upper, _ in used) and not _repeats(above)
    if not _repeats(below) or upper_row_suffices:
        return None
    spanning = list(accumulate(above, _merged))
    names = [
        _name(span if name else own, name, expected)
        for span, own, name in zip(spanning, above, below, strict=True)
    ]
    if _repeats(names):
        return None
    start = lower + 1
    # Below such a header, pandas gives the name of its index a row of its own.
    if start < len(rows) and not any(rows[start][1:]) and not is_number(rows[start][0]):
        return start + 1, [rows[start][0], *names[1:]]
    first = [row[0] for row in rows[start:]]
    if first == list(map(str, range(len(first)))) and key(names[0]) not in expected:
        return start, ["", *names[1:]]  # above row numbers stand the names of the header's rows
    return start, names


def _merged(earlier: str, cell: str) -> str:
    """A spreadsheet holds a merged cell's text in its first column only."""
    return cell or earlier


def _name(upper: str, lower: str, expected: set[str]) -> str:
    known = [name for name in (lower, upper) if key(name) in expected]
    joined = f"{upper} {lower}".strip()
    return known[0] if known and key(joined) not in expected else joined


def _repeats(names: list[str]) -> bool:
    keys = [key(name) for name in names if name]
    return len(set(keys)) < len(keys)


def filled(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "iuf":
        return cells.notna().to_numpy()
    lengths = pc.binary_length(pc.utf8_trim_whitespace(pa.array(cells.array)))
    return np.asarray(lengths) > 0


def without_blank_rows(grid: pd.DataFrame) -> pd.DataFrame:
    return _without(grid, _blank_rows(grid))


def without_repeats_of(header: list[str], grid: pd.DataFrame) -> pd.DataFrame:
    """Files that were joined end to end bring their headers along."""
    column, longest = max(enumerate(header[: grid.shape[1]]), key=lambda each: len(each[1]))
    suspects = np.flatnonzero(np.asarray(pc.ends_with(pa.array(grid[column].array), longest)))
    if not len(suspects):
        return grid
    names = list(map(key, header))
    rows = grid.iloc[suspects, : len(names)].fillna("").to_numpy()
    return _without(grid, suspects[[list(map(key, row)) == names for row in rows]])


def without_remarks(grid: pd.DataFrame) -> pd.DataFrame:
    """Comments that start with #; and below the data, totals and lines of text."""
    if grid.shape[1] < 3:
        return grid
    first_cells = grid[0].array
    lines_of_text = set(_blank_rows(grid, skip=1))

    def is_total(at: int) -> bool:
        cell = first_cells[at]
        return cell.strip(" :").lower() in _TOTALS and (first_cells == cell).sum() == 1

    end = len(grid)
    while end > 1 and (end - 1 in lines_of_text or is_total(end - 1)):
        end -= 1
    comments = [at for at in lines_of_text if at < end and first_cells[at].startswith("#")]
    return _without(grid, np.array([*comments, *range(end, len(grid))], dtype=int))


def _blank_rows(grid: pd.DataFrame, skip: int = 0) -> np.ndarray:
    """Positions of the rows with nothing past `skip` columns. Each column narrows the search."""
    blank = np.arange(len(grid))
    for column in range(skip, grid.shape[1]):
        cells = grid[column] if len(blank) == len(grid) else grid[column].iloc[blank]
        blank = blank[~filled(cells)]
        if not len(blank):
            break
    return blank


def _without(grid: pd.DataFrame, positions: np.ndarray) -> pd.DataFrame:
    return grid.drop(index=grid.index[positions]) if len(positions) else grid
