"""A table's cohort as signals: each recording's rate and units, and the cohort's."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from neurodx.data.cohort import AsRecorded, Cohort, LongRecording
from neurodx.data.files.clock import FEWEST_SAMPLES, LOWEST_RATE, clock_in, same_rate, seconds_of
from neurodx.data.files.columns import matching
from neurodx.data.files.names import find, require
from neurodx.data.files.numbers import number_columns
from neurodx.data.files.tables import Table
from neurodx.data.meanings import Meaning, meaning_of
from neurodx.data.people.manifest import Manifest
from neurodx.data.people.settings import Purpose
from neurodx.data.table.excerpts import Rereading, long_recording
from neurodx.data.table.sampling import (
    Sampling,
    brought_to,
    common,
    rounded,
    stamped_rates,
    ticks_exactly,
)
from neurodx.data.table.settings import TableSettings
from neurodx.errors import UserError
from neurodx.stats.summaries import level_spread_and_step

CLOCKS = (Meaning.CLOCK, Meaning.TIME)
DATES = "seconds"  # the unit of stamps that were dates
LONG = "The recordings are long: models read their files, and checks and plots see excerpts."


def states_rate(manifest: Manifest) -> bool:
    return any(table.rate for table in manifest.tables.values())


def clock_of(manifest: Manifest, settings: TableSettings, features: Sequence[str]) -> str | None:
    """The column whose stamps show that the rows are the samples of a signal.

    Any but the usual ones must run faster than people move, for they may time taps or keys.
    """
    cells, recordings = manifest.cells, manifest.by_recording
    if settings.time and manifest.purpose is Purpose.TRAINING:
        require(settings.time, cells, "time", manifest.place)
    if settings.time and (named := find(settings.time, cells)):
        return named
    long_enough = np.flatnonzero(recordings.counts >= FEWEST_SAMPLES)
    if not len(long_enough):
        return None
    sizes = recordings.counts[long_enough]
    probe = cells.take(recordings.rows(long_enough[np.argsort(sizes)[len(sizes) // 2]]))
    taken = matching([*features, *settings.keep, *settings.people_columns], cells)
    stated = (table.clock and find(table.clock, cells) for table in manifest.tables.values())
    usual = next(filter(None, stated), None) or clock_in(cells, None, "")
    for name in filter(None, [usual, *(name for name in cells if name not in taken)]):
        try:
            stamps, unit = _stamps(probe[name], manifest, settings)
        except UserError:
            continue
        stamps = np.sort(stamps)
        if name == usual or unit == DATES or meaning_of(name) in CLOCKS or ticks_exactly(stamps):
            [rate], _ = stamped_rates(name, [stamps], unit)
            if rate and (name == usual or rate >= LOWEST_RATE):
                return name
    return None


def _stamps(
    cells: pd.Series, manifest: Manifest, settings: TableSettings
) -> tuple[np.ndarray, str | None]:
    """And the unit that is stated for them."""
    if (seconds := seconds_of(cells)) is not None:
        return seconds, DATES
    units = ChainMap(dict(settings.units or {}), *(dict(t.units) for t in manifest.tables.values()))
    numbers = number_columns(cells.to_frame(), settings.decimal)
    if not numbers:
        raise UserError(f"{manifest.place}: '{cells.name}' holds no times. Correct data.time.")
    return numbers[cells.name], units.get(find(str(cells.name), units) or "")


def samplings(
    manifest: Manifest, settings: TableSettings, features: Sequence[str], clock: str | None
) -> tuple[list[Sampling], list[str]]:
    """Each recording's, and notes. There is none where nothing tells of a rate or a unit."""
    told = (table.rate or table.units or table.whole_rows for table in manifest.tables.values())
    if not (clock or settings.rate or settings.units or any(told)):
        return [], []
    recordings = manifest.by_recording
    rates: list[float | None] = [None] * len(recordings.counts)
    notes: list[str] = []
    parts = [np.empty(0)] * len(rates)
    if clock:
        stamps, unit = _stamps(manifest.cells[clock], manifest, settings)
        parts = np.split(stamps[recordings.order_or_all], recordings.starts[1:])
        if not all(table.rate for table in manifest.tables.values()):
            rates, notes = stamped_rates(clock, parts, unit)
    found = []
    for own, rate, stamps in zip(_files(manifest), rates, parts, strict=True):
        tables = [manifest.tables[name] for name in own]
        sampling = _sampling(tables, rate, features, own[0])
        if not any(table.whole_rows for table in tables):  # An excerpt leaps, and is read again.
            sampling = sampling.paused(stamps, settings.rate, own[0])
        found.append(sampling)
    return found, notes


def _files(manifest: Manifest) -> list[list[Path]]:
    """Of each recording."""
    names, recordings = list(manifest.tables), manifest.by_recording
    codes = np.asarray(manifest.cells.index.codes[0])[recordings.order_or_all]
    return [[names[at] for at in pd.unique(own)] for own in np.split(codes, recordings.starts[1:])]


def sampled(
    cohort: Cohort,
    manifest: Manifest,
    settings: TableSettings,
    found: list[Sampling],
    clock: str | None,
    seeks_rate: bool,
) -> Cohort:
    """New people are brought to the model's rate, and are left alone if it has none."""
    units = {
        find(name, cohort.features) or name: unit for name, unit in (settings.units or {}).items()
    }
    wanted = common(found, Sampling(settings.rate, units))
    if not seeks_rate:
        wanted = wanted._replace(rate=None)
    brought = brought_to(wanted, cohort, found)
    if any(table.whole_rows for table in manifest.tables.values()):
        long = tuple(
            long_recording(
                own, manifest, Rereading(settings, cohort.features, sampling, wanted, clock=clock)
            )
            for own, sampling in zip(_files(manifest), found, strict=True)
        )
        brought = replace(brought, long=long, notes=(*brought.notes, LONG))
    if settings.rate or not wanted.rate or all(rounded(n.rate or 0) == wanted.rate for n in found):
        return brought
    recordings = zip(
        found, cohort.apart().by_subject(), brought.long or [None] * len(found), strict=True
    )
    kept = (_as_recorded(*each, cohort.features, wanted) for each in recordings)
    return replace(brought, as_recorded=tuple(kept))


def _as_recorded(
    own: Sampling,
    rows: np.ndarray,
    long: LongRecording | None,
    features: Sequence[str],
    wanted: Sampling,
) -> AsRecorded:
    """The lowest rate is that of someone else, on whom a recording's measures must not depend."""
    rate, unresampled = own.rate and rounded(own.rate), wanted._replace(rate=None)
    if not (own.rate and wanted.rate) or same_rate(own.rate, wanted.rate):
        return AsRecorded(rate, None, {})
    if long:
        rows = replace(cast(Rereading, long.read), wanted=unresampled)()
    else:
        rows = own.converted(rows.T, features, unresampled)
    with np.errstate(all="ignore"):
        summaries = [level_spread_and_step(channel).tolist() for channel in rows.T]
    return AsRecorded(rate, len(rows), dict(zip(features, summaries, strict=True)))


def at_rate_of(settings: TableSettings, cohort: Cohort) -> Cohort:
    """A cohort that was read on its own, at a model's rate and in its units."""
    own = Sampling(cohort.rate, dict(zip(cohort.features, cohort.units, strict=True)))
    if settings.rate is None or cohort.rate is None:
        return replace(cohort, rate=settings.rate)
    wanted = common([own], Sampling(settings.rate, settings.units or {}))
    if cohort.long and (
        cohort.rate != wanted.rate or any(wanted.units[n] != u for n, u in own.units.items() if u)
    ):
        raise UserError(
            "These long recordings were read at another rate or in other units "
            "than the model's. Give it their folder."
        )
    return brought_to(wanted, cohort, [own] * len(cohort.apart()))


def _sampling(
    tables: list[Table], stamped: float | None, features: Sequence[str], place: Path
) -> Sampling:
    """What a file states overrules its time stamps."""
    stated = [(table.rate, table.units) for table in tables]
    if any(each != stated[0] for each in stated):
        raise UserError(
            f"{place}: one recording lies in files of different rates or units. "
            "Part them with data.recording or data.pattern."
        )
    rate, units = stated[0]
    named = {feature: units[name] for feature in features if (name := find(feature, units))}
    return Sampling(rate or stamped, named)
