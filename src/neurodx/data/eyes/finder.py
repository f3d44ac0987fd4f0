"""The saccade finder.

Speed alone cannot do it, since pursuit can be as fast as a saccade in SCA2. So a brisk saccade
must stand out from the movement around it, and a slow one must lead from rest to rest.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from neurodx.data.eyes import thresholds
from neurodx.data.eyes.lost import DROPOUT
from neurodx.data.eyes.signals import (
    bridged,
    joined,
    length,
    mask_of,
    peak_in,
    running_median,
    shift_in,
    velocity_of,
)
from neurodx.data.runs import runs_of

# In seconds.
SHORTEST = 0.008
LONGEST = 1.5
SETTLING = 0.03  # the eye wobbles after a saccade, and no new one starts this soon
EYELID = 0.05  # gaze is false for this long on either side of a blink
# In degrees a second.
SLOWEST = 20
FASTEST_PURSUIT = 45


@dataclass(frozen=True)
class Finder:
    threshold: Callable[[np.ndarray, float, np.ndarray], thresholds.Speeds]
    flicker: float  # where a larger share of the samples is lost, the rest are false too
    outrun: float  # a slow movement that holds a burst this many times faster is pursuit
    lost_share: float  # a resampled point is lost if more of it comes from lost samples

    def saccades(self, gaze: np.ndarray, lost: np.ndarray, rate: float) -> np.ndarray:
        """Start and stop of each whole saccade in `gaze`, which is degrees, axis × sample."""
        samples = len(lost)
        gaps = runs_of(lost)
        share = uniform_filter1d(lost.astype(float), round(3 * DROPOUT * rate) | 1)
        blinks = np.vstack(
            [gaps[np.diff(gaps)[:, 0] > DROPOUT * rate], runs_of(share > self.flicker)]
        )
        seen = ~mask_of(blinks + round(EYELID * rate) * np.array([-1, 1]), samples)
        seen[:1] = seen[-1:] = False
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
        events = joined(np.concatenate([brisk, slow]), 0)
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
        bursts = joined(bursts[strong & (np.diff(bursts)[:, 0] >= SHORTEST * rate)], settling)
        # A turn in pursuit also leaves the median, but is no faster than what surrounds it.
        around = sustained.take(bursts + np.array([-settling, settling]), mode="clip").max(axis=1)
        return bursts[peak_in(speed, bursts) > 1.5 * around], speed


# A saved model names its finder, so one that was released never changes.
FINDERS = {
    1: Finder(thresholds.by_clusters, flicker=np.inf, outrun=np.inf, lost_share=0),
    2: Finder(thresholds.by_noise, flicker=0.7, outrun=2, lost_share=0.5),
}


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
