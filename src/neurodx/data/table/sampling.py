"""Rows that are the samples of a signal: all recordings are brought to one rate and one unit.

Otherwise a model learns which device was used, and that often goes with the diagnosis.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.data.files.clock import SECONDS, resampled, same_rate, time_unit
from neurodx.data.files.names import find
from neurodx.errors import UserError
from neurodx.text.wording import listed

RATE = "sampling rate"  # the covariate
_PREFIXES = {"": 1.0, "k": 1e3, "c": 1e-2, "m": 1e-3, "µ": 1e-6, "n": 1e-9, "p": 1e-12}
_SCALABLE = re.compile(r"([kcmµnp]?)(V|A|N|S|T|Pa|m|s|g|m/s|m/s\^?2)")

FEWEST_SAMPLES = 50
SLOWEST = 5  # Hz; strides and heartbeats come nearly evenly too, but more slowly


class Sampling(NamedTuple):
    """Of one recording. What is not known is None, or not among the units."""

    rate: float | None
    units: Mapping[str, str]

    def converted(
        self, channels: Iterable[np.ndarray], features: Sequence[str], to: "Sampling"
    ) -> np.ndarray:
        """Sample × channel, at the other rate and in the other units."""
        changed = []
        for name, values in zip(features, channels, strict=True):
            if (factor := _factor(name, self.units.get(name, ""), to.units.get(name, ""))) != 1:
                values = values * factor
            changed.append(
                resampled(values, self.rate, to.rate) if self.rate and to.rate else values
            )
        return np.stack(changed).T


def common(found: Sequence[Sampling], settings: Sampling) -> Sampling:
    """The settings, or else the lowest rate and each channel's first unit."""
    rates = [each.rate for each in found if each.rate]
    units = {name: unit for each in reversed(found) for name, unit in each.units.items() if unit}
    rate = settings.rate or (float(f"{min(rates):.4g}") if rates else None)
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

    notes, covariates = [], cohort.covariates
    rates = [float(f"{each.rate or wanted.rate or 0:.4g}") for each in found]
    if wanted.rate and all(same_rate(rate, wanted.rate) for rate in rates):
        notes.append(f"Sampled at {wanted.rate:g} Hz.")
    elif wanted.rate:
        tally = Counter(float(f"{rate:.3g}") for rate in rates).most_common()
        were = listed(f"{count} at {rate:g} Hz" for rate, count in tally)
        notes.append(
            f"Brought all recordings to {wanted.rate:g} Hz (data.rate). They were: {were}."
        )
        if not same_rate(min(rates), max(rates)):
            # A device leaves other traces too, so the checks ask what its rate alone would score.
            highest = dict(sorted(zip(cohort.apart().subjects, rates, strict=True)))
            covariates = covariates.assign(**{RATE: covariates.index.map(highest)})
    return replace(
        cohort.per_recording(convert),
        rate=wanted.rate,
        units=tuple(spelled(wanted.units.get(name, "")) for name in cohort.features),
        notes=(*cohort.notes, *notes),
        covariates=covariates,
    )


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
    clock: str, recordings: Sequence[np.ndarray], units: Mapping[str, str]
) -> tuple[list[float | None], list[str]]:
    """In Hz, and a note if the clock's unit had to be assumed. None where it shows no rate."""
    unknown: list[float | None] = [None] * len(recordings)
    steps, evenness = np.array([_step(stamps) for stamps in recordings]).T
    if np.mean(evenness >= 0.8) < 0.5:
        return unknown, []
    usual = np.nanmedian(steps)
    stated = units.get(find(clock, units) or "")
    unit = time_unit(f"time ({stated})" if stated else clock)
    notes = []
    if stated and not unit:
        return unknown, []  # such as minutes or days
    if not unit:
        if np.all(steps[steps > 0] == 1) or 1 / SLOWEST < usual < 1.9:
            return unknown, []  # it counts rows, or it times events
        unit = "s" if usual < 1 else "m"
        if unit == "m":
            notes.append(f"Took '{clock}' to be in ms (data.units can say otherwise).")
    rates = 1 / (steps * SECONDS[unit])
    exact = np.mean(evenness == 1) >= 0.5 and np.nanmax(steps) <= 1.001 * np.nanmin(steps)
    if np.nanmedian(rates) < SLOWEST and (notes or not exact):
        return unknown, []
    return [float(rate) if rate > 0 else None for rate in rates], notes


def _step(stamps: np.ndarray) -> tuple[float, float]:
    """The mean step outside pauses, and the share of steps that are about as long."""
    stamps = stamps[~np.isnan(stamps)]
    if len(stamps) < FEWEST_SAMPLES:
        return np.nan, 0
    steps = np.diff(stamps)
    running = steps[(steps >= 0) & (steps <= 1.5 * np.quantile(steps, 0.75))]
    if not running.any():
        return np.nan, 0
    step = running.mean()
    return step, float(np.mean(np.abs(steps - step) <= 0.6 * step))
