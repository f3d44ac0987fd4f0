"""The rate of each recording, where a column of time stamps shows its rows to be samples."""

from collections.abc import Mapping, Sequence

import numpy as np

from neurodx.data.files.clock import SECONDS, time_unit
from neurodx.data.files.names import find

FEWEST_SAMPLES = 50
SLOWEST = 5  # Hz; strides and heartbeats come nearly evenly too, but more slowly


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
        notes = [f"Took '{clock}' to be in ms (data.units can say otherwise)."] * (unit == "m")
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
