"""What summaries leave out: a short window's rows one by one, or a long one's filtered shape.

The filters are MiniRocket's (Dempster, Schmidt and Webb, KDD 2021). It counts how often a filter's
output passes a quantile of the training data. Taking the window's own quantiles needs no training.
"""

from functools import lru_cache
from itertools import combinations

import numpy as np

from neurodx.data.cohort import Cohort, Feature
from neurodx.stats.summaries import mean, quantiles
from neurodx.views.measures import Columns
from neurodx.views.statistics.readable import FEWEST_FOR_SERIES, is_few_rows

TAPS = 9
KERNELS = np.array(
    [np.where(np.isin(range(TAPS), high), 2, -1) for high in combinations(range(TAPS), 3)],
    dtype=np.float32,
)
FILTERS = 512  # about as many in all, or one for each channel and dilation
MOST_PLACES = 2048  # at which a filter is applied
MOST_COLUMNS = 5000
FILTERED_AT_ONCE = 1 << 14  # values, each of which gives dozens of outputs
LIMIT = 2  # times a window's 10–90% range, from its median: a spike would drown the rest
# Multiples of these, modulo 1, spread evenly, and are the same in every release of NumPy.
GOLDEN, SILVER, BRONZE = (5**0.5 - 1) / 2, 2**0.5 - 1, (13**0.5 - 3) / 2


def is_series(cohort: Cohort, length: int) -> bool:
    return (len(cohort.features) if cohort.waveform else length) >= FEWEST_FOR_SERIES


def detail(cohort: Cohort, windows: np.ndarray) -> Columns:
    """`windows` is window × feature × time. It has no columns where it would add nothing."""
    count, channels, length = windows.shape
    if is_series(cohort, length) and cohort.waveform:
        each = _filtered(windows.swapaxes(1, 2).reshape(-1, 1, channels), (cohort.segment,))
        return each._replace(values=mean(each.values.reshape(count, length, -1).swapaxes(1, 2)))
    if is_series(cohort, length):
        if 2 * channels * len(_dilations(length)) <= MOST_COLUMNS:
            return _filtered(windows, cohort.features)
    elif is_few_rows(cohort, length) and channels * length <= MOST_COLUMNS:
        features = [
            Feature(f"{name} in row {row + 1}", unit, (name,))
            for name, unit in zip(cohort.features, cohort.units, strict=True)
            for row in range(length)
        ]
        return Columns(features, windows.reshape(count, -1))
    return Columns([], np.zeros((count, 0)))


def _filtered(windows: np.ndarray, names: tuple[str, ...]) -> Columns:
    """Two quantiles of each filter: one in the channel's own unit, and one of its shape alone."""
    count, channels, length = windows.shape
    low, middle, high = quantiles(windows, [0.1, 0.5, 0.9])[..., None]
    shapes = np.nan_to_num((windows - middle) / (high - low)).clip(-LIMIT, LIMIT).astype(np.float32)
    dilations = _dilations(length)
    each = min(max(FILTERS // (channels * len(dilations)), 1), len(KERNELS))
    numbers = np.arange(len(dilations) * channels * each).reshape(len(dilations), -1)
    found = []
    for dilation, filters in zip(dilations, numbers, strict=True):
        room = length - (TAPS - 1) * dilation
        places = (
            np.arange(room)
            if room <= MOST_PLACES
            else _spread(np.arange(MOST_PLACES), GOLDEN, room)
        )
        kernels = KERNELS[_spread(filters, GOLDEN, len(KERNELS))].reshape(channels, each, TAPS)
        outputs = kernels @ shapes.take(places + dilation * np.arange(TAPS)[:, None], axis=2)
        outputs = outputs.reshape(count, len(filters), -1)
        outputs.sort()
        tail = len(places) // 32  # too noisy
        ranks = tail + _spread(filters, np.array([[SILVER], [BRONZE]]), len(places) - 2 * tail)
        found.append(outputs[:, np.arange(len(filters)), ranks])
    sized, shaped = np.concatenate(found, axis=2).swapaxes(0, 1)
    owners = numbers.ravel() // each % channels
    values, owners = np.hstack([sized * (high - low)[:, owners, 0], shaped]), np.tile(owners, 2)
    values[np.isnan(windows).all(axis=2)[:, owners]] = np.nan
    return Columns(_named(names, tuple(owners.tolist())), values)


@lru_cache(8)
def _named(channels: tuple[str, ...], owners: tuple[int, ...]) -> tuple[Feature, ...]:
    filtered = enumerate((channels[owner] for owner in owners), 1)
    return tuple(Feature(f"filter {n} of {name}", "", (name,)) for n, name in filtered)


def _dilations(length: int) -> list[int]:
    """Half an octave apart, while a filter leaves a third of the window to move in."""
    steps = {int(2 ** (half / 2)) for half in range(2 * length.bit_length())}
    return sorted(step for step in steps if 12 * step <= length)


def _spread(numbers: np.ndarray, step: float | np.ndarray, choices: int) -> np.ndarray:
    return ((numbers + 1) * step % 1 * choices).astype(int)
