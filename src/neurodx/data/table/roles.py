"""What each column of a table is: a measurement, a fact about the person, or neither."""

from collections.abc import Collection
from enum import Enum

import numpy as np
import pandas as pd

from neurodx.data.files import words
from neurodx.data.files.names import as_labels, key
from neurodx.data.people.owned import OwnedTable
from neurodx.data.table.counters import are_dates, clocks, is_serial
from neurodx.data.table.facts import constant_within


class Role(Enum):
    """Each value is how the summary announces such columns."""

    FACT = "Covariates, as facts about the person, and not learned from (data.keep takes one back)"
    IDENTIFIER = "Left out as an identifier or a date (data.keep takes one back)"
    COUNTER = "Left out as a counter, a clock or bookkeeping (data.keep takes one back)"
    TEXT = "Left out as text (data.keep takes one back)"
    CONSTANT = "Left out as the same in every row"
    EMPTY = "Left out as empty"
    IGNORED = "Left out by data.ignore"
    UNCHOSEN = "Left out, as data.features does not name them"


def no_measurements(
    table: OwnedTable,
    numbers: dict[str, np.ndarray],
    text: Collection[str],
    curve: list[np.ndarray],
) -> dict[str, Role]:
    """The role of each of these columns that is no measurement. `curve` holds a waveform."""
    owners = np.asarray(table.owners.codes)
    people = len(table.owners.categories)
    categories = {name: _category_numbers(table.cells[name]) for name in text}
    constant = constant_within(numbers | categories, owners, curve)
    units = owners
    if table.recordings is not None:
        pairs = owners.astype(np.int64) * len(table.recordings.categories) + table.recordings.codes
        recordings, count = pd.factorize(pairs)[0], len(pd.unique(pairs))
        if len(pairs) >= 3 * count:
            units = recordings
            constant |= constant_within(numbers | categories, recordings, curve)
    ticking = clocks(numbers, units)

    def of_number(name: str, values: np.ndarray) -> Role | None:
        if len(values) >= 8 and np.fmin.reduce(values) == np.fmax.reduce(values):
            return Role.CONSTANT
        if _is_bookkeeping(name, values):
            return Role.COUNTER
        if words.mentions_demographics(name):
            return Role.FACT
        if name in ticking:
            return Role.COUNTER
        if name in constant:
            return Role.FACT
        if words.is_identifier(name) or are_dates(values) or is_serial(values):
            return Role.FACT if len(values) == people else Role.IDENTIFIER
        return None

    def of_text(name: str, numbered: np.ndarray) -> Role:
        is_fact = name in constant or words.is_demographic(name)
        kinds = len(pd.unique(numbered[~np.isnan(numbered)]))
        shared = 1 < kinds <= max(people / 2, 2)  # unlike a name or a remark
        return Role.FACT if is_fact and shared and not words.is_bookkeeping(name) else Role.TEXT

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
