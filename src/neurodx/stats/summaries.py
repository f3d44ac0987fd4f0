"""Statistics along the last axis that skip gaps, and are NaN where there is nothing to measure."""

from collections.abc import Sequence

import numpy as np


def present(x: np.ndarray) -> np.ndarray:
    return x.shape[-1] - np.isnan(x).sum(axis=-1)


def mean(x: np.ndarray) -> np.ndarray:
    total = x.sum(axis=-1)
    return np.nansum(x, axis=-1) / present(x) if np.isnan(total).any() else total / x.shape[-1]


def quantiles(x: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """Share × the other axes. `np.nanquantile` loops over rows in Python, and warns."""
    if not x.shape[-1]:
        return np.full((len(shares), *x.shape[:-1]), np.nan)
    ordered = np.array(x, order="C").reshape(-1, x.shape[-1])
    ordered.sort()
    if not np.isnan(ordered[:, -1]).any():  # Gaps sort last.
        place = np.multiply(shares, x.shape[-1] - 1)
        low, high = ordered.T[place.astype(int)], ordered.T[np.ceil(place).astype(int)]
        return (low + (high - low) * (place[:, None] % 1)).reshape(len(shares), *x.shape[:-1])
    places = np.multiply.outer(shares, np.maximum(present(ordered) - 1, 0))
    rows = np.arange(len(ordered))
    low, high = ordered[rows, places.astype(int)], ordered[rows, np.ceil(places).astype(int)]
    return (low + (high - low) * (places % 1)).reshape(len(shares), *x.shape[:-1])


def median(x: np.ndarray) -> np.ndarray:
    return quantiles(x, [0.5])[0]


def bulk(values: np.ndarray, strata: np.ndarray, tail: float) -> np.ndarray:
    """(lowest, highest) × column over all strata, each without its tails and its two extremes."""
    lows, highs = [], []
    for name in set(strata):
        own = values[strata == name].astype(float)
        share = min(max(tail, 1 / max(len(own) - 1, 1)), 0.5)
        low, high = quantiles(own.T, [share, 1 - share])
        lows.append(low)
        highs.append(high)
    return np.array([np.fmin.reduce(lows), np.fmax.reduce(highs)])


def standardised(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The z-scores and the SD. Taking off a member first leaves a flat series exactly flat."""
    centred = x - np.fmax.reduce(x, axis=-1, initial=-np.inf, keepdims=True)
    centred -= mean(centred)[..., None]
    deviation = np.sqrt(mean(centred * centred))
    return centred / deviation[..., None], deviation


def sample_deviation(x: np.ndarray) -> np.ndarray:
    """The SD with Bessel's correction, as papers give it."""
    return standardised(x)[1] / np.sqrt(1 - 1 / present(x))


def level_spread_and_step(x: np.ndarray) -> np.ndarray:
    """The mean, the SD and the mean size of a step, along a new last axis. None crosses a gap."""
    return np.stack([mean(x), sample_deviation(x), mean(np.abs(np.diff(x)))], axis=-1)


def correlations(table: np.ndarray, among: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Of each column of a table without gaps with those `among` them; 0 for a constant one."""
    unit = table - table.mean(axis=0)
    unit /= np.maximum(np.linalg.norm(unit, axis=0), 1e-12)
    return unit.T @ unit[:, among]


def persistence(z: np.ndarray) -> np.ndarray:
    """The correlation of z-scores with those one step later."""
    return mean(z[..., 1:] * z[..., :-1])


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    """With equal weights, the plain median."""
    order = np.argsort(values)
    reached = weights[order].cumsum() / weights.sum()
    middle = [reached.searchsorted(0.5 - 1e-9), reached.searchsorted(0.5 + 1e-9)]
    return float(values[order][middle].mean())
