"""Time in a signal: from a device's stamps to even samples, and from one rate to another."""

import re
from collections.abc import Iterable
from fractions import Fraction
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from neurodx.data.files.names import as_text, key, require
from neurodx.data.files.numbers import place_of
from neurodx.errors import UserError

LOWEST_RATE, HIGHEST_RATE = 25, 20_000  # Hz, of a signal in which events are found
FEWEST_SAMPLES = 50  # fewer rows are no signal, whatever their clock or title says
_TIME_UNIT = r"[(\[]?(?P<unit>[mμun]?s|m?sec|seconds)?[)\]]?"
_CLOCKS = [  # the best first
    re.compile(f"(?:{names}){_TIME_UNIT}")
    for names in (
        "t|time|timestamp|(?=m?s$|sec)",
        "(?:recording|gaze)timestamp",
        "(?:eyetracker|device|computer|system)timestamp",
    )
]
SECONDS = {"s": 1.0, "m": 1e-3, "μ": 1e-6, "u": 1e-6, "n": 1e-9}  # by the unit's first letter
_TIME_OF_DAY = r"(?:(?P<h>\d+):)?(?P<m>\d\d?):(?P<s>\d\d)(?:[.,:](?P<part>\d+))?"
HALF_A_DAY = 43_200  # seconds, after which the hours may begin again
LATEST = 0.5  # seconds; a stamp further behind belongs to another recording
LOST = 2.5  # usual steps; between samples further apart lies a gap
LONGEST_PAUSE = 2  # seconds; longer ones are shortened, since they hold nothing

SAME_RATE = 0.01  # clocks of one kind of device differ by less


class Timeline(NamedTuple):
    order: np.ndarray  # the rows, in order of time
    steps: np.ndarray  # seconds from each of those to the next

    @property
    def rate(self) -> float:
        """Samples a second, outside gaps. Rounded stamps mislead the median, and not the mean."""
        return float(1 / self.steps[outside_pauses(self.steps)].mean())

    @property
    def times(self) -> np.ndarray:
        """Of the ordered rows, in seconds from the first of the even samples."""
        return np.concatenate([[0], self.steps.clip(max=LONGEST_PAUSE).cumsum()])

    def evenly(self, channels: np.ndarray, lost_share: float = 0.5) -> tuple[np.ndarray, float]:
        """The ordered channels at even steps, with NaN for lost or absent samples; their rate."""
        step, times = max(np.median(self.steps), 0.5 / self.rate), self.times
        grid = np.arange(round(times[-1] / step) + 1) * step
        lost = np.isnan(channels).any(axis=0)
        even = np.full((len(channels), len(grid)), np.nan)
        if not lost.all():
            even[:] = [np.interp(grid, times[~lost], each[~lost]) for each in channels]
        absent = self.steps[np.searchsorted(times[1:-1], grid)] > LOST * max(step, 1 / self.rate)
        even[:, absent | (np.interp(grid, times, lost) > lost_share)] = np.nan
        return even, round(float(1 / step), 6)


def outside_pauses(steps: np.ndarray) -> np.ndarray:
    """A mask of a clock's steps that are not far longer than most."""
    return steps <= 1.5 * np.quantile(steps, 0.75)


def clock_in(columns: Iterable[str], setting: str | None, place: str) -> str | None:
    if setting:
        return require(str(setting), columns, "time", place)
    clocks = (name for clock in _CLOCKS for name in columns if clock.fullmatch(key(name)))
    return next(clocks, None)


def time_unit(name: str) -> str:
    """The first letter of the unit that a clock's name states; "" if it states none."""
    if name.casefold() == "ts":  # a time stamp, unlike t_s
        return ""
    stated = (clock.fullmatch(key(name)) for clock in _CLOCKS)
    return next((found["unit"][0] for found in stated if found and found["unit"]), "")


def seconds_of(cells: pd.Series) -> np.ndarray | None:
    """Stamps that are dates or times of day, in seconds. None if the cells hold anything else."""
    if cells.dtype.kind in "iuf":
        return None
    text = as_text(cells)
    first = text[:100][text[:100] != ""]
    if not first.str.count(_TIME_OF_DAY).mean() > 0.5:
        return None
    try:
        dates = np.asarray(pc.cast(pa.array(text.array), pa.timestamp("ns")))
        return (dates - dates[0]) / np.timedelta64(1, "s")
    except pa.ArrowInvalid:  # However the date is spelled, the time of day gives the steps.
        found = pc.extract_regex(pa.array(text.array), _TIME_OF_DAY)
    hours, minutes, seconds, part = (pc.struct_field(found, at) for at in range(4))
    fraction = pc.binary_join_element_wise("0", pc.cast(part, pa.string()), ".")
    amounts = (pc.utf8_lpad(hours, 1, "0"), minutes, seconds, fraction)
    stamps = np.dot([3600, 60, 1, 1], [np.asarray(pc.cast(each, pa.float64())) for each in amounts])
    known = ~np.isnan(stamps)
    stamps[known] = np.unwrap(stamps[known], period=HALF_A_DAY)
    return stamps


def in_numbers(cells: pd.DataFrame, clock: str | None) -> pd.DataFrame:
    """With seconds in place of a clock's dates."""
    if clock is None or (seconds := seconds_of(cells[clock])) is None:
        return cells
    return cells.assign(**{clock: seconds})


def stamped(stamps: pd.Series, rate: float | None, place: str) -> Timeline:
    order = np.argsort(stamps.to_numpy(), kind="stable")
    distinct, firsts, counts = np.unique(stamps.iloc[order], return_index=True, return_counts=True)
    if len(distinct) < 2:
        raise UserError(f"{place}: '{stamps.name}' does not rise. Set data.time to the clock.")
    # Rows that share a stamp were taken one after another, within one tick of the clock.
    ticks = np.diff(distinct, append=np.inf)
    shares = np.minimum(ticks, np.median(ticks[:-1])) / counts
    nth = np.arange(len(order)) - np.repeat(firsts, counts)
    steps = np.diff(np.repeat(distinct - distinct[0], counts) + nth * np.repeat(shares, counts))
    seconds = _unit(str(stamps.name), Timeline(order, steps), rate, place)
    behind = (stamps.cummax() - stamps).to_numpy() * seconds > LATEST
    if behind.any():
        raise UserError(
            f"{place_of(stamps, np.argmax(behind))}: '{stamps.name}' does not rise. Put the rows "
            "in time order; or, if a new trial starts here, set data.recording to its column."
        )
    return Timeline(order, steps * seconds)


def unstamped(table: pd.DataFrame, rate: float | None, place: str) -> Timeline:
    if not rate:
        raise UserError(
            f"{place}: no time column. Add one named time, or set data.time to its name, "
            "or data.rate to the rate in Hz."
        )
    rows = np.ones(len(table) - 1)
    if table.shape[1] == 1:  # an empty line is then a lost sample
        rows = np.diff(table.index.get_level_values(1))
    return Timeline(np.arange(len(table)), rows / np.median(rows) / rate)


def _unit(name: str, ticks: Timeline, rate: float | None, place: str) -> float:
    """Seconds a tick. Where the header names no unit, only one gives a possible rate."""
    unit = time_unit(name)
    if not unit and np.median(ticks.steps) == 1:
        if rate:
            return 1 / rate
        raise UserError(
            f"{place}: '{name}' may count samples or milliseconds. "
            "Head it 'time (ms)', or set data.rate to the rate in Hz."
        )
    possible = [SECONDS[unit]] if unit else list(SECONDS.values())
    for seconds in possible:
        if LOWEST_RATE <= round(ticks.rate / seconds) <= HIGHEST_RATE:
            return seconds
    raise UserError(
        f"{place}: '{name}' rises by {1 / ticks.rate:g} a row, which is no rate from {LOWEST_RATE} "
        f"to {HIGHEST_RATE} Hz. Check the column and its unit."
    )


def require_rate(rate: object) -> None:
    if not (isinstance(rate, Real) and LOWEST_RATE <= float(rate) <= HIGHEST_RATE):
        raise UserError(f"The rate is {rate} Hz. Give {LOWEST_RATE} to {HIGHEST_RATE} Hz.")


def same_rate(first: float, second: float) -> bool:
    return abs(first / second - 1) <= SAME_RATE


def resampled(values: np.ndarray, rate: float, wanted: float) -> np.ndarray:
    """One channel, without what is too fast for the new rate. Gaps (NaN) stay gaps."""
    if same_rate(rate, wanted):
        return values
    from scipy.signal import resample_poly

    lower, higher = sorted((rate, wanted))
    ratio = Fraction(higher / lower).limit_denominator(100)
    down, up = (ratio if wanted < rate else 1 / ratio).as_integer_ratio()
    nearest = np.arange(-(-len(values) * up // down)) * down // up
    lost = np.isnan(values)
    known = np.flatnonzero(~lost)
    if len(known) < 2:
        return values[nearest]
    level = values[known].mean()  # the filter's ripple grows with the distance from 0
    filled = np.interp(np.arange(len(values)), known, values[known]) if lost.any() else values
    changed = resample_poly(filled - level, up, down, padtype="edge") + level
    return np.where(lost[nearest], np.nan, changed)
