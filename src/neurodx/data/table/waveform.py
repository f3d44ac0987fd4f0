"""Whether numbered columns are the samples of one curve."""

from collections.abc import Mapping, Sequence

import numpy as np

from neurodx.data.files.columns import numbered


def curve_among(columns: Mapping[str, np.ndarray]) -> list[str]:
    """The longest numbered series, in the order of its numbers, if its values make a curve."""
    series = numbered(columns)
    return series if is_curve([columns[name] for name in series]) else []


def is_curve(samples: Sequence[np.ndarray]) -> bool:
    """They share a scale, and neighbours differ far less than any two samples do.

    Among unrelated columns the ratio is 1, give or take one over the root of their number.
    """
    if len(samples) < 3:
        return False
    step = len(samples[0]) // 500 + 1
    rows = np.ma.masked_invalid(np.column_stack([each[::step] for each in samples]))
    spreads = rows.std(axis=0).compressed()
    if spreads.any() and np.divide(*np.percentile(spreads[spreads > 0], [90, 10])) > 100:
        return False
    ratios = (np.diff(rows, axis=1) ** 2).mean(axis=1) / (2 * rows.var(axis=1, ddof=1))
    limit = np.clip(1 - 2 / np.sqrt(len(samples)), 0.25, 0.75)
    return bool(ratios.count() and np.ma.median(ratios) < limit)
