"""Bringing a signal to another sampling rate."""

from fractions import Fraction

import numpy as np

SAME_RATE = 0.01  # clocks of one kind of device differ by less


def same_rate(first: float, second: float) -> bool:
    return abs(first / second - 1) <= SAME_RATE


def resampled(values: np.ndarray, rate: float, wanted: float) -> np.ndarray:
    """One channel, without what is too fast for the new rate. Gaps (NaN) stay gaps."""
    if same_rate(rate, wanted):
        return values
    from scipy.signal import resample_poly

    lower, higher = sorted((rate, wanted))
    ratio = Fraction(higher / lower).limit_denominator(100)
    down, up = ratio.as_integer_ratio()[:: 1 if wanted < rate else -1]
    nearest = np.arange(-(-len(values) * up // down)) * down // up
    lost = np.isnan(values)
    known = np.flatnonzero(~lost)
    if len(known) < 2:
        return values[nearest]
    level = values[known].mean()  # the filter's ripple grows with the distance from 0
    filled = np.interp(np.arange(len(values)), known, values[known]) if lost.any() else values
    changed = resample_poly(filled - level, up, down, padtype="edge") + level
    return np.where(lost[nearest], np.nan, changed)
