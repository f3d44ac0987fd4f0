"""What a series does within each frame. Channel × time goes in, and channel × frame comes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from neurodx.data.cohort import Feature
from neurodx.stats.summaries import median, quantiles

SHORTEST = 4  # times a scale: the series that two changes in a row need
ROUNDING = 1e-9  # of a channel's range: a smaller change is no change, and has no direction

FrameMeasures = dict[str, np.ndarray]


@dataclass(frozen=True)
class Framer:
    """Statistics of evenly spaced frames, each a share of the series long. Gaps are skipped."""

    count: int
    share: float

    def mean(self, x: np.ndarray) -> np.ndarray:
        return _means(x, *self._places(x.shape[1]))

    def quantiles(self, x: np.ndarray, shares: Sequence[float]) -> np.ndarray:
        starts, width = self._places(x.shape[1])
        return quantiles(np.lib.stride_tricks.sliding_window_view(x, width, 1)[:, starts], shares)

    def _places(self, length: int) -> tuple[np.ndarray, int]:
        width = max(1, round(length * self.share))
        return np.linspace(0, length - width, self.count).round().astype(int), width


def each_channel(x: np.ndarray, frame: Framer, scales: int) -> FrameMeasures:
    """The spread of the values, and then their changes at the scales 1, 2, 4 …"""
    low, lower, middle, upper, high = frame.quantiles(x, [0.1, 0.25, 0.5, 0.75, 0.9])
    mean, spread, extent = frame.mean(x), upper - lower, high - low
    measures = {
        "10th percentile": low,
        "median": middle,
        "90th percentile": high,
        "mean": mean,
        "interquartile range": spread,
        "relative spread": spread / np.abs(middle),
        "share of the spread in the middle": spread / extent,
        "lopsidedness": (high + low - 2 * middle) / extent,
        "pull of outliers": (mean - middle) / extent,
    }
    centred = x - median(x)[:, None]
    least = ROUNDING * np.fmax.reduce(np.abs(centred), axis=1, keepdims=True)
    finer = frame.mean(np.abs(centred))
    for power in range(scales):
        scale = 2**power
        too_short = x.shape[1] < SHORTEST * scale
        series = np.full((len(x), SHORTEST * scale), np.nan) if too_short else centred
        running = _means(series, np.arange(series.shape[1] - scale + 1), scale)
        change = _changes(running, scale, least)
        size, direction = np.abs(change), np.sign(change)
        average, (typical,) = frame.mean(size), frame.quantiles(size, [0.5])
        found = {
            "typical change": typical,
            "growth of the change": average / finer,
            "evenness of the changes": typical / average,
            "excess of rises": frame.mean(direction),
            "steepness of rises": frame.mean(change * size) / frame.mean(size * size),
            "persistence": frame.mean(direction[:, scale:] * direction[:, :-scale]),
            "excess of upward bends": frame.mean(np.sign(_changes(change, scale, least))),
        }
        measures |= {f"{name} at scale {scale}": values for name, values in found.items()}
        finer = average
    return measures


def coupling(x: np.ndarray, frame: Framer, names: Sequence[str]) -> dict[Feature, np.ndarray]:
    """How each channel goes with the next, such as the left foot with the right."""
    above = np.sign(x - median(x)[:, None])
    rising = np.sign(np.diff(x, prepend=np.nan))
    found = {
        "agreement in level": frame.mean(above[1:] * above[:-1]),
        "agreement in direction": frame.mean(rising[1:] * rising[:-1]),
        "gap": frame.mean(np.abs(x[1:] - x[:-1])),
    }
    return {
        Feature(f"{measure} between {one} and {other}", "", (one, other)): values
        for measure, each in found.items()
        for (one, other), values in zip(pairwise(names), each, strict=True)
    }


def _changes(x: np.ndarray, apart: int, least: np.ndarray) -> np.ndarray:
    change = x[:, apart:] - x[:, :-apart]
    return np.where(np.abs(change) < least, 0, change)


def _means(x: np.ndarray, starts: np.ndarray, width: int) -> np.ndarray:
    """The mean of what is known in each stretch of this width."""

    def totals(values: np.ndarray) -> np.ndarray:
        running = np.cumulative_sum(values, axis=1, include_initial=True)
        return running[:, starts + width] - running[:, starts]

    gaps = np.isnan(x)
    return totals(np.where(gaps, 0, x)) / totals(~gaps) if gaps.any() else totals(x) / width
