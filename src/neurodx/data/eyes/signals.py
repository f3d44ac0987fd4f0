"""Operations on gaze (axis × sample), and the samples in which the tracker did not see the eye."""

import numpy as np
from scipy import ndimage

DROPOUT = 0.02  # seconds; a longer gap is a blink
FASTEST_EYE = 1000  # degrees a second


def velocity_of(gaze: np.ndarray, seconds: float, rate: float) -> np.ndarray:
    return ndimage.gaussian_filter1d(np.gradient(gaze, axis=1), seconds * rate, truncate=3) * rate


def running_median(axes: np.ndarray, seconds: float, rate: float) -> np.ndarray:
    size = min(round(seconds * rate), axes.shape[1] - 1) | 1
    return np.array([ndimage.median_filter(axis, size) for axis in axes])


def bridged(gaze: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """With a straight line across each gap."""
    known = np.flatnonzero(~lost)
    return np.array([np.interp(np.arange(len(lost)), known, axis[known]) for axis in gaze])


def length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=0)


def shift_in(gaze: np.ndarray, runs: np.ndarray) -> np.ndarray:
    return gaze[:, runs[:, 1] - 1] - gaze[:, runs[:, 0]]


def lost_samples(gaze: np.ndarray, rate: float) -> np.ndarray:
    """True where the gaze (degrees, axis × sample) is missing, parked or frozen.

    An exact repeat alone proves nothing: a rounded or simulated fixation repeats too.
    """
    lost = ~np.isfinite(gaze).all(axis=0)
    known = gaze[:, ~lost]
    steps = length(np.diff(known))
    if len(moved := np.flatnonzero(steps)):
        positions = known[:, np.concatenate([[0], moved + 1])]
        stays = np.diff(moved + 1, prepend=0, append=known.shape[1])
        jumps = steps[moved] > FASTEST_EYE / rate + 10 * np.median(steps)  # beyond noise too
        unseen = _parked(positions, stays, jumps) | _frozen(positions, stays, rate)
        lost[~lost] = np.repeat(unseen, stays)
    return lost


def _parked(positions: np.ndarray, stays: np.ndarray, jumps: np.ndarray) -> np.ndarray:
    """The one repeated position, such as 0, 0, that is reached and left faster than eyes move."""
    if jumps.all() or not jumps.any():
        return np.zeros(len(stays), dtype=bool)
    _, place = np.unique(positions[0] + 1j * positions[-1], return_inverse=True)
    ends = np.concatenate([place[:-1], place[1:]])
    share = np.bincount(ends, np.tile(jumps, 2)) / np.bincount(ends)
    samples = np.bincount(place, stays)
    share[samples < 2] = 0
    likeliest = np.lexsort([samples, share])[-1]
    return (place == likeliest) & (share[likeliest] > 0.5)


def _frozen(positions: np.ndarray, stays: np.ndarray, rate: float) -> np.ndarray:
    """In a signal that trembles by more than its rounding, a position held far longer than most."""
    steps = np.diff(positions)
    rounding = length(steps).min()
    reversals = (steps[:, 1:] * steps[:, :-1] < -1.5 * rounding**2).any(axis=0)
    trembles = reversals.sum() > 0.25 * len(stays)
    return trembles & (stays > max(10 * np.quantile(stays, 0.95), DROPOUT * rate))
