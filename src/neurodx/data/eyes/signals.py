"""Small operations on gaze (axis × sample) and on runs (pairs of start and stop)."""

import numpy as np
from scipy import ndimage

from neurodx.data.runs import runs_of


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


def peak_in(speed: np.ndarray, runs: np.ndarray) -> np.ndarray:
    return np.maximum.reduceat(speed * mask_of(runs, len(speed)), runs[:, 0])


def mask_of(runs: np.ndarray, samples: int) -> np.ndarray:
    starts, stops = (np.bincount(edge, minlength=samples + 1) for edge in runs.clip(0, samples).T)
    return (starts - stops).cumsum()[:-1] > 0


def joined(runs: np.ndarray, within: int) -> np.ndarray:
    """Runs that at most `within` samples part become one."""
    tail = np.array([0, within])
    return runs_of(mask_of(runs + tail, runs.max(initial=0) + within)) - tail
