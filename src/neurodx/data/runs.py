"""Stretches of a signal in which something holds, as pairs of start and stop."""

import numpy as np


def runs_of(mask: np.ndarray) -> np.ndarray:
    """The start and stop (exclusive) of each stretch of true values, stretch × 2."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def peak_in(speed: np.ndarray, runs: np.ndarray) -> np.ndarray:
    return np.maximum.reduceat(speed * mask_of(runs, len(speed)), runs[:, 0])


def mask_of(runs: np.ndarray, samples: int) -> np.ndarray:
    starts, stops = (np.bincount(edge, minlength=samples + 1) for edge in runs.clip(0, samples).T)
    return (starts - stops).cumsum()[:-1] > 0


def merged(runs: np.ndarray, within: int) -> np.ndarray:
    """Runs that at most `within` samples part become one."""
    tail = np.array([0, within])
    return runs_of(mask_of(runs + tail, runs.max(initial=0) + within)) - tail
