"""Numbers that were handed out, and not measured: counters, clocks, serial numbers and dates."""

import numpy as np
import pandas as pd

from neurodx.data.files.words import counts_steps

MOST_ROWS = 100_000  # that are looked at


def clocks(columns: dict[str, np.ndarray], owners: np.ndarray) -> set[str]:
    """The columns that count rows or tell the time, through the file or anew for each owner."""
    order = np.argsort(owners, kind="stable")[:MOST_ROWS]
    return {
        name
        for name, values in columns.items()
        if _numbers_the_rows(values) or _ticks(name, values[order], owners[order])
    }


def is_serial(values: np.ndarray) -> bool:
    """Whole numbers that rise down the file, or that lie close together and yet never repeat."""
    known = values[:MOST_ROWS][~np.isnan(values[:MOST_ROWS])]
    if len(known) < 12 or not _are_whole(known) or (np.diff(ordered := np.sort(known)) == 0).any():
        return False
    if np.mean(np.diff(known) > 0) >= 0.9:
        return True
    # A measurement hits the same number about as often as each of the six around it.
    neighbours = np.searchsorted(ordered, ordered + 3, side="right") - np.arange(1, len(known) + 1)
    return bool(neighbours.sum() / 6 >= 8)


def are_dates(values: np.ndarray) -> bool:
    """Written like 20240305, with 0 for unknown."""
    if not 19000101 <= np.fmax.reduce(values) <= 20991231:
        return False
    days = np.unique(values[values > 0])
    valid = np.isin(days % 100, range(1, 32)) & np.isin(days // 100 % 100, range(1, 13))
    return bool(days[0] >= 19000101 and valid.all())


def _numbers_the_rows(values: np.ndarray) -> bool:
    """Each row has its own number, in any order."""
    rows = len(values)
    return rows >= 8 and np.ptp(values) == rows - 1 and bool((np.diff(np.sort(values)) == 1).all())


def _ticks(name: str, values: np.ndarray, owners: np.ndarray) -> bool:
    """A measurement that trends still falls now and then, and a clock does not."""
    known = ~np.isnan(values)
    values, owners = values[known], owners[known]
    within = np.diff(owners) == 0
    steps, people = np.diff(values)[within], len(values) - within.sum()
    rises, falls = np.sum(steps > 0), np.sum(steps < 0)
    if rises + falls < 4:
        return False
    if _counts_from_one_start(values, owners, np.flatnonzero(np.append(True, ~within))):
        return True
    if counts_steps(name) and falls <= 0.1 * rises:
        return True
    if rises >= 20 and falls <= 0.02 * rises and _are_whole(values) and rises >= 0.5 * people:
        return True
    if rises >= 20 and not falls and np.mean(np.diff(values) >= 0) >= 0.97 and people >= 8:
        return True  # from person to person too, as a time stamp does
    if rises < people:
        return False
    tick = np.median(steps)
    if tick > 0 and np.mean(np.abs(steps - tick) <= 1e-3 * tick) >= 0.9:
        return True
    return bool(rises >= 0.99 * len(steps) and rises >= 15 * people)


def _counts_from_one_start(values: np.ndarray, owners: np.ndarray, starts: np.ndarray) -> bool:
    """Everyone begins at 0 or 1 and never returns: visits, or days since the first."""
    lowest = np.minimum.reduceat(values, starts)
    if len(starts) < 8 or max(np.mean(lowest == 0), np.mean(lowest == 1)) < 0.9:
        return False
    in_order = (np.diff(values)[np.diff(owners) == 0] >= 0).all()
    returned = np.sum(np.maximum.reduceat(values, starts) > lowest)
    each_once = not pd.DataFrame({"owner": owners, "value": values}).duplicated().any()
    return bool(returned >= 8 and (in_order or each_once))


def _are_whole(values: np.ndarray) -> bool:
    return bool((values == np.round(values)).all())
