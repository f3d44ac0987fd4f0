"""A grid of cells as the export that it is: with what its title, header and vendor state."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.files import vendors
from neurodx.data.files.channels import Channel, Stamped, at_one_rate, on_one_clock
from neurodx.data.files.clock import FEWEST_SAMPLES, SECONDS, clock_in, outside_pauses, seconds_of
from neurodx.data.files.header import INDEX, named, refuse_empty
from neurodx.data.files.layout import HEAD, Layout, Row, layout_of
from neurodx.data.files.names import as_text, cell_text, find, key, words_in
from neurodx.data.files.numbers import plain_numbers
from neurodx.data.files.remarks import without_blank_rows, without_remarks
from neurodx.data.files.tables import Table, notes_of
from neurodx.data.files.vendors import VENDORS, Vendor
from neurodx.errors import UserError
from neurodx.text.wording import listed

_NO_VENDOR = Vendor("", sign="")
_STATED_RATE = (
    r"^\W*(?:(?:sampl(?:e|ing)|update|frame|data|measurement|capture|export)[ _]?)?"
    r"(?:rate|freq(?:uency)?|fs|fps)(?: ?[(\[]Hz[)\]])?[\s:=]+(\d+(?:[.,]\d+)?)\s?(k?)(?:Hz|fps)?$"
)
_STATED_STEP = (
    r"^\W*(?:(?:sampl(?:e|ing)[ _]?)?(?:interval|period)[\s:=]+|(?=.*/sample$))"
    r"(\d+(?:[.,]\d+)?)\s?(m?)s(?:ec)?(?:/sample)?$"
)
_OWN_CLOCK = r"x|t|time|time ?stamp|.* time series"


def table_of(grid: pd.DataFrame, expected: Collection[str], path: Path) -> Table:
    """From text, indexed by the number of each row."""
    grid = without_blank_rows(grid)
    refuse_empty(grid, path)
    if len(sections := _sections(grid)) > 1:
        tables = [table_of(each, expected, path) for each in sections]
        channels = [each for table in tables for each in _channels(table, path)]
        return at_one_rate(channels, path).with_notes(notes_of(tables))
    grid = sections[0]
    layout = layout_of(grid.iloc[:HEAD], expected)
    return table_under(layout, grid.loc[layout.start :], expected, path)


def table_under(layout: Layout, body: pd.DataFrame, expected: Collection[str], path: Path) -> Table:
    """`body` has the rows from the layout's start on, as text or as numbers."""
    title = layout.title
    vendor = next((each for each in VENDORS if _found(each.sign, title)), _NO_VENDOR)
    body, notes = without_remarks(body, layout, path)
    if layout.names is None:
        _refuse_unnamed_strides(layout, body.shape[1], path)
    header = _header(layout, body.shape[1], vendor, set(map(key, expected)))
    clocks = _own_clocks(header or [])
    if header and clocks:
        header = [f"{name} {at}" if at in clocks else name for at, name in enumerate(header)]
    cells, names = named(body, header, path)
    units = {names[at]: unit for at, unit in enumerate(layout.units) if unit and at in names}
    table = Table(cells, units=units, notes=(*layout.notes, *notes))
    if header is None:  # so that the title can tell only the rate
        return replace(table, rate=_rate_of(vendor, title))
    if clocks:
        table = _by_own_clocks(table, [names[at] for at in clocks], path)
    elif layout.rates:
        rates = {names[at]: rate for at, rate in enumerate(layout.rates) if at in names}
        table = _by_own_rates(table, rates, path)
    elif rate := _rate_of(vendor, title):
        table = replace(table, rate=rate)
    else:
        table = _with_likely_rate(table, _stated_rate(title))
    return _as_vendor_says(_turned(table, expected, path), vendor)


@lru_cache(maxsize=2**15)
def bare(name: str) -> str:
    """A column's name as the vendors' patterns see it."""
    return " ".join(words_in(re.sub(r"[(\[][^()\[\]]*[)\]]\s*$", "", name)).split())


def called(pattern: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, bare(name))] if pattern else []


def with_gaps(table: Table, lost: dict[str, np.ndarray]) -> Table:
    """`lost` marks rows, by column."""
    cells = table.cells.copy(deep=False)
    for name, rows in lost.items():
        if rows.any():
            own = cells[name]
            cells[name] = own.mask(rows) if own.dtype.kind in "iuf" else own.mask(rows, "")
    return table.with_cells(cells)


def without_samples(table: Table, lost: np.ndarray, clock: str | None) -> Table:
    """With gaps in these rows, in each column of measurements."""
    names = [name for name in table.cells if name not in table.unmeasured and name != clock]
    amounts = [name for name in names if plain_numbers(table.cells[name]) is not None]
    return with_gaps(table, dict.fromkeys(amounts, lost))


def _found(pattern: str, title: str) -> re.Match[str] | None:
    return re.search(pattern, title, re.MULTILINE | re.IGNORECASE) if pattern else None


def _sections(grid: pd.DataFrame) -> list[pd.DataFrame]:
    """Vicon writes one table below the other, each at its own rate. Its events are no signal."""
    if not has_sections(grid):
        return [grid]
    starts = np.flatnonzero(grid[0].str.fullmatch(f"{vendors.VICON_SECTIONS}|Events"))
    sections = [grid.iloc[start:end] for start, end in pairwise([*starts, len(grid)])]
    return [each for each in sections if len(each) > 5 and each.iloc[0, 0] != "Events"] or [grid]


def has_sections(grid: pd.DataFrame) -> bool:
    first = grid[0].iloc[:2].tolist()
    return bool(re.fullmatch(rf"({vendors.VICON_SECTIONS}|Events) [\d.,]+", " ".join(first)))


def _channels(table: Table, path: Path, rates: dict[str, float] | None = None) -> list[Channel]:
    channels = []
    for name in table.cells:
        rate = table.rate if rates is None else rates.get(name)
        if rate and rate > 0 and name not in table.unmeasured:
            values = _numbers(table, name, path)
            channels.append(Channel(name, table.units.get(name, ""), rate, values))
    return channels


def _numbers(table: Table, name: str, path: Path) -> np.ndarray:
    if (values := plain_numbers(table.cells[name])) is None:
        raise UserError(f"{path}: column '{name}' holds more than numbers. Export it again.")
    return values


def _header(layout: Layout, width: int, vendor: Vendor, expected: set[str]) -> Row | None:
    """A name that a model or a setting asks for stays as it is."""
    header = layout.names
    markers = _found(vendor.markers, layout.title)
    if markers and not (header and len(set(header)) >= width - 1):
        points = [f"{marker} {axis}" for marker in markers[1].split("\t") for axis in "XYZ"]
        return ["Frame", "Time"][: len(layout.numeric) - len(points)] + points
    if header is None:
        return next((list(each) for each in vendor.headers if len(each) == width), None)
    leading = [own or given for own, given in zip(header, vendor.leading, strict=False)]
    header = [*leading, *header[len(leading) :]]
    if not vendor.varying:
        return header
    plain = [name if key(name) in expected else re.sub(vendor.varying, "", name) for name in header]
    return plain if len(set(plain)) == len(set(header)) else header


def _refuse_unnamed_strides(layout: Layout, width: int, path: Path) -> None:
    """A report's header that names so few columns has passed for a title."""
    for row in layout.above:
        names = list(filter(None, row))
        if called(vendors.MEASURES, names[:1]) and called(vendors.OVERALL, names):
            raise UserError(
                f"{path}: the header names only {len(names)} of {width} columns. "
                f"Number those after '{names[-1]}' 1, 2, 3, …, if each holds a stride."
            )


def _own_clocks(header: Row) -> list[int]:
    """Where each sensor's columns follow a clock of their own, as Delsys writes them."""
    clocks = [at for at, name in enumerate(header) if re.search(r"[(\[]s[)\]]$", name)]
    clocks = [at for at in clocks if called(_OWN_CLOCK, [header[at]])]
    alike = len({bare(header[at]).split()[-1] for at in clocks}) == 1
    return clocks if len(clocks) > 1 and clocks[0] == 0 and alike else []


def _by_own_clocks(table: Table, clocks: list[str], path: Path) -> Table:
    groups: list[Stamped] = []
    for name in table.cells:
        if name in clocks:
            groups.append(Stamped(_numbers(table, name, path), {}))
        else:
            groups[-1].channels[name] = _numbers(table, name, path)
    return replace(on_one_clock(groups, path), units=table.units).with_notes(table.notes)


def _by_own_rates(table: Table, rates: dict[str, float], path: Path) -> Table:
    """Each column begins in the first row, and a slower one ends sooner."""
    if len(stated := {rate for rate in rates.values() if rate > 0}) < 2:
        return replace(table, rate=max(stated, default=None))
    notes = list(table.notes)
    if others := [name for name in table.cells if not rates.get(name, 0) > 0]:
        notes.append(f"Not read, as they have no rate: {listed(others)}.")
    return at_one_rate(_channels(table, path, rates), path).with_notes(notes)


def _rate_of(vendor: Vendor, title: str) -> float | None:
    found = _found(vendor.rate, title)
    return (float(found[1].replace(",", ".")) or None) if found else None


def _stated_rate(title: str) -> float:
    """In Hz; 0 if there is none."""
    if rate := _found(_STATED_RATE, title):
        return float(rate[1].replace(",", ".")) * (1000 if rate[2] else 1)
    step = _found(_STATED_STEP, title)
    if step and (length := float(step[1].replace(",", "."))):
        return (1000 if step[2] else 1) / length
    return 0


def _with_likely_rate(table: Table, rate: float) -> Table:
    """A title may name the rate of the signal that a table of strides was made from."""
    if len(table.cells) < FEWEST_SAMPLES or not rate:
        return table
    clock = clock_in(table.cells, None, "")
    steps = _steps(table.cells[clock]) if clock else np.empty(0)
    if (step := _usual(steps)) is None or step == 1:  # which counts the rows
        return replace(table, rate=rate)
    # Stamps that a computer gave to packets as they came are right only in the long run.
    shown = np.outer([step, steps.mean()], list(SECONDS.values())) * rate
    return replace(table, rate=rate) if (np.abs(shown - 1) < 0.05).any() else table


def _steps(clock: pd.Series) -> np.ndarray:
    first = clock.iloc[:10_000]
    if (stamps := plain_numbers(first)) is None and (stamps := seconds_of(first)) is None:
        return np.empty(0)
    return np.diff(stamps[~np.isnan(stamps)])


def _usual(steps: np.ndarray) -> float | None:
    """The mean outside pauses, for stamps are rounded."""
    if len(steps):
        steps = steps[(steps >= 0) & outside_pauses(steps)]
    return float(steps.mean()) if steps.any() else None


def _turned(table: Table, expected: Collection[str], path: Path) -> Table:
    """A report of one person with a row for each measure gets a column for each."""
    cells = table.cells
    first = cells.columns[:1].tolist()
    below = map(cell_text, cells[first[0]].array[:3]) if find(first[0], expected) else ()
    if any(find(name, expected) for name in below if not find(name, first)):
        raise UserError(
            f"{path}: the people are in columns. Turn the table, so that each is a row."
        )
    over_strides = first[0].startswith(INDEX) and len(called(vendors.EACH_STRIDE, cells)) > 2
    is_expected = not set(map(key, cells)).isdisjoint(map(key, expected))
    if is_expected or not (over_strides or called(vendors.MEASURES, first)):
        return table
    measures = as_text(cells.iloc[:, 0])
    if not measures.is_unique or measures.str.fullmatch(r"\S*\d").all():  # as P01 is a person
        return table
    segments, overall = called(vendors.EACH_SEGMENT, cells), called(vendors.OVERALL, cells)[:1]
    if not segments + overall:
        raise UserError(
            f"{path}: the measures are in rows. Turn the table, so that each has a column."
        )
    text = cells[segments + overall].apply(as_text)
    # A measure of the whole trial, such as its duration, has no value for each stride.
    lone = (text[segments] == "").all(axis=1)
    text.iloc[:, 0] = text.iloc[:, 0].mask(lone, text.iloc[:, -1])
    turned = pd.DataFrame(text[segments or overall].to_numpy().T, dtype="str")
    turned.index += 1
    note = f"Each row is a measure, with its values in {listed(segments or overall, 3)}."
    return Table(named(without_blank_rows(turned), list(measures), path)[0], notes=(note,))


def _as_vendor_says(table: Table, vendor: Vendor) -> Table:
    if vendor is _NO_VENDOR:
        return table
    cells = table.cells
    units = {name: unit for each, unit in vendor.units.items() for name in called(each, cells)}
    unmeasured = {
        name: what for what, each in vendor.unmeasured.items() for name in called(each, cells)
    }
    clock, rate = next(iter(called(vendor.clock, cells)), table.clock), table.rate
    if clock and vendor.ticks and not rate and (step := _usual(_steps(cells[clock]))):
        rate = float(f"{vendor.ticks / step:.4g}")
    units |= table.units
    table = replace(table, rate=rate, units=units, unmeasured=unmeasured, clock=clock)
    note = f"Read as an export of {vendor.name}."
    return _without_unseen(table, vendor).with_notes([note])


def _without_unseen(table: Table, vendor: Vendor) -> Table:
    """With gaps where the device saw nothing."""
    cells, lost = table.cells, dict[str, np.ndarray]()

    def are_zero(names: list[str]) -> np.ndarray:
        return np.asarray(np.all([plain_numbers(cells[name]) == 0 for name in names], axis=0))

    if flags := called(vendor.valid, cells):
        table = without_samples(table, are_zero(flags), table.clock)
    if vendor.lost_at_zero:
        for name in called(".* x", cells):
            axes = [each for axis in "XYZ" if (each := name[:-1] + axis) in cells]
            lost |= dict.fromkeys(axes, are_zero(axes))
    return with_gaps(table, lost)
