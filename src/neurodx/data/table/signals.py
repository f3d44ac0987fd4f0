"""A table's cohort as signals: each recording's rate and units, and the cohort's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.clock import clock_in
from neurodx.data.files.names import find, require
from neurodx.data.files.numbers import number_columns
from neurodx.data.people.owned import OwnedTable
from neurodx.data.table.rereading import Rereading, long_recording
from neurodx.data.table.sampling import Sampling, brought_to, common
from neurodx.data.table.stamps import stamped_rates
from neurodx.errors import UserError

if TYPE_CHECKING:
    from neurodx.data.table.reader import TableReader


def require_sampling(rate: object, units: object) -> None:
    if rate is not None and not (isinstance(rate, int | float) and 0 < rate <= 10**5):
        raise UserError(f"data.rate={rate}: give samples a second, up to 100,000.")
    if units is not None and not (
        isinstance(units, Mapping) and all(isinstance(unit, str) for unit in units.values())
    ):
        raise UserError("data.units gives each column's unit, as in {time: ms, force: N}.")


def are_signals(table: OwnedTable, settings: "TableReader") -> bool:
    """Whether the rows are known to be samples in time, before the features are chosen."""
    if settings.rate or _states_rate(table):
        return True
    first = replace(table, cells=table.cells.head(1000))
    return any(
        stamped_rates(name, [stamps], settings.units or {})[0][0]
        for name, stamps in _clock(first, settings, training=True).items()
    )


def _states_rate(table: OwnedTable) -> bool:
    return any("rate" in cells.attrs for cells in table.files.values())


def sampled(cohort: Cohort, table: OwnedTable, settings: "TableReader", training: bool) -> Cohort:
    """New people are brought to the model's rate, and are left alone if it has none."""
    seeks_rate = (training or bool(settings.rate)) and not cohort.waveform
    clock = _clock(table, settings, training) if seeks_rate else {}
    is_long = any("whole" in cells.attrs for cells in table.files.values())
    if not (clock or is_long or _states_rate(table) or settings.rate or settings.units):
        return cohort
    stamps = next(iter(clock.values()), np.zeros(len(table.cells)))
    recordings = _by_recording(table, np.column_stack([table.cells.index.codes[0], stamps]))
    names = list(table.files)
    files = [[names[int(code)] for code in pd.unique(rows[:, 0])] for rows in recordings]

    units = {
        find(name, cohort.features) or name: unit for name, unit in (settings.units or {}).items()
    }
    stamped, notes = stamped_rates(
        next(iter(clock), ""), [rows[:, 1] for rows in recordings], units
    )
    found = [
        _sampling([table.files[name] for name in own], rate, cohort.features, own[0])
        for own, rate in zip(files, stamped, strict=True)
    ]
    wanted = common(found, Sampling(settings.rate, units))
    if not seeks_rate:
        wanted = wanted._replace(rate=None)
    cohort = brought_to(wanted, replace(cohort, notes=(*cohort.notes, *notes)), found)
    if not is_long:
        return cohort
    long = tuple(
        long_recording(own, table, Rereading(settings, cohort.features, sampling, wanted))
        for own, sampling in zip(files, found, strict=True)
    )
    note = "The recordings are long: models read their files, and checks and plots see excerpts."
    return replace(cohort, long=long, notes=(*cohort.notes, note))


def at_rate_of(settings: "TableReader", cohort: Cohort) -> Cohort:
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


def _clock(table: OwnedTable, settings: "TableReader", training: bool) -> dict[str, np.ndarray]:
    if settings.time and training:
        require(settings.time, table.cells, "time", table.place)
    name = find(settings.time, table.cells) if settings.time else clock_in(table.cells, None, "")
    try:
        return number_columns(table.cells[[name]], settings.decimal) if name else {}
    except UserError:
        if settings.time:
            raise
        return {}  # it was only a guess that this column is a clock


def _by_recording(table: OwnedTable, rows: np.ndarray) -> list[np.ndarray]:
    """In the order of the cohort's own recordings."""
    recordings = None if table.recordings is None else pd.Series(table.recordings)
    return Cohort.from_rows(rows, pd.Series(table.owners), {}, (), recordings).apart().by_subject()


def _sampling(
    tables: list[pd.DataFrame], stamped: float | None, features: tuple[str, ...], place: str
) -> Sampling:
    """What a file states overrules its time stamps."""
    stated = [(cells.attrs.get("rate"), cells.attrs.get("units", {})) for cells in tables]
    if any(each != stated[0] for each in stated):
        raise UserError(
            f"{place}: one recording lies in files of different rates or units. "
            "Part them with data.recording or data.pattern."
        )
    rate, units = stated[0]
    named = {feature: units[name] for feature in features if (name := find(feature, units))}
    return Sampling(rate or stamped, named)
