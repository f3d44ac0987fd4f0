"""The saccade finder.

Speed alone cannot do it, since pursuit can be as fast as a saccade in SCA2. So a brisk saccade
must stand out from the movement around it, and a slow one must lead from rest to rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter1d

from neurodx.data.eyes.signals import (
    DROPOUT,
    bridged,
    length,
    lost_samples,
    running_median,
    shift_in,
    velocity_of,
)
from neurodx.data.files.clock import require_rate
from neurodx.data.runs import mask_of, merged, peak_in, runs_of
from neurodx.errors import UserError

# In seconds.
SHORTEST = 0.008
LONGEST = 1.5
SETTLING = 0.03  # the eye wobbles after a saccade, and no new one starts this soon
EYELID = 0.05  # gaze is false for this long on either side of a blink
# In degrees a second.
SLOWEST = 20
FASTEST_PURSUIT = 45

SMOOTHING = 0.004  # seconds
SURROUNDINGS = 0.4  # seconds
BRISK = 33  # degrees a second


def find_saccades(angle: ArrayLike, rate: float) -> np.ndarray:
    """The start and stop sample (exclusive) of each saccade, as integers, saccade × 2.

    A saccade that a blink or an end of the recording cuts short is left out.

    Parameters
    ----------
    angle
        Degrees, of shape (samples,) or (samples, 2). Where the eye was lost it holds NaN, or one
        repeated position, such as 0, 0 or the last one seen.
    rate
        Samples a second.

    Examples
    --------
    >>> angle = np.interp(np.arange(600), [200, 220], [0, 30])  # 30° in 100 ms
    >>> len(find_saccades(angle, rate=200))
    1
    """
    gaze = _checked(angle, rate)
    return FINDERS[3].saccades(gaze, lost_samples(gaze, rate), rate)


def _checked(angle: ArrayLike, rate: float) -> np.ndarray:
    """The angles, as axis × sample."""
    try:
        gaze = np.array(np.transpose(angle), dtype=np.float64, order="C", ndmin=2)
    except (TypeError, ValueError) as error:
        raise UserError(f"The angles must be numbers: {error}.") from None
    if gaze.ndim > 2 or len(gaze) not in (1, 2):
        raise UserError(f"The angle has shape {gaze.T.shape}. Give (samples,) or (samples, 2).")
    require_rate(rate)
    return gaze


class Speeds(NamedTuple):
    speed: np.ndarray
    excess: np.ndarray  # without the running median of the velocity, which holds pursuit and drift
    threshold: np.ndarray | float  # of the excess


@dataclass(frozen=True)
class Finder:
    threshold: Callable[[np.ndarray, float, np.ndarray], Speeds]
    flicker: float  # where a larger share of the samples is lost, the rest are false too
    outrun: float  # a slow movement that holds a burst this many times faster is pursuit
    lost_share: float  # a resampled point is lost if more of it comes from lost samples
    by_trial: bool = False  # a pause is no blink, and a saccade needs no whole window
    by_axis: bool = False  # where a file states the pixels a degree across and up, each has its own

    def seen(self, lost: np.ndarray, rate: float) -> np.ndarray:
        """The samples that are clear of blinks and of both ends."""
        gaps = runs_of(lost)
        share = uniform_filter1d(lost.astype(float), round(3 * DROPOUT * rate) | 1)
        blinks = np.vstack(
            [gaps[np.diff(gaps)[:, 0] > DROPOUT * rate], runs_of(share > self.flicker)]
        )
        seen = ~mask_of(blinks + round(EYELID * rate) * np.array([-1, 1]), len(lost))
        seen[:1] = seen[-1:] = False
        return seen

    def saccades(self, gaze: np.ndarray, lost: np.ndarray, rate: float) -> np.ndarray:
        """Start and stop of each whole saccade in `gaze`, which is degrees, axis × sample."""
        samples, seen = len(lost), self.seen(lost, rate)
        if (~lost).sum() < 5 or not seen.any():
            return np.empty((0, 2), dtype=np.intp)
        gaze = bridged(gaze, lost)

        sustained = length(running_median(velocity_of(gaze, 0.02, rate), 0.15, rate))
        brisk, speed = self._brisk(gaze, sustained, rate, seen)
        slow = _slow(sustained, rate, seen)
        in_brisk = mask_of(brisk, samples)
        slow = slow[peak_in(speed * in_brisk, slow) < self.outrun * peak_in(sustained, slow)]
        # Where a brisk saccade makes most of a slow one's way, it is the same, more sharply timed.
        steps = np.diff(gaze, append=gaze[:, -1:]) * in_brisk
        briskly = steps.cumsum(axis=1) - steps
        slow = slow[length(shift_in(briskly, slow)) < 0.8 * length(shift_in(gaze, slow))]
        events = merged(np.concatenate([brisk, slow]), 0)
        unseen = np.concatenate([[0], np.cumsum(~seen)])
        whole = unseen[events[:, 0]] == unseen[events[:, 1]]
        return events[whole & ~_returning(gaze, events, rate)]

    def _brisk(
        self, gaze: np.ndarray, sustained: np.ndarray, rate: float, seen: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Bursts that stand out from their surroundings; and the speed at each sample."""
        speed, excess, threshold = self.threshold(gaze, rate, seen)
        bursts = runs_of(excess > 0.7 * threshold)
        strong = peak_in(excess / threshold, bursts) > 1
        settling = round(SETTLING * rate)
        bursts = merged(bursts[strong & (np.diff(bursts)[:, 0] >= SHORTEST * rate)], settling)
        # A turn in pursuit also leaves the median, but is no faster than what surrounds it.
        around = sustained.take(bursts + np.array([-settling, settling]), mode="clip").max(axis=1)
        return bursts[peak_in(speed, bursts) > 1.5 * around], speed


def _slow(speed: np.ndarray, rate: float, seen: np.ndarray) -> np.ndarray:
    """Lasting movements with a fixation on either side."""
    noise = 3 * np.quantile(speed[seen], 0.25)
    moves = runs_of(speed > max(SLOWEST / 3, min(noise, SLOWEST)))
    moves = moves[peak_in(speed, moves) > SLOWEST]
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
    shift = shift_in(gaze, events)
    size = length(shift)
    reach = np.array([np.ptp(gaze[:, a:b], axis=1).max() for a, b in events])
    returning = size < 0.3 * reach
    close = events[1:, 0] - events[:-1, 1] < 0.08 * rate
    undone = close & (length(shift[:, 1:] + shift[:, :-1]) < 0.25 * (size[1:] + size[:-1]))
    returning[1:] |= undone
    returning[:-1] |= undone
    return returning


def by_noise(gaze: np.ndarray, rate: float, seen: np.ndarray) -> Speeds:
    """Over the noise nearby, which changes as the lid droops or the head moves."""
    margin = 8 if len(gaze) == 1 else 5  # median speeds, which make 5 to 6 SD
    speed, excess = _speeds(gaze, SMOOTHING, rate)
    if (noisiness := margin * np.median(excess[seen]) / BRISK) > 1:
        speed, excess = _speeds(gaze, SMOOTHING * np.sqrt(noisiness), rate)
    [nearby] = running_median(excess[None], SURROUNDINGS, rate)
    # The median of a few samples is sometimes low by chance; that of the recording is not.
    noise = np.maximum(nearby, np.median(excess[seen]))
    return Speeds(speed, excess, np.maximum(margin * noise, BRISK))


def by_clusters(gaze: np.ndarray, rate: float, seen: np.ndarray) -> Speeds:
    """One threshold for the recording, by k-means on its velocity profile, as in the SCA2 paper."""
    speed, excess = _speeds(gaze, SMOOTHING, rate)
    noise = np.median(excess[seen]) * (7 if len(gaze) == 1 else 4.2)  # nearly 5 SD
    # Large saccades pull the clusters' boundary up; half of it keeps the small ones.
    return Speeds(speed, excess, max(_two_means(excess[seen]) / 2, 30, noise))


def _speeds(gaze: np.ndarray, smoothing: float, rate: float) -> tuple[np.ndarray, np.ndarray]:
    velocity = velocity_of(gaze, smoothing, rate)
    return length(velocity), length(velocity - running_median(velocity, SURROUNDINGS, rate))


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


# A saved model names its finder, so one that was released never changes.
FINDERS = {
    1: Finder(by_clusters, flicker=np.inf, outrun=np.inf, lost_share=0),
    2: Finder(by_noise, flicker=0.7, outrun=2, lost_share=0.5),
    3: Finder(by_noise, flicker=0.7, outrun=2, lost_share=0.5, by_trial=True, by_axis=True),
}
