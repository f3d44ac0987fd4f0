"""The twelve measures of each stride, from the force under each foot.

A swing is a valley in the force, and its two corners are the toe-off and the heel strike. Every
level is a share of the rise from swing to stance nearby, so gain, offset and drift have no say.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import ndimage

from neurodx.data.files.clock import require_rate
from neurodx.data.gait.columns import COLUMNS, from_phases
from neurodx.data.runs import runs_of
from neurodx.errors import UserError

STOP = 2.5  # times the usual stride
IRREGULAR = 0.3  # the usual change from one stride to the next; a loose wire gives more
ONE_FOOTED = 3  # strides in a row; fewer are the ends of a walk, and no sensor's failure
SHORT_SWING, LONGEST_SWING = 0.2, 0.5  # of a stride
FLATTER = 2  # times, that the force of a swing is beside that of a stance
UNLOADED = 0.55  # of the time, at most, a foot bears less than half its load
END, STRIDE, SWING = range(3)

# In seconds.
SLOW_STRIDE = 2.5
SHORTEST_SWING = 0.1
SPIKE, SMOOTHING = 0.025, 0.015
BRIDGED = 0.03  # a longer gap hides the time of an event
# As shares of the rise.
LIFTED, LOADED = 0.25, 0.5
FAINTEST = 0.4  # of the walk's usual rise; less is the sway of standing still
CORNER = 0.2
STILL = 0.02  # less unrest tells nothing
# In rises a second. Force comes faster than it goes.
LANDING, LEAVING = 3.0, 1.7


def find_strides(left: ArrayLike, right: ArrayLike, rate: float) -> pd.DataFrame:
    """Find the strides of a walk in the force, or the foot switch, under each foot.

    A stride runs from one heel strike of the left foot to the next, and is paired with the right
    stride that ends within it. Standing still gives no row, and nor does a stride that lost
    samples hide. Turns are kept. Where one sensor is dead, that foot's measures are NaN.

    Parameters
    ----------
    left, right : array of shape (samples,)
        In any unit, with any gain and offset, or negative under load. NaN marks a lost sample.
    rate : float
        Samples a second, from 25 to 20,000.

    Returns
    -------
    DataFrame
        A row for each stride: `elapsed time` at its end; each foot's stride, swing and stance;
        and double support. Times are in seconds, and shares in % of the stride.

    Examples
    --------
    >>> time = np.arange(3000) / 100
    >>> strides = find_strides(time % 1.2 < 0.75, (time + 0.6) % 1.2 < 0.75, rate=100)
    >>> float(strides["left stride"].median().round(2))
    1.2
    """
    forces = _checked(left, right, rate)
    feet = [_swings(*each, rate) for each in zip(forces, _signs(forces, rate), strict=True)]
    strides = [_walked(_timed(_without_dips(own, other))) for own, other in (feet, feet[::-1])]
    lefts, rights = _paired(*strides)
    measures = from_phases(
        np.column_stack([lefts[:, STRIDE], rights[:, STRIDE]]),
        np.column_stack([lefts[:, SWING], rights[:, SWING]]),
    )
    elapsed = np.fmax(lefts[:, END], rights[:, END])
    return pd.DataFrame(np.column_stack([elapsed, measures]), columns=list(COLUMNS))


def _checked(left: ArrayLike, right: ArrayLike, rate: float) -> list[np.ndarray]:
    try:
        feet = [np.asarray(force, dtype=np.float64) for force in (left, right)]
    except (TypeError, ValueError) as error:
        raise UserError(f"The forces must be numbers: {error}.") from None
    if feet[0].ndim != 1 or feet[0].shape != feet[1].shape:
        raise UserError(
            f"The forces have shapes {feet[0].shape} and {feet[1].shape}. "
            "Give one series for each foot, of the same length."
        )
    require_rate(rate)
    return feet


def _signs(feet: list[np.ndarray], rate: float) -> list[int]:
    """-1 for a force that falls under load. A foot that does not tell is wired like the other."""
    left, right = (_way_up(force, rate) for force in feet)
    return [left or right or 1, right or left or 1]


def _way_up(force: np.ndarray, rate: float) -> int:
    """In the air a foot's force is still, and under load it varies. 0 where that does not show.

    A saturated sensor is still under load too, but then for well over half of the time.
    """
    if np.isfinite(force).sum() < rate:
        return 0
    smooth = ndimage.gaussian_filter1d(_bridged(force), SMOOTHING * rate)
    unrest, time = {}, {}
    for sign in (1, -1):
        valleys, rise = _valleys(sign * smooth, SLOW_STRIDE * rate, rate)
        if not len(valleys):
            return 0
        floors = (sign * smooth[start:stop] for start, stop in valleys)
        unrest[sign] = STILL + np.median([np.median(each) - each.min() for each in floors] / rise)
        time[sign] = np.diff(valleys).sum()
    for sign in (1, -1):
        if FLATTER * unrest[sign] < unrest[-sign] and time[sign] < UNLOADED * sum(time.values()):
            return sign
    return 0


def _swings(force: np.ndarray, first: int, rate: float) -> np.ndarray:
    """A switch is still either way up, and its swing is the shorter part.

    A half-broken sensor gives no swing either way up.
    """
    for sign in (first, -first):
        swings = find_swings(sign * force, rate)
        rows = _timed(swings)
        share = np.median(rows[:, SWING] / rows[:, STRIDE]) if len(rows) else 0
        if share <= LONGEST_SWING:
            return swings if sign == first or share >= SHORT_SWING else swings[:0]
    return swings[:0]


def _bridged(force: np.ndarray) -> np.ndarray:
    known = np.flatnonzero(np.isfinite(force))
    return np.interp(np.arange(len(force)), known, force[known])


def _timed(swings: np.ndarray) -> np.ndarray:
    """Stride × (end, stride time, swing time)."""
    toe_off, heel_strike = swings.T
    rows = np.column_stack([heel_strike[1:], np.diff(heel_strike), (heel_strike - toe_off)[1:]])
    return rows[np.isfinite(rows).all(axis=1)]


def _without_dips(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The force may dip in mid-stance: an extra swing, while the other foot is in the air."""
    strides = _timed(other)
    if len(own) < 3 or not len(strides):
        return own
    other = other[np.isfinite(other).all(axis=1)]
    middles = own.mean(axis=1)
    toe_off, heel_strike = other[np.searchsorted(other[:-1, 1], middles)].T
    airborne = (toe_off < middles) & (middles < heel_strike)
    extra = np.gradient(middles) < 0.7 * np.median(strides[:, STRIDE])
    return own[~(airborne & extra)]


def _walked(rows: np.ndarray) -> np.ndarray:
    """The strides but for stops; none if they have no rhythm."""
    if not len(rows):
        return rows
    usual = np.median(rows[:, STRIDE])
    rows = rows[rows[:, STRIDE] < STOP * usual]
    changes = np.abs(np.diff(rows[:, STRIDE]))
    return rows[:0] if len(changes) and np.median(changes) > IRREGULAR * usual else rows


def _paired(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both feet's strides in the same rows, in time order, with NaN for a foot that has none."""
    blank = np.full((1, 3), np.nan)
    lefts, rights = np.vstack([left, blank]), np.vstack([right, blank])

    def within(left_row: np.ndarray, right_row: np.ndarray) -> np.ndarray:
        return left_row[:, END] - right_row[:, END] <= left_row[:, STRIDE]

    latest = np.searchsorted(right[:, END], left[:, END], side="right") - 1
    partners = np.where(within(left, rights[latest])[:, None], rights[latest], np.nan)
    alone = right[~within(lefts[np.searchsorted(left[:, END], right[:, END])], right)]
    order = np.argsort(np.concatenate([left[:, END], alone[:, END]]))
    lefts = np.vstack([left, np.full_like(alone, np.nan)])[order]
    rights = np.vstack([partners, alone])[order]

    kept = np.ones(len(order), dtype=bool)
    for foot in (lefts, rights):
        for start, stop in runs_of(np.isnan(foot[:, END])):
            kept[start:stop] = stop - start >= ONE_FOOTED
    return lefts[kept], rights[kept]


def find_swings(force: np.ndarray, rate: float) -> np.ndarray:
    """Swing × (toe-off, heel strike) in seconds, with NaN for a time that lost samples hide.

    None are found in a sensor that gives only noise.
    """
    lost = ~np.isfinite(force)
    known = np.flatnonzero(~lost)
    if len(known) < rate:
        return np.empty((0, 2))
    noise = 0.6 * np.median(np.abs(np.diff(force[known], 2)))  # the SD of white noise
    force = _bridged(force)
    despiked = ndimage.median_filter(force, 2 * round(SPIKE * rate) + 1)
    smooth = ndimage.gaussian_filter1d(despiked, SMOOTHING * rate)

    valleys, rise = _valleys(smooth, SLOW_STRIDE * rate, rate)
    if len(valleys) > 1:  # Within one stride, a shuffle has a floor of its own.
        valleys, rise = _valleys(smooth, 1.25 * np.median(np.diff(valleys[:, 1])), rate)
    if len(valleys) < 2 or np.median(rise) < 5 * noise:
        return np.empty((0, 2))

    # Smoothing rounds the corners, so use only as much as leaves noise at 1.5% of the rise.
    samples = (noise / np.median(rise) / 0.015) ** 2 / 3.5
    sharp = ndimage.gaussian_filter1d(force, np.clip(samples, 0.003 * rate, 0.02 * rate))
    slope = np.gradient(smooth)
    corners = []
    for (start, stop), height in zip(valleys, rise, strict=True):
        level = (sharp[start - 1 : stop + 1] - np.median(sharp[start:stop])) / height
        steep = slope[start - 1 : stop + 1] / height
        middle = len(level) // 2
        leaving = min(LEAVING / rate, -0.4 * steep.min())
        landing = min(LANDING / rate, 0.6 * steep.max())
        before = middle - _corner(level[middle::-1], leaving)
        after = middle + _corner(level[middle:], landing)
        corners.append([start - 1 + before, start - 1 + after])
    return _unless_hidden(np.array(corners), lost, rate) / rate


def _valleys(force: np.ndarray, width: float, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """The start and stop of each valley that is narrower than `width`, and the rise around it."""
    ceiling = ndimage.grey_closing(force, int(width) | 1)
    rise = ceiling - ndimage.grey_opening(force, int(width) | 1)
    walking = rise > 0.25 * np.quantile(rise, 0.98)
    if not walking.any():
        return np.empty((0, 2), dtype=int), np.empty(0)
    rise = np.maximum(rise, FAINTEST * np.median(rise[walking]))
    load = 1 - (ceiling - force) / rise
    found = runs_of(load < LOADED)
    starts, stops = found.T
    deep = np.minimum.reduceat(load, starts) < LIFTED
    whole = (starts > 0) & (stops < len(force))
    found = found[deep & whole & (stops - starts >= SHORTEST_SWING * rate)]
    return found, rise[found.sum(axis=1) // 2]


def _corner(level: np.ndarray, slope: float) -> float:
    """Where a level that climbs from 0 first gets steep: a line of that slope touches it there."""
    # The load nearest to mid-swing counts, since a weak push-off may stand apart from the rest.
    touching = np.flatnonzero((level[:-1] <= CORNER) & (level[1:] > CORNER))
    last_low = touching[0] if len(touching) else len(level)
    tilted = level - slope * np.arange(len(level))
    place = int(np.argmin(tilted[: last_low + 2]))
    if not 0 < place < len(level) - 1:
        return place
    # A parabola gives the time between two samples, so that a low rate adds less variability.
    left, right = np.abs(tilted[[place - 1, place + 1]] - tilted[place])
    return place + 0.5 * (left - right) / (left + right or 1)


def _unless_hidden(corners: np.ndarray, lost: np.ndarray, rate: float) -> np.ndarray:
    """Blank the corners beside a gap, and add a blank swing where a gap could hide a whole one."""
    gaps = runs_of(lost)
    lengths = gaps[:, 1] - gaps[:, 0]
    hidden = np.zeros(len(lost), dtype=bool)
    margin = round(BRIDGED * rate)
    for start, stop in gaps[lengths > BRIDGED * rate]:
        hidden[max(start - margin - 1, 0) : stop + margin + 1] = True
    seen = np.where(hidden[corners.round().astype(int)], np.nan, corners)
    wide = gaps[lengths > 1.5 * SHORTEST_SWING * rate, 0]
    return np.insert(seen, np.searchsorted(corners[:, 1], wide), np.nan, axis=0)
