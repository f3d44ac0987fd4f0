"""What any device's columns show, whoever made it; and folders with a file for each sensor."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.files import vendors
from neurodx.data.files.channels import (
    CLOCK,
    Stamped,
    interpolated,
    is_slower,
    on_one_clock,
    slower_note,
)
from neurodx.data.files.clock import FEWEST_SAMPLES, LONGEST_PAUSE, clock_in
from neurodx.data.files.exports import bare, called, with_gaps, without_samples
from neurodx.data.files.formats import stem_of
from neurodx.data.files.names import as_text
from neurodx.data.files.numbers import plain_numbers
from neurodx.data.files.remarks import filled
from neurodx.data.files.tables import Table, notes_of
from neurodx.data.files.vendors import FOLDERS, POINT_FLAGS, Folder
from neurodx.errors import UserError

ATMOSPHERE = np.array([101.325, 1013.25, 101_325])  # in kPa, hPa and Pa
_FLAG = re.compile(rf"(.*[\W\d]|)({'|'.join(POINT_FLAGS)})( ?\d*)")


def as_measured(table: Table) -> Table:
    """With gaps for the points that were not seen, and a word for what is no measurement."""
    table = _without_unseen_points(table)
    cells = table.cells
    clock = table.clock or clock_in(cells, None, "")
    if not (table.rate or (clock and len(cells) >= FEWEST_SAMPLES and _are_samples(cells))):
        return table
    patterns = vendors.IN_ANY_SIGNAL.items()
    found = {name: what for what, pattern in patterns for name in called(pattern, cells)}
    if called(vendors.MOTION, cells):
        air = [name for name in called(vendors.PRESSURE, cells) if _is_air(cells[name])]
        found |= dict.fromkeys(called(vendors.BESIDE_MOTION, cells) + air, vendors.SURROUNDINGS)
    table = _with_slower_channels(replace(table, unmeasured={**found, **table.unmeasured}))
    for flag in called(vendors.VALID, cells):
        invalid = as_text(cells[flag]).str.strip().str.lower().isin(["0", "false"]).to_numpy()
        table = without_samples(table, invalid, clock)
    return table


def _are_samples(cells: pd.DataFrame) -> bool:
    """In a table of visits or of people, the time does not go on from row to row."""
    stamps = cells[clock_in(cells, None, "") or cells.columns[0]].iloc[:FEWEST_SAMPLES]
    numbers = plain_numbers(stamps)
    if numbers is None:
        return bool(stamps.str.contains(r"\d:\d\d").mean() > 0.9)
    return bool(np.mean(np.diff(numbers) >= 0) > 0.9 and numbers[-1] > numbers[0])


def _is_air(cells: pd.Series) -> bool:
    values = plain_numbers(cells)
    if values is None or not len(values := values[values > 0]):
        return False
    low, high = np.quantile(values, [0.01, 0.99])
    return bool(high < 1.02 * low and ((low > 0.6 * ATMOSPHERE) & (high < 1.1 * ATMOSPHERE)).any())


def _without_unseen_points(table: Table) -> Table:
    """A flag from 0 to 1 stands beside its point's x and y."""
    names = {bare(name): name for name in table.cells}
    flags, lost = {}, dict[str, np.ndarray]()
    for found in filter(None, map(_FLAG.fullmatch, names)):
        before, word, after = found.groups()
        axes = [names[each] for axis in "xyz" if (each := before + axis + after) in names]
        # Beside a lone x and y, p may be a pen's pressure.
        if len(axes) < 2 or not (before or after or len(word) > len("score")):
            continue
        sure = plain_numbers(table.cells[names[found[0]]])
        if sure is not None and not ((sure < 0) | (sure > 1.5)).any():  # a heat map may pass 1
            flags[names[found[0]]] = vendors.VALIDITY
            lost |= {name: lost.get(name, False) | (sure < POINT_FLAGS[word]) for name in axes}
    if not flags:
        return table
    table = replace(table, unmeasured={**table.unmeasured, **flags})
    return with_gaps(table, lost).with_notes(["Points that were hardly seen are taken as gaps."])


def _with_slower_channels(table: Table) -> Table:
    """Those with a sample in every so many rows, which would else count as mostly missing."""
    cells, slower = table.cells, {}
    rows = np.arange(len(cells), dtype=float)
    for name in cells:
        if name in table.unmeasured or filled(cells[name].iloc[:FEWEST_SAMPLES]).all():
            continue
        values = plain_numbers(cells[name])
        if values is not None and is_slower(~np.isnan(values)):
            slower[name] = interpolated(rows, values, rows)
    return table.with_cells(cells.assign(**slower)).with_notes(slower_note(list(slower)))


def export_in(folder: Path) -> Folder | None:
    return next((each for each in FOLDERS if all((folder / n).is_file() for n in each.signs)), None)


def joined_sensors(tables: Mapping[Path, Table], export: Folder, events: pd.DataFrame) -> Table:
    """On the clock of the fastest. `events` has the export's table of starts and pauses."""
    groups = []
    for path, table in tables.items():
        numbers = {name: plain_numbers(cells) for name, cells in table.cells.items()}
        clock = table.clock or clock_in(table.cells, None, "") or table.cells.columns[0]
        if (seconds := numbers[clock]) is None:
            raise UserError(f"{path}: '{clock}' holds no seconds. Export it again.")
        # The name of a channel such as x does not tell its sensor.
        channels = {
            f"{stem_of(path)} {name}" if len(bare(name).split()) == 1 else name: values
            for name, values in numbers.items()
            if values is not None and name != clock and name not in table.unmeasured
        }
        groups.append(Stamped(seconds, channels))
    joined = on_one_clock(groups, next(iter(tables)))
    _, column, start = export.pauses
    if column in events and (times := plain_numbers(events[column])) is not None:
        # The clock stands still in a pause.
        starts, seconds = times[events.iloc[:, 0] == start][1:], joined.cells[CLOCK]
        seconds = seconds + LONGEST_PAUSE * np.searchsorted(starts, seconds)
        joined = joined.with_cells(joined.cells.assign(**{CLOCK: seconds}))
    notes = [f"Read as an export of {export.name}.", *notes_of(tables.values())]
    return joined.with_notes(dict.fromkeys(notes))
