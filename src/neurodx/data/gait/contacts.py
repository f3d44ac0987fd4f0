"""When one foot leaves the ground and lands again, from the force under it.

A swing is a valley in the force, and its two corners are the toe-off and the heel strike. Every
level is a share of the rise from swing to stance nearby, so gain, offset and drift have no say.
"""

import numpy as np
from scipy import ndimage

from neurodx.data.runs import runs_of

# In seconds.
SLOW_STRIDE = 2.5
SHORTEST_SWING = 0.1
SPIKE = 0.025
BRIDGED = 0.03  # a longer gap hides the time of an event
# As shares of the rise.
LIFTED, LOADED = 0.25, 0.5
FAINTEST = 0.4  # of the walk's usual rise; less is the sway of standing still
CORNER = 0.2
# In rises a second. Force comes faster than it goes.
LANDING, LEAVING = 3.0, 1.7


def find_swings(force: np.ndarray, rate: float) -> np.ndarray:
    """Swing × (toe-off, heel strike) in seconds, with NaN for a time that lost samples hide.

    None are found in a sensor that gives only noise.
    """
    lost = ~np.isfinite(force)
    known = np.flatnonzero(~lost)
    if len(known) < rate:
        return np.empty((0, 2))
    noise = 0.6 * np.median(np.abs(np.diff(force[known], 2)))  # the SD of white noise
    force = np.interp(np.arange(len(force)), known, force[known])
    despiked = ndimage.median_filter(force, 2 * round(SPIKE * rate) + 1)
    smooth = ndimage.gaussian_filter1d(despiked, 0.015 * rate)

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
