"""Stretches of a signal in which something holds."""

import numpy as np


def runs_of(mask: np.ndarray) -> np.ndarray:
    """The start and stop (exclusive) of each stretch of true values, stretch × 2."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
