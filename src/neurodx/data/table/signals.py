"""A table's cohort as signals: each recording's rate and units, and the cohort's."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.clock import clock_in
from neurodx.data.files.names import find, require
from neurodx.data.files.numbers import number_columns
from neurodx.data.files.tables import Table
from neurodx.data.people.manifest import Manifest
from neurodx.data.table.excerpts import Rereading, long_recording
from neurodx.data.table.sampling import Sampling, brought_to, common, stamped_rates
from neurodx.data.table.settings import TableSettings
from neurodx.errors import UserError


def are_signals(manifest: Manifest, settings: TableSettings) -> bool:
    """Whether the rows are known to be samples in time, before the features are chosen."""
    if settings.rate or _states_rate(manifest):
        return True
    first = replace(manifest, cells=manifest.cells.head(1000))
    return any(
        stamped_rates(name, [stamps], settings.units or {})[0][0]
        for name, stamps in _clock(first, settings, training=True).items()
    )


def _states_rate(manifest: Manifest) -> bool:
    return any(table.rate for table in manifest.tables.values())


def sampled(cohort: Cohort, manifest: Manifest, settings: TableSettings, training: bool) -> Cohort:
    """New people are brought to the model's rate, and are left alone if it has none."""
    seeks_rate = (training or bool(settings.rate)) and not cohort.waveform
    clock = _clock(manifest, settings, training) if seeks_rate else {}
    is_long = any(table.whole_rows for table in manifest.tables.values())
    if not (clock or is_long or _states_rate(manifest) or settings.rate or settings.units):
        return cohort
    stamps = next(iter(clock.values()), np.zeros(len(manifest.cells)))
    rows = np.column_stack([manifest.cells.index.codes[0], stamps])[manifest.gathered.order]
    recordings = np.split(rows, cohort.apart().starts[1:])
    names = list(manifest.tables)
    files = [[names[int(code)] for code in pd.unique(rows[:, 0])] for rows in recordings]

    units = {
        find(name, cohort.features) or name: unit for name, unit in (settings.units or {}).items()
    }
    stamped, notes = stamped_rates(
        next(iter(clock), ""), [rows[:, 1] for rows in recordings], units
    )
    found = [
        _sampling([manifest.tables[name] for name in own], rate, cohort.features, own[0])
        for own, rate in zip(files, stamped, strict=True)
    ]
    wanted = common(found, Sampling(settings.rate, units))
    if not seeks_rate:
        wanted = wanted._replace(rate=None)
    cohort = brought_to(wanted, replace(cohort, notes=(*cohort.notes, *notes)), found)
    if not is_long:
        return cohort
    long = tuple(
        long_recording(own, manifest, Rereading(settings, cohort.features, sampling, wanted))
        for own, sampling in zip(files, found, strict=True)
    )
    note = "The recordings are long: models read their files, and checks and plots see excerpts."
    return replace(cohort, long=long, notes=(*cohort.notes, note))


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


def _clock(manifest: Manifest, settings: TableSettings, training: bool) -> dict[str, np.ndarray]:
    if settings.time and training:
        require(settings.time, manifest.cells, "time", manifest.place)
    name = (
        find(settings.time, manifest.cells) if settings.time else clock_in(manifest.cells, None, "")
    )
    try:
        return number_columns(manifest.cells[[name]], settings.decimal) if name else {}
    except UserError:
        if settings.time:
            raise
        return {}  # it was only a guess that this column is a clock


def _sampling(
    tables: list[Table], stamped: float | None, features: tuple[str, ...], place: Path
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
