"""Which of a table's columns of numbers are measurements, and which follow from the diagnosis."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from neurodx.data import structure
from neurodx.data.columns import MEASUREMENT, Role, Use, Uses, setting
from neurodx.data.files import vendors
from neurodx.data.files.columns import numbered
from neurodx.data.files.exports import called
from neurodx.data.files.names import key
from neurodx.data.meanings import Meaning, may_be_time, meaning_of
from neurodx.data.people import covariates
from neurodx.data.people.manifest import Manifest
from neurodx.data.structure import Spans
from neurodx.data.table.settings import TableSettings
from neurodx.text.wording import listed

FALSE_STOPS = 0.01  # of the tables in which no column goes with the class

SAMPLE = Use(Role.FEATURE, "a sample of the waveform")
SERIAL = Use(Role.LEFT_OUT, "a serial number")
STEPS = Use(Role.CLOCK, "a counter, by its even steps or its common start")
EVENTS = Use(Role.CLOCK, "a clock, by the spacing of its values")


def uses_of(
    numbers: Mapping[str, np.ndarray],
    spans: Mapping[str, Spans],
    curve: Sequence[str],
    manifest: Manifest,
    is_signal: bool,
) -> Uses:
    """`spans` are of the people. A signal has its clock, and a channel may well rise steadily."""
    recordings, one_row_each = manifest.by_recording, len(manifest.cells) == len(manifest.subjects)
    rows_differ = any(each.changing for each in spans.values())  # or else one row is repeated
    of_redcap = any(key(name) in ("recordid", "redcapeventname") for name in manifest.cells)
    units = {name: unit for table in manifest.tables.values() for name, unit in table.units.items()}
    samples = set(curve)
    parted = recordings is not manifest.by_person and any(
        recordings.spans(values).changing for values in numbers.values()
    )

    def use_of(name: str, values: np.ndarray, own: Spans) -> Use:
        meaning = meaning_of(name)
        if not own.known.any():
            return covariates.EMPTY
        if name in samples:
            return SAMPLE
        if own.is_constant:
            return covariates.CONSTANT
        if meaning is Meaning.COUNTER and structure.are_whole(values):
            return covariates.named(Role.LEFT_OUT, meaning)
        if of_redcap and name.endswith("_complete") and np.fmax.reduce(own.high) <= 2:
            return Use(Role.LEFT_OUT, "the status of a REDCap form")
        if structure.is_serial(values):
            return SERIAL
        if structure.are_dates(values) or (meaning is Meaning.CLOCK and not own.changing):
            return covariates.DATES
        if (one_row_each or own.is_fixed) and covariates.are_pairs(name, own.low):
            return covariates.PAIRS
        if rows_differ and own.is_fixed:
            if structure.is_serial(own.low):
                return SERIAL
            return Use(Role.COVARIATE, "the same in all rows of a person")
        if one_row_each:
            return MEASUREMENT
        if parted and recordings.spans(values).is_fixed:
            return Use(Role.COVARIATE, "the same in all rows of a recording")
        if not may_be_time(name, units.get(name, "")):
            return MEASUREMENT
        return _clock(meaning, recordings.sorted(values), is_signal) or MEASUREMENT

    return {name: use_of(name, values, spans[name]) for name, values in numbers.items()}


def _clock(meaning: Meaning | None, ordered: np.ndarray, is_signal: bool) -> Use | None:
    """A short running total, such as the distance after each minute, is a measurement."""
    is_long = structure.is_long(ordered)
    if meaning is Meaning.CLOCK or (
        meaning is Meaning.TIME and (is_long or structure.keeps_distance(ordered))
    ):
        return covariates.named(Role.CLOCK, Meaning.CLOCK)
    if structure.counts_in_steps(ordered) or structure.starts_alike(ordered):
        return STEPS
    return EVENTS if is_long and not is_signal and structure.keeps_distance(ordered) else None


def about_the_diagnosis(
    spans: Mapping[str, Spans], classes: Mapping[str, np.ndarray], settings: TableSettings
) -> list[str]:
    """The question on columns that are constant or empty in one whole class, as a dose is."""
    limit = FALSE_STOPS / max(len(spans) * len(classes), 1)
    found = {
        name: label
        for name, own in spans.items()
        for label, members in classes.items()
        if own.chance_of_one_value(members) < limit
    }
    if not found:
        return []
    return [
        f"Column {listed(map(repr, found))} is constant or empty in the whole class "
        f"{listed(dict.fromkeys(found.values()))}, so it may follow from the diagnosis, as a dose "
        f"does. Drop it with {setting('ignore', [*settings.ignore, *found])}, or check it with "
        "data.covariates; if it is a measurement, name it in data.keep."
    ]


def about_mixed_rows(cells: pd.DataFrame, uses: Uses) -> list[str]:
    """The question on a long table, whose one column of values holds several measures."""
    values = called(vendors.VALUES, [name for name in uses if uses[name] == MEASUREMENT])
    kinds = called(vendors.KINDS, [name for name in uses if uses[name] == covariates.TEXT])
    return [
        f"The measures are in rows: '{name}' says what '{values[0]}' holds "
        f"({listed(cells[name].unique(), 3)}). Give each its own column, or keep one with "
        f"data.where. If they are one measure, add {setting('ignore', [name])}."
        for name in (kinds if values else ())
    ]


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
