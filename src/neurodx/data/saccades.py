"""Saccades in a recording of gaze, by k-means on its velocity profile.

Speed alone cannot do it, since pursuit can be as fast as a saccade in SCA2. So a brisk saccade
must stand out from the movement around it, and a slow one must lead from rest to rest.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from neurodx.errors import UserError

LOWEST_RATE, HIGHEST_RATE = 25, 20_000  # Hz
# In seconds.
SMOOTHING = 0.004
SHORTEST = 0.008
LONGEST = 1.5
SETTLING = 0.03  # the eye wobbles after a saccade, and no new one starts this soon
DROPOUT = 0.02  # a longer gap is a blink
EYELID = 0.05  # gaze is false for this long on either side of a blink
# In degrees a second.
BRISK = 30
SLOWEST = 20
FASTEST_PURSUIT = 45


def find_saccades(angle: ArrayLike, rate: float) -> np.ndarray:
    """The start and stop sample (exclusive) of each saccade, as integers, saccade × 2.

    `angle` is in degrees, of shape (samples,) or (samples, 2), with NaN where the eye was lost.
    `rate` is in Hz. A saccade that a blink or an end of the recording cuts short is left out.
    """
    gaze = _checked(angle, rate)
    lost = ~np.isfinite(gaze).all(axis=0)
    if (~lost).sum() < 5:
        return np.empty((0, 2), dtype=np.intp)
    if lost.any():
        known = np.flatnonzero(~lost)
        for axis in gaze:
            axis[lost] = np.interp(np.flatnonzero(lost), known, axis[known])
    gaps = _runs(lost)
    blinks = gaps[np.diff(gaps)[:, 0] > DROPOUT * rate] + round(EYELID * rate) * np.array([-1, 1])
    seen = ~_mask(blinks, len(lost))
    seen[[0, -1]] = False
    if not seen.any():
        return np.empty((0, 2), dtype=np.intp)

    sustained = _length(_running_median(_velocity(gaze, 0.02, rate), 0.15, rate))
    brisk = _brisk(gaze, sustained, rate, seen)
    slow = _slow(sustained, rate, seen)
    # Where a brisk saccade makes most of a slow one's way, it is the same, more sharply timed.
    steps = np.diff(gaze, append=gaze[:, -1:]) * _mask(brisk, len(lost))
    briskly = steps.cumsum(axis=1) - steps
    slow = slow[_length(_shift(briskly, slow)) < 0.8 * _length(_shift(gaze, slow))]
    events = _runs(_mask(np.concatenate([brisk, slow]), len(lost)))
    unseen = np.concatenate([[0], np.cumsum(~seen)])
    whole = unseen[events[:, 0]] == unseen[events[:, 1]]
    return events[whole & ~_returning(gaze, events, rate)]


def _checked(angle: ArrayLike, rate: float) -> np.ndarray:
    """A copy of the angles, as axis × sample."""
    try:
        gaze = np.array(np.transpose(angle), dtype=np.float64, order="C", ndmin=2)
        usable = LOWEST_RATE <= rate <= HIGHEST_RATE
    except (TypeError, ValueError) as error:
        raise UserError(f"The angle and the rate must be numbers: {error}.") from None
    if gaze.ndim > 2 or len(gaze) not in (1, 2):
        raise UserError(f"The angle has shape {gaze.T.shape}. Give (samples,) or (samples, 2).")
    if not usable:
        raise UserError(f"The rate is {rate:g} Hz. Give {LOWEST_RATE} to {HIGHEST_RATE} Hz.")
    return gaze


def _brisk(gaze: np.ndarray, sustained: np.ndarray, rate: float, seen: np.ndarray) -> np.ndarray:
    """Bursts of speed over the running median, which holds pursuit and drift."""
    velocity = _velocity(gaze, SMOOTHING, rate)
    speed = _length(velocity - _running_median(velocity, 0.4, rate))
    noise = np.median(speed[seen]) * (7 if len(gaze) == 1 else 4.2)  # nearly 5 SD
    # Large saccades pull the clusters' boundary up; half of it keeps the small ones.
    threshold = max(_two_means(speed[seen]) / 2, BRISK, noise)
    bursts = _runs(speed > 0.7 * threshold)
    peaks = np.maximum.reduceat(speed, bursts[:, 0])
    bursts = bursts[(peaks > threshold) & (np.diff(bursts)[:, 0] >= SHORTEST * rate)]
    settling = round(SETTLING * rate)
    tail = np.array([0, settling])
    bursts = _runs(_mask(bursts + tail, len(speed) + settling)) - tail
    # A turn in pursuit also leaves the median, but is no faster than what surrounds it.
    around = sustained.take(bursts + np.array([-settling, settling]), mode="clip").max(axis=1)
    fastest = np.maximum.reduceat(_length(velocity) * _mask(bursts, len(speed)), bursts[:, 0])
    return bursts[fastest > 1.5 * around]


def _slow(speed: np.ndarray, rate: float, seen: np.ndarray) -> np.ndarray:
    """Lasting movements with a fixation on either side."""
    noise = 3 * np.quantile(speed[seen], 0.25)
    moves = _runs(speed > max(SLOWEST / 3, min(noise, SLOWEST)))
    moves = moves[np.maximum.reduceat(speed, moves[:, 0]) > SLOWEST]
    found = []
    for start, stop in moves:
        peak = speed[start:stop].max()
        start, stop = start + np.flatnonzero(speed[start:stop] > 0.15 * peak)[[0, -1]] + [0, 1]
        flank = max((stop - start) // 2, round(0.1 * rate))
        sides = speed[max(start - flank, 0) : start + 1], speed[stop - 1 : stop + flank]
        at_rest = all(np.quantile(side, 0.75) < 0.3 * peak for side in sides)
        usual, high = np.quantile(speed[start:stop], [0.5, 0.9])
        steady = high < FASTEST_PURSUIT and usual > 0.89 * high
        if at_rest and not steady and 0.08 * rate < stop - start < LONGEST * rate:
            found.append((start, stop))
    return np.array(found, dtype=np.intp).reshape(-1, 2)


def _returning(gaze: np.ndarray, events: np.ndarray, rate: float) -> np.ndarray:
    """A blink or a spike takes the signal away and straight back, in one event or two."""
    shift = _shift(gaze, events)
    size = _length(shift)
    reach = np.array([np.ptp(gaze[:, a:b], axis=1).max() for a, b in events])
    returning = size < 0.3 * reach
    close = events[1:, 0] - events[:-1, 1] < 0.08 * rate
    undone = close & (_length(shift[:, 1:] + shift[:, :-1]) < 0.25 * (size[1:] + size[:-1]))
    returning[1:] |= undone
    returning[:-1] |= undone
    return returning


def _two_means(speed: np.ndarray) -> float:
    """The speed between two k-means clusters. Square roots keep the largest from ruling."""
    roots = np.sort(np.sqrt(speed))
    if roots[0] == roots[-1]:
        return np.inf
    # In one dimension the best clusters are found exactly, by trying every cut.
    sums, sizes = roots.cumsum(), np.arange(1, len(roots))
    low, high = sums[:-1] / sizes, (sums[-1] - sums[:-1]) / sizes[::-1]
    best = np.argmax(sizes * sizes[::-1] * (high - low) ** 2)
    return float((low[best] + high[best]) / 2) ** 2


def _velocity(gaze: np.ndarray, seconds: float, rate: float) -> np.ndarray:
    return ndimage.gaussian_filter1d(np.gradient(gaze, axis=1), seconds * rate, truncate=3) * rate


def _running_median(axes: np.ndarray, seconds: float, rate: float) -> np.ndarray:
    size = min(round(seconds * rate), axes.shape[1] - 1) | 1
    return np.array([ndimage.median_filter(axis, size) for axis in axes])


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=0)


def _shift(gaze: np.ndarray, events: np.ndarray) -> np.ndarray:
    return gaze[:, events[:, 1] - 1] - gaze[:, events[:, 0]]


def _runs(mask: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _mask(runs: np.ndarray, samples: int) -> np.ndarray:
    starts, stops = (np.bincount(edge, minlength=samples + 1) for edge in runs.clip(0, samples).T)
    return (starts - stops).cumsum()[:-1] > 0
