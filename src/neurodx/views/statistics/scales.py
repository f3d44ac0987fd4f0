"""How a series changes over 1, 2, 4, 8 … steps: how much, in which direction and how evenly."""

from collections.abc import Iterator

import numpy as np

from neurodx.stats.summaries import mean, quantiles, standardised
from neurodx.views.statistics.basic import SAME, Statistics, duration

FEWEST_CHANGES = 4  # that fit in a window end to end
SIZES = {"small": 0.25, "median": 0.5, "large": 0.75, "very large": 0.95}
STRETCHES = {"calm": 0.1, "typical": 0.5, "restless": 0.9}
PERCENTILES = {"minimum": 0, "1st percentile": 0.01, "10th percentile": 0.1}
PERCENTILES |= {"25th percentile": 0.25, "75th percentile": 0.75, "90th percentile": 0.9}
PERCENTILES |= {"99th percentile": 0.99, "maximum": 1}


def lags(length: int) -> list[int]:
    return [1 << power for power in range((length // FEWEST_CHANGES).bit_length())]


def over_time_scales(x: np.ndarray, rate: float | None) -> Iterator[Statistics]:
    """For each row of x, one family of like measures at a time. {} stands for the channel."""
    z, deviation = standardised(x)
    z = np.where(deviation[:, None] == 0, x - x, z).astype(np.float32)  # half the work
    families: dict[tuple[str, str], Statistics] = {}
    for measures in _changes, _averages, _stretches:
        for lag, (name, unit), values in measures(z):
            worded = name.replace("SCALE", duration(lag, rate))
            scaled = values * deviation if unit == SAME else values
            families.setdefault((name, unit), {})[worded, unit] = scaled
    yield from families.values()
    levels = quantiles(x, list(PERCENTILES.values()))
    yield {(f"{name} of {{}}", SAME): each for name, each in zip(PERCENTILES, levels, strict=True)}


AtScale = Iterator[tuple[int, tuple[str, str], np.ndarray]]


def _changes(z: np.ndarray) -> AtScale:
    """Between single samples."""
    shorter: np.ndarray | float = 1.0
    for lag in lags(z.shape[1]):
        changes = z[:, lag:] - z[:, :-lag]
        sizes, directions = np.abs(changes), np.sign(changes)
        usual, levels = mean(sizes), quantiles(sizes, list(SIZES.values()))
        for name, level in zip(SIZES, levels, strict=True):
            yield lag, (f"{name} change in {{}} over SCALE", SAME), level
        shapes = {
            "growth": usual / shorter,
            "evenness": levels[1] / usual,
            "upward share": (1 + mean(directions)) / 2,
            "persistence": mean(directions[:, lag:] * directions[:, :-lag]),
            "clustering": mean(sizes[:, lag:] * sizes[:, :-lag]) / usual**2,
        }
        for name, values in shapes.items():
            yield lag, (f"{name} of changes in {{}} over SCALE", ""), values
        shorter = usual


def _averages(z: np.ndarray) -> AtScale:
    """Between the means of neighbouring stretches, which leaves out all that is faster."""
    shorter: np.ndarray | float = 1.0
    for lag in lags(z.shape[1]):
        changes = z[:, lag:] - z[:, :-lag]
        bends = changes[:, lag:] - changes[:, :-lag]
        swing, bend = mean(np.abs(changes)), mean(np.abs(bends))
        low, lower, middle, upper, high = quantiles(bends, [0.1, 0.3, 0.5, 0.7, 0.9])
        measures = {
            ("mean change", SAME): swing,
            ("growth of the mean change", ""): swing / shorter,
            ("spread of the curvature", SAME): upper - lower,
            ("zigzag", ""): bend / swing,
            ("usual curvature", ""): middle / bend,
            ("excess of dips over peaks", ""): (low + high) / bend,
        }
        for (name, unit), values in measures.items():
            yield lag, (f"{name} of {{}} averaged over SCALE", unit), values
        shorter, z = swing, (z[:, lag:] + z[:, :-lag]) / 2


def _stretches(z: np.ndarray) -> AtScale:
    """Step-to-step change, in the calmest and the most restless stretches of 4, 16, 64 … steps."""
    sizes = np.abs(np.diff(z))
    for power, lag in enumerate(lags(z.shape[1])):
        sizes = (sizes[:, lag:] + sizes[:, :-lag]) / 2
        if power % 2:
            levels = quantiles(sizes, list(STRETCHES.values()))
            for name, level in zip(STRETCHES, levels, strict=True):
                yield 2 * lag, (f"change in {{}} in {name} stretches of SCALE", SAME), level
