"""One raw recording of gaze: from a table to evenly sampled angles, and on to saccade windows."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from neurodx.data import windows
from neurodx.data.eyes.lost import DROPOUT
from neurodx.data.files.names import key, require
from neurodx.data.files.numbers import number_columns, place_of
from neurodx.data.saccades import HIGHEST_RATE, LOWEST_RATE, find_saccades
from neurodx.errors import UserError, listed

_UNIT = r"[(\[]?(?P<unit>{})?[)\]]?"
_TIME = re.compile(r"(t|time|timestamp|(?=m?s$|sec))" + _UNIT.format("[mμun]?s|m?sec|seconds"))
_GAZE = re.compile(
    r"(?=.)(gaze|eye|eog)?(angle|position|pos)?(?P<axis>x|y|horizontal|vertical)?"
    + _UNIT.format("°|deg|degrees")
)
_SECONDS = {"s": 1.0, "m": 1e-3, "μ": 1e-6, "u": 1e-6, "n": 1e-9}  # by the unit's first letter
LONGEST_PAUSE = 2  # seconds; longer ones are shortened, since they hold nothing
WIDEST = 180  # degrees


def gaze_in(
    cells: pd.DataFrame,
    time: str | None,
    angle: Sequence[str],
    rate: float | None,
    decimal: str | None,
) -> tuple[np.ndarray, float]:
    """Degrees (sample × axis) at even steps, with NaN where rows are missing; and their rate."""
    place = cells.index[0][0]
    clock = require(str(time), cells, "time", place) if time else _named_clock(cells)
    axes = [require(name, cells, "angle", place) for name in angle] or _axes(cells, clock, place)
    used = cells[[name for name in cells if name in (clock, *axes)]]
    table = pd.DataFrame(number_columns(used, decimal, strict=True), cells.index)
    table = table.dropna(subset=clock) if clock else table
    if len(table) < 2:
        raise UserError(f"{place}: fewer than two samples. Check that it is the right file.")
    steps = _clock_steps(table[clock], rate, place) if clock else _row_steps(cells, rate, place)

    step = np.median(steps)
    times = np.concatenate([[0], steps.clip(max=max(LONGEST_PAUSE, step)).cumsum()])
    grid = np.arange(round(times[-1] / step) + 1) * step
    degrees = np.column_stack([np.interp(grid, times, table[name]) for name in axes])
    degrees[steps[np.searchsorted(times[1:-1], grid)] > 2.5 * step] = np.nan
    known = degrees[~np.isnan(degrees).any(axis=1)]
    if len(known) and (span := np.ptp(np.quantile(known, [0.01, 0.99], axis=0), 0).max()) > WIDEST:
        raise UserError(
            f"{place}: {listed(axes)} spans {span:.0f}, which no eye does in degrees. "
            "Convert pixels or volts to degrees, and leave lost samples empty."
        )
    return degrees, round(float(1 / step), 6)


def saccade_windows(degrees: np.ndarray, rate: float) -> tuple[np.ndarray, int]:
    """The window of each saccade, along its own direction; and how many had no whole window."""
    events = find_saccades(degrees, rate)
    if not len(events):
        return np.empty((0, windows.SAMPLES)), 0
    known = np.flatnonzero(~np.isnan(degrees).any(axis=1))
    gaze = np.array([np.interp(np.arange(len(degrees)), known, axis[known]) for axis in degrees.T])
    shift = gaze[:, events[:, 1] - 1] - gaze[:, events[:, 0]]
    gaze = uniform_filter1d(gaze, int(rate / windows.RATE) | 1)  # against aliasing
    at = (events.mean(axis=1, keepdims=True) - 0.5) + windows.OFFSETS * rate
    cut = np.array([np.interp(at, np.arange(len(axis)), axis) for axis in gaze])
    # Each sample must lie between two known ones that no blink parts.
    gaps = np.concatenate([[np.inf], np.diff(known) - 1, [np.inf]])
    whole = (gaps[np.searchsorted(known, at)] <= DROPOUT * rate).all(axis=1)
    along = np.einsum("aet,ae->et", cut, shift)[whole]
    return windows.normalised(along), int((~whole).sum())


def _named_clock(table: pd.DataFrame) -> str | None:
    return next((name for name in table if _TIME.fullmatch(key(name))), None)


def _axes(table: pd.DataFrame, clock: str | None, place: str) -> list[str]:
    """Go by name where there is a choice: a second column may be the target, and not the eye."""
    others = [name for name in table if name != clock]
    named = {name: found["axis"] for name in others if (found := _GAZE.fullmatch(key(name)))}
    pair = sorted(map(str, named.values())) in (["x", "y"], ["horizontal", "vertical"])
    if pair or len(named) == 1:
        return list(named)
    if len(others) == 1:
        return others
    raise UserError(
        f"{place}: cannot tell which of {listed(table.columns)} holds the gaze in degrees. "
        "Name it angle (or x and y), or set data.angle to its name."
    )


def _clock_steps(clock: pd.Series, rate: float | None, place: str) -> np.ndarray:
    """Seconds between rows. Without a unit in the header, only one unit gives a possible rate."""
    steps = np.diff(clock)
    if (steps <= 0).any():
        raise UserError(
            f"{place_of(clock, np.argmax(steps <= 0) + 1)}: '{clock.name}' does not rise. "
            "Give one recording, in time order, with enough decimals to tell its samples apart."
        )
    step = np.median(steps)
    stated = _TIME.fullmatch(key(str(clock.name)))
    unit = stated and stated["unit"]
    if not unit and step == 1:
        if rate:
            return steps / rate
        raise UserError(
            f"{place}: '{clock.name}' may count samples or milliseconds. "
            "Head it 'time (ms)', or set data.rate to the rate in Hz."
        )
    for seconds in [_SECONDS[unit[0]]] if unit else _SECONDS.values():
        if LOWEST_RATE <= round(1 / (step * seconds)) <= HIGHEST_RATE:
            return steps * seconds
    raise UserError(
        f"{place}: '{clock.name}' rises by {step:g} a row, which is no rate from {LOWEST_RATE} to "
        f"{HIGHEST_RATE} Hz. Check the column and its unit."
    )


def _row_steps(table: pd.DataFrame, rate: float | None, place: str) -> np.ndarray:
    if not rate:
        raise UserError(
            f"{place}: no time column. Add one named time, or set data.time to its name, "
            "or data.rate to the rate in Hz."
        )
    rows = np.diff(
        table.index.get_level_values(1)
    )  # in a lone column, an empty line is a lost sample
    return (rows / np.median(rows) if table.shape[1] == 1 else np.ones(len(rows))) / rate
