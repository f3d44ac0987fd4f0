"""Rows that are the samples of a signal: all recordings are brought to one rate and one unit.

Otherwise a model learns which device was used, and that often goes with the diagnosis.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.data.files.clock import (
    FEWEST_SAMPLES,
    LONGEST_PAUSE,
    LOST,
    LOWEST_RATE,
    SECONDS,
    outside_pauses,
    resampled,
    same_rate,
    time_unit,
)
from neurodx.data.files.formats import refuse_cells
from neurodx.data.recorded import Recorded
from neurodx.errors import UserError
from neurodx.text.wording import counted, listed

_PREFIXES = {"": 1.0, "k": 1e3, "c": 1e-2, "m": 1e-3, "µ": 1e-6, "n": 1e-9, "p": 1e-12}
_SCALABLE = re.compile(r"([kcmµnp]?)(V|A|N|S|T|Pa|m|s|g|m/s|m/s\^?2)")

A_DAY = 86_400  # seconds
FASTEST = 100_000  # Hz
SLOWEST = 5  # Hz; strides and heartbeats come nearly evenly too, but more slowly
EVEN = 0.8  # of a signal's steps are about as long as the usual one
SLOWEST_EVENT = 1.9  # seconds from one of those to the next


class Sampling(NamedTuple):
    """Of one recording. What is not known is None, or not among the units."""

    rate: float | None
    units: Mapping[str, str]
    pauses: Mapping[int, int] = {}  # how many samples lack, by the row that follows them

    def fits(self, other: "Sampling") -> bool:
        if self.rate and other.rate and not same_rate(self.rate, other.rate):
            return False
        return not self.pauses and self.units.items() <= other.units.items()

    @property
    def recorded(self) -> Recorded:
        return Recorded(self.rate, ", ".join(dict.fromkeys(map(spelled, self.units.values()))))

    def paused(self, stamps: np.ndarray, assumed_rate: float | None, place: Path) -> "Sampling":
        """With the pauses that its clock shows."""
        rate = self.rate or assumed_rate
        pauses = _pauses_in(stamps, rate) if rate else {}
        refuse_cells(sum(pauses.values()), place)
        return self._replace(pauses=pauses)

    def converted(
        self, channels: Iterable[np.ndarray], features: Sequence[str], to: "Sampling"
    ) -> np.ndarray:
        """Sample × channel, at the other rate and in the other units, with gaps for pauses."""
        changed, lacking = [], np.repeat(list(self.pauses), list(self.pauses.values()))
        for name, values in zip(features, channels, strict=True):
            if (factor := _factor(name, self.units.get(name, ""), to.units.get(name, ""))) != 1:
                values = values * factor
            if self.pauses:
                values = np.insert(values, lacking, np.nan)
            changed.append(
                resampled(values, self.rate, to.rate) if self.rate and to.rate else values
            )
        return np.stack(changed).T


def common(found: Sequence[Sampling], settings: Sampling) -> Sampling:
    """The settings, or else the lowest rate and each channel's first unit."""
    rates = [each.rate for each in found if each.rate]
    units = {name: unit for each in reversed(found) for name, unit in each.units.items() if unit}
    rate = settings.rate or (rounded(min(rates)) if rates else None)
    return Sampling(rate, {**units, **settings.units})


def brought_to(wanted: Sampling, cohort: Cohort, found: Sequence[Sampling]) -> Cohort:
    """`found` has an entry for each recording."""

    def convert(recordings: Cohort) -> Cohort:
        parts = [
            own.converted(rows.T, cohort.features, wanted)
            for own, rows in zip(found, recordings.by_subject(), strict=True)
        ]
        counts = np.array([len(rows) for rows in parts])
        return replace(recordings, values=np.concatenate(parts), counts=counts)

    notes = []
    rates = [rounded(each.rate or wanted.rate or 0) for each in found]
    if wanted.rate and all(same_rate(rate, wanted.rate) for rate in rates):
        notes.append(f"Sampled at {wanted.rate:g} Hz.")
    elif wanted.rate:
        tally = Counter(float(f"{rate:.3g}") for rate in rates).most_common()
        were = listed(f"{count} at {rate:g} Hz" for rate, count in tally)
        notes.append(
            f"Brought all recordings to {wanted.rate:g} Hz (data.rate). They were: {were}."
        )
    if pauses := sum(len(own.pauses) for own in found):
        notes.append(f"The clock shows {counted(pauses, 'pause')}, taken as gaps.")
    if not all(own.fits(wanted) for own in found):
        cohort = cohort.per_recording(convert)
    return replace(
        cohort,
        rate=wanted.rate,
        units=tuple(spelled(wanted.units.get(name, "")) for name in cohort.features),
        notes=(*cohort.notes, *notes),
    )


def rounded(rate: float) -> float:
    return float(f"{rate:.4g}")


def spelled(unit: str) -> str:
    """EDF has only ASCII, and writes uV."""
    return re.sub(r"^[uμ](?=[VASTms]$)", "µ", unit.strip())


def _factor(channel: str, unit: str, wanted: str) -> float:
    unit, wanted = spelled(unit), spelled(wanted)
    if not unit or not wanted or unit == wanted:
        return 1
    own, other = _SCALABLE.fullmatch(unit), _SCALABLE.fullmatch(wanted)
    if own and other and own[2] == other[2]:
        return _PREFIXES[own[1]] / _PREFIXES[other[1]]
    if unit.casefold() == wanted.casefold():
        return 1
    raise UserError(
        f"Channel '{channel}' is in {unit} in one recording, and in {wanted} in others. "
        "Export them in one unit, or drop the channel with data.ignore."
    )


def stamped_rates(
    clock: str, recordings: Sequence[np.ndarray], stated: str | None
) -> tuple[list[float | None], list[str]]:
    """In Hz, and a note if the clock's unit had to be assumed. None where it shows no rate."""
    unknown: list[float | None] = [None] * len(recordings)
    steps, evenness = np.array([_step(stamps) for stamps in recordings]).T
    if np.mean(evenness >= EVEN) < 0.5:
        return unknown, []
    exact = np.mean(evenness == 1) >= 0.5 and np.nanmax(steps) <= 1.001 * np.nanmin(steps)
    if not stated and np.nanmedian(steps) < 1 / FASTEST:  # A spreadsheet's dates count days.
        steps, stated = steps * A_DAY, "s"
    unit, notes = time_unit(f"time ({stated})" if stated else clock), []
    if not stated and not unit:
        unit = _likely_unit(np.nanmedian(steps), recordings[int(evenness.argmax())])
        if unit not in ("", "s"):
            notes.append(f"Took '{clock}' to be in {unit}s (data.units can say otherwise).")
    if not unit:
        return unknown, []
    rates = 1 / (steps * SECONDS[unit])
    if np.nanmedian(rates) < SLOWEST and not exact:
        return unknown, []
    return [float(rate) if rate > 0 else None for rate in rates], notes


def _pauses_in(stamps: np.ndarray, rate: float) -> dict[int, int]:
    """Steps far longer than the clock's own unevenness gives. A hesitant tap is no lost sample."""
    step, evenness = _step(stamps)
    if evenness < EVEN or not (rate >= LOWEST_RATE or ticks_exactly(stamps)):
        return {}
    known = np.flatnonzero(~np.isnan(stamps))
    ticks = known[np.flatnonzero(np.diff(stamps[known], prepend=np.nan))]
    spans = np.diff(stamps[ticks])
    lacking = np.minimum(np.rint(spans / step) - np.diff(ticks), round(LONGEST_PAUSE * rate) or 1)
    paused = (spans > LOST * np.quantile(spans, 0.95, method="lower")) & (lacking > 0)
    return dict(zip(ticks[1:][paused].tolist(), lacking[paused].astype(int).tolist(), strict=True))


def _likely_unit(step: float, stamps: np.ndarray) -> str:
    """The largest in which the rows come as fast as samples do.

    A step of about 1, or 1,000, may as well count rows or time strides. It takes more to tell.
    """
    unit = next((unit for unit in "smμn" if step * SECONDS[unit] <= 1 / SLOWEST), "")
    if unit in ("", "s") or step * SECONDS[unit] * 1000 >= SLOWEST_EVENT:
        return unit
    is_unix_time = 1e9 <= np.nanmedian(stamps) * SECONDS[unit] < 1e10
    return unit if is_unix_time or (unit == "n" and ticks_exactly(stamps)) else ""


def ticks_exactly(stamps: np.ndarray) -> bool:
    """As a machine does, but for rounding and pauses. No stride or heartbeat is so even."""
    steps = np.diff(stamps[~np.isnan(stamps)])
    low, high = np.quantile(steps, [0.1, 0.9]) if len(steps) else (0, 0)
    return bool(0 < high <= 1.01 * low)


def _step(stamps: np.ndarray) -> tuple[float, float]:
    """The mean step outside pauses, and the share of steps that are about as long."""
    stamps = stamps[~np.isnan(stamps)]
    ticks = np.flatnonzero(np.diff(stamps, prepend=np.nan))  # Rows may share a coarse stamp.
    if len(ticks) < FEWEST_SAMPLES:
        return np.nan, 0
    spans, rows = np.diff(stamps[ticks]), np.diff(ticks)
    steps = spans / rows
    running = (steps > 0) & outside_pauses(steps)
    if not running.any():
        return np.nan, 0
    step = spans[running].sum() / rows[running].sum()
    return step, float(np.mean(np.abs(steps - step) <= 0.6 * step))
