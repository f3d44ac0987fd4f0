"""Each channel of segment × channel × time on a scale that the training data gives."""

import numpy as np

from neurodx.errors import UserError

QUANTILES = 65


def channel_scales(segments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's mean and standard deviation, as columns. A constant one is only centred."""
    with np.errstate(over="ignore", invalid="ignore"):
        mean = segments.mean(axis=(0, 2), dtype=np.float64)[:, None]
        spread = segments.std(axis=(0, 2), dtype=np.float64)[:, None]
    if not np.isfinite(spread).all():
        raise UserError("Some training values are too large to square. Check their units.")
    return mean, np.where(spread > 1e-12 * np.abs(mean), spread, 1.0)


def channel_quantiles(segments: np.ndarray) -> np.ndarray:
    """Channel × quantile, evenly spaced from the least value to the greatest."""
    ordered = np.sort(np.concatenate(segments, axis=1))
    return ordered[:, np.linspace(0, ordered.shape[1] - 1, QUANTILES).round().astype(int)]


def ranked(segments: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Each value's place among its channel's quantiles. Equal ones share their middle place.

    No outlier then lies beyond the training data, and a channel that was constant stays so.
    """
    places = np.empty(segments.shape, np.float32)
    for channel, each in enumerate(quantiles):
        values, firsts, counts = np.unique(each, return_index=True, return_counts=True)
        places[:, channel] = np.interp(segments[:, channel], values, firsts + counts / 2)
    return places
