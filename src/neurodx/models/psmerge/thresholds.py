"""Where to cut continuous columns, and which cuts to keep.

Each way of cutting gives column × (bins - 1) thresholds, with NaN where it finds no more.
"""

import numpy as np

from neurodx.models.psmerge.patterns import blocks

METHODS = ("mean", "median", "learned")


def find_thresholds(
    X: np.ndarray, method: str, bins: int, votes: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """(columns, thresholds). `votes` is record × class: each record's weight under its class.

    Every threshold parts the rows in a way of its own; a constant column gets its value.
    """
    if method == "learned" and votes is not None:
        parts = blocks(X.shape[1], votes.size, cells=1 << 21)
        found = np.vstack([_purest_cuts(X[:, part], bins, votes) for part in parts])
    else:
        found = _nested_means(X, bins) if method == "mean" else _quantiles(X, bins)
    above = np.column_stack([np.count_nonzero(each < X, axis=0) for each in found.T])
    repeated = np.tril(above[:, :, None] == above[:, None, :], -1).any(axis=2)
    kept = (above > 0) & (above < len(X)) & ~repeated
    constant = ~kept.any(axis=1)
    found[constant, 0], kept[constant, 0] = X[:, constant].min(axis=0), True
    return np.nonzero(kept)[0], found[kept]


def chi_square(bits: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Pearson's statistic of each bit against the class, over its high and its low rows."""
    totals = votes.sum(axis=0)
    votes, totals = votes[:, totals > 0], totals[totals > 0]
    high = bits.T @ votes
    share = high.sum(axis=1) / totals.sum()
    between = ((high - share[:, None] * totals) ** 2 / totals).sum(axis=1)
    spread = share * (1 - share)
    return np.divide(between, spread, out=np.zeros_like(between), where=spread > 1e-12)


def _nested_means(X: np.ndarray, bins: int) -> np.ndarray:
    """The mean, then again and again the mean of the fullest bin."""
    found = [X.mean(axis=0)]
    levels = np.zeros(X.shape, dtype=np.uint8)
    for made in range(2, bins):
        levels += found[-1] < X
        fullest = np.argmax([(levels == level).sum(axis=0) for level in range(made)], axis=0)
        found.append(X.mean(axis=0, where=levels == fullest))
    return np.column_stack(found)


def _quantiles(X: np.ndarray, bins: int) -> np.ndarray:
    """Bins of equal size. Nothing lies above a column's top value, so step down from there."""
    found = np.quantile(X, np.arange(1, bins) / bins, axis=0)
    top = X.max(axis=0)
    return np.where(found < top, found, X.max(axis=0, where=top > X, initial=-np.inf)).T


def _purest_cuts(X: np.ndarray, bins: int, votes: np.ndarray) -> np.ndarray:
    """A best-first Gini tree on each column, all columns at once."""
    order = np.argsort(X.T, axis=1)
    values = np.take_along_axis(X.T, order, axis=1)
    width, rows = values.shape
    below = np.zeros((votes.shape[1], width, rows + 1))  # class × column × place of the cut
    np.cumsum((votes.T / votes.sum())[:, order], axis=2, out=below[:, :, 1:])
    free = np.zeros((width, rows + 1), dtype=bool)
    free[:, 1:-1] = values[:, 1:] > values[:, :-1]
    each, places = np.arange(width), np.arange(rows + 1)
    start, stop = np.zeros((width, 1), dtype=int), np.full((width, 1), rows)  # of a place's bin
    found = np.full((width, bins - 1), np.nan)
    for turn in range(bins - 1):
        low, high = below[:, each[:, None], start], below[:, each[:, None], stop]
        gain = _purity(below - low) + _purity(high - below) - _purity(high - low)
        gain = np.where(free, gain.round(11), -1)  # rounded, so the order of classes is no matter
        cut = gain.argmax(axis=1)
        middle = (values[each, cut - 1] + values[each, cut]) / 2
        found[:, turn] = np.where(gain[each, cut] > (0 if turn else -1), middle, np.nan)
        free[each, cut] = False
        start = np.where(places > cut[:, None], np.maximum(start, cut[:, None]), start)
        stop = np.where(places < cut[:, None], np.minimum(stop, cut[:, None]), stop)
    return found


def _purity(weights: np.ndarray) -> np.ndarray:
    return (weights**2).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)
