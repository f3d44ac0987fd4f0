"""Finding the header among the first rows of a file."""

import re
from statistics import median_high

import numpy as np

from neurodx.data.files.names import GAPS, key
from neurodx.data.files.numbers import UNIT, is_number
from neurodx.data.files.two_rows import joined_header

Row = list[str]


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
