"""The rate of each recording, where a column of time stamps shows its rows to be samples."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from neurodx.data.files.names import find, key

_CLOCK = re.compile(r"(t|time|timestamp|elapsedtime)[(\[]?(?P<unit>[mμun]?s|sec|min)?[)\]]?")
_SECONDS = {"min": 60.0, "s": 1.0, "sec": 1.0, "ms": 1e-3, "μs": 1e-6, "us": 1e-6, "ns": 1e-9}
FEWEST_SAMPLES = 50
SLOWEST = 5  # Hz; strides and heartbeats come nearly evenly too, but more slowly


def clock_among(columns: Iterable[str]) -> str | None:
    return next((name for name in columns if _CLOCK.fullmatch(key(name))), None)


def stamped_rates(
    clock: str, recordings: Sequence[np.ndarray], units: Mapping[str, str]
) -> tuple[list[float | None], list[str]]:
    """In Hz, and a note if the clock's unit had to be assumed. None where it shows no rate."""
    unknown: list[float | None] = [None] * len(recordings)
    steps, evenness = np.array([_step(stamps) for stamps in recordings]).T
    if np.mean(evenness >= 0.8) < 0.5:
        return unknown, []
    usual = np.nanmedian(steps)
    named = _CLOCK.fullmatch(key(clock))
    unit = key(units.get(find(clock, units) or "", "")) or (named and named["unit"])
    notes = []
    if unit not in _SECONDS:
        if np.all(steps[steps > 0] == 1) or 1 / SLOWEST < usual < 1.9:
            return unknown, []  # it counts rows, or it times events
        unit = "s" if usual < 1 else "ms"
        notes = [f"Took '{clock}' to be in {unit} (data.units can say otherwise)."] * (unit == "ms")
    rates = 1 / (steps * _SECONDS[unit])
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
