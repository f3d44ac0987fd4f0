"""Channels at several rates, in one table. The slower ones are brought to the fastest."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.files.clock import LOST, resampled
from neurodx.data.files.formats import refuse_cells
from neurodx.data.files.tables import Table
from neurodx.text.wording import listed

CLOCK = "time (s)"


class Channel(NamedTuple):
    name: str
    unit: str
    rate: float
    values: np.ndarray


class Part(NamedTuple):
    """A stretch without a pause, in seconds."""

    start: float  # in the channels' values
    stop: float
    paused: float = 0  # before it, in all


class Stamped(NamedTuple):
    """Channels that share a clock."""

    seconds: np.ndarray
    channels: dict[str, np.ndarray]


def at_one_rate(channels: Sequence[Channel], path: Path, parts: Sequence[Part] = ()) -> Table:
    """From channels that begin together."""
    rate, samples = max((each.rate, len(each.values)) for each in channels)
    parts = parts or [Part(0, samples / rate)]
    samples += round(parts[-1].paused * rate)
    refuse_cells(samples * len(channels), path)
    values = np.full((len(channels), samples), np.nan)
    for row, channel in zip(values, channels, strict=True):
        for start, stop, paused in parts:
            own = channel.values[round(start * channel.rate) : round(stop * channel.rate)]
            room = row[round((start + paused) * rate) : round((stop + paused) * rate)]
            at_rate = resampled(own, channel.rate, rate)[: len(room)]
            room[: len(at_rate)] = at_rate
    units = {each.name: each.unit for each in channels}
    cells = pd.DataFrame(values.T, pd.RangeIndex(1, samples + 1), list(units), copy=False)
    notes = slower_note([each.name for each in channels if each.rate < rate])
    return Table(cells, rate, units, notes=notes)


def on_one_clock(groups: Sequence[Stamped], path: Path) -> Table:
    """That of the group with the most samples."""
    fastest = max(groups, key=lambda group: np.isfinite(group.seconds).sum())
    ticking = np.isfinite(fastest.seconds)
    refuse_cells(int(ticking.sum()) * sum(len(group.channels) for group in groups), path)
    columns, slower = {CLOCK: fastest.seconds[ticking]}, []
    for group in groups:
        is_fastest = np.array_equal(group.seconds, fastest.seconds, equal_nan=True)
        for name, values in group.channels.items():
            if is_fastest:
                columns[name] = values[ticking]
            else:
                columns[name] = interpolated(group.seconds, values, columns[CLOCK])
                slower.append(name)
    cells = pd.DataFrame(columns, pd.RangeIndex(1, ticking.sum() + 1))
    return Table(cells, clock=CLOCK, notes=slower_note(slower))


def interpolated(times: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """By a spline, for straight lines would damp what is fast. Gaps stay gaps."""
    from scipy.interpolate import CubicSpline

    known = np.isfinite(times) & np.isfinite(values)
    times, firsts = np.unique(times[known], return_index=True)
    if len(times) < 2:
        return np.full(len(wanted), np.nan)
    step, inside = np.median(np.diff(times)), wanted.clip(times[0], times[-1])
    around = np.diff(times)[np.searchsorted(times[1:-1], inside)]
    lost = (around > LOST * step) | (np.abs(wanted - inside) > step)
    return np.where(lost, np.nan, CubicSpline(times, values[known][firsts])(inside))


def is_slower(filled: np.ndarray) -> bool:
    """Whether a channel has a sample in every so many rows only, with a steady beat."""
    steps = np.diff(np.flatnonzero(filled))
    if len(steps) < 2 or (step := np.median(steps)) < 2:
        return False
    return bool(np.mean(np.abs(steps - step) <= max(step / 4, 1)) > 0.9)


def slower_note(names: Sequence[str]) -> tuple[str, ...]:
    return (f"Brought the slower channels {listed(names)} to the fastest.",) if names else ()
