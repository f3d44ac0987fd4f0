"""What each column of a table is: a measurement, a covariate, a sample of a curve, or none."""

from collections.abc import Collection, Mapping, Sequence
from enum import Enum

import numpy as np
import pandas as pd

from neurodx.data.files import words
from neurodx.data.files.columns import numbered
from neurodx.data.files.names import as_labels, key
from neurodx.data.files.words import counts_steps
from neurodx.data.people.manifest import Manifest

GLANCE = 8  # rows of each unit, which are enough to clear nearly every measurement
SLIPS = 0.05  # of the people may have a birthday, a new dose or a typing error

MOST_ROWS = 100_000  # that are looked at


class Role(Enum):
    """Each value is how the summary announces such columns."""

    COVARIATE = (
        "Covariates, as facts about the person, and not learned from (data.keep takes one back)"
    )
    IDENTIFIER = "Left out as an identifier or a date (data.keep takes one back)"
    COUNTER = "Left out as a counter, a clock or bookkeeping (data.keep takes one back)"
    TEXT = "Left out as text (data.keep takes one back)"
    CONSTANT = "Left out as the same in every row"
    EMPTY = "Left out as empty"
    IGNORED = "Left out by data.ignore"
    UNCHOSEN = "Left out, as data.features does not name them"


def no_measurements(
    manifest: Manifest,
    numbers: dict[str, np.ndarray],
    text: Collection[str],
    curve: list[np.ndarray],
) -> dict[str, Role]:
    """The role of each of these columns that is no measurement. `curve` holds a waveform."""
    owners = np.asarray(manifest.owners.codes)
    people = len(manifest.owners.categories)
    categories = {name: _category_numbers(manifest.cells[name]) for name in text}
    constant = constant_within(numbers | categories, owners, curve)
    units = owners
    if (parts := manifest.gathered.recordings) is not None:
        recordings = pd.factorize(manifest.recording_numbers)[0]  # in the order of the file
        if len(recordings) >= 3 * len(parts.names):
            units = recordings
            constant |= constant_within(numbers | categories, recordings, curve)
    ticking = clocks(numbers, units)

    def of_number(name: str, values: np.ndarray) -> Role | None:
        if len(values) >= 8 and np.fmin.reduce(values) == np.fmax.reduce(values):
            return Role.CONSTANT
        if _is_bookkeeping(name, values):
            return Role.COUNTER
        if words.mentions_demographics(name):
            return Role.COVARIATE
        if name in ticking:
            return Role.COUNTER
        if name in constant:
            return Role.COVARIATE
        if words.is_identifier(name) or are_dates(values) or is_serial(values):
            return Role.COVARIATE if len(values) == people else Role.IDENTIFIER
        return None

    def of_text(name: str, numbered: np.ndarray) -> Role:
        is_covariate = name in constant or words.is_demographic(name)
        kinds = len(pd.unique(numbered[~np.isnan(numbered)]))
        shared = 1 < kinds <= max(people / 2, 2)  # unlike a name or a remark
        return (
            Role.COVARIATE
            if is_covariate and shared and not words.is_bookkeeping(name)
            else Role.TEXT
        )

    roles = {name: of_number(name, values) for name, values in numbers.items()}
    roles |= {name: of_text(name, values) for name, values in categories.items()}
    return {name: role for name, role in roles.items() if role}


def _category_numbers(cells: pd.Series) -> np.ndarray:
    kinds = as_labels(cells)
    return np.where(kinds == "", np.nan, kinds.codes)


def _is_bookkeeping(name: str, values: np.ndarray) -> bool:
    """A form's status is 0, 1 or 2, and the time to complete a task is not."""
    if key(name).endswith("complete"):
        return bool(np.isin(values[~np.isnan(values)], (0, 1, 2)).all())
    return words.is_bookkeeping(name)


def constant_within(
    columns: dict[str, np.ndarray], units: np.ndarray, others: list[np.ndarray]
) -> set[str]:
    """`units` numbers each row's subject or recording from 0. `others` are known measurements."""
    order = np.argsort(units, kind="stable")
    sizes = np.bincount(units)
    starts = np.cumsum(sizes) - sizes
    glanced = order[starts + np.linspace(0, sizes - 1, GLANCE).astype(int)]  # row × unit

    def varying(values: np.ndarray) -> int:
        return int(np.sum(np.fmin.reduce(values[glanced]) < np.fmax.reduce(values[glanced])))

    several = sizes > 1
    if not any(map(varying, [*columns.values(), *others])):
        return set()  # one row each, however often it is repeated
    return {
        name
        for name, values in columns.items()
        if varying(values) <= SLIPS * several.sum()
        and _is_constant(values[order], starts, usually_several=several.mean() >= 0.5)
    }


def _is_constant(values: np.ndarray, starts: np.ndarray, usually_several: bool) -> bool:
    low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    repeated = (np.add.reduceat(~np.isnan(values), starts, dtype=int) > 1).sum()
    counts = np.unique(low[~np.isnan(low)], return_counts=True)[1]
    tie = ((counts / counts.sum()) ** 2).sum()  # the chance that two people have the same value
    if changing := (low < high).sum():
        return bool(changing <= SLIPS * repeated and tie <= 0.6)  # a rare event is no covariate
    # Where few people came twice, a coarse score may have stayed the same by chance.
    return bool(usually_several or tie**repeated < 0.001)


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


def curve_among(columns: Mapping[str, np.ndarray]) -> list[str]:
    """The longest numbered series, in the order of its numbers, if its values make a curve."""
    series = numbered(columns)
    return series if is_curve([columns[name] for name in series]) else []


def is_curve(samples: Sequence[np.ndarray]) -> bool:
    """They share a scale, and neighbours differ far less than any two samples do.

    Among unrelated columns the ratio is 1, give or take one over the root of their number.
    """
    if len(samples) < 3:
        return False
    step = len(samples[0]) // 500 + 1
    rows = np.ma.masked_invalid(np.column_stack([each[::step] for each in samples]))
    spreads = rows.std(axis=0).compressed()
    if spreads.any() and np.divide(*np.percentile(spreads[spreads > 0], [90, 10])) > 100:
        return False
    ratios = (np.diff(rows, axis=1) ** 2).mean(axis=1) / (2 * rows.var(axis=1, ddof=1))
    limit = np.clip(1 - 2 / np.sqrt(len(samples)), 0.25, 0.75)
    return bool(ratios.count() and np.ma.median(ratios) < limit)
