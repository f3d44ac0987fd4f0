"""Statistics of each row of an array, a series in time, and of pairs of channels."""

from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise

import numpy as np

from neurodx.data.cohort import Cohort, Feature
from neurodx.stats.summaries import mean, median, persistence, present, quantiles, standardised
from neurodx.text.wording import counted, figure

SAME = "same"  # stands for the unit of the signal
FEWEST_FOR_SPREAD, FEWEST_FOR_DYNAMICS = 2, 8
PERIODS = (2, 3, 5, 8, 16, 32)  # edges of the spectral bands, in steps
CORRELATED_PAIRS, COMPARED_PAIRS = 190, 15  # all pairs of 20 channels, and of 6
PIECES = 24

Statistics = dict[tuple[str, str], np.ndarray]  # by name and unit


def duration(steps: int, rate: float | None) -> str:
    return f"{figure(steps / rate)} s" if rate else counted(steps, "step")


def level_and_spread(x: np.ndarray) -> Statistics:
    low, lower, middle, upper, high = quantiles(x, [0.05, 0.25, 0.5, 0.75, 0.95])
    spread = {
        ("mean", SAME): mean(x),
        ("5th percentile", SAME): low,
        ("95th percentile", SAME): high,
        ("standard deviation", SAME): standardised(x)[1],
        ("interquartile range", SAME): upper - lower,
        ("step-to-step change", SAME): mean(np.abs(np.diff(x))),
    }
    return {("median", SAME): middle} | _where(present(x) >= FEWEST_FOR_SPREAD, spread)


def winsorised_mean(x: np.ndarray) -> Statistics:
    low, high = quantiles(x, [0.1, 0.9])[..., None]
    return {("robust mean", SAME): mean(x.clip(low, high))}


def dynamics(x: np.ndarray, rate: float | None = None) -> Statistics:
    z, steps = standardised(x)[0], np.diff(x)
    tamed, rises = standardised(z.clip(-3, 3))[0], standardised(steps)[0]
    found = {
        ("skewness", ""): mean(z * z * z),
        ("kurtosis", ""): mean(np.square(z * z)),
        ("trend", ""): mean(tamed * standardised(np.where(np.isnan(x), x, range(x.shape[1])))[0]),
        ("autocorrelation", ""): persistence(tamed),
        ("burstiness", ""): persistence(standardised(np.abs(steps))[0]),
        ("skewness of the changes", ""): mean(rises * rises * rises),
        **_spectrum(tamed, rate),
    }
    return _where(present(x) >= FEWEST_FOR_DYNAMICS, found)


def coupling(x: np.ndarray, cohort: Cohort) -> dict[Feature, np.ndarray]:
    """Of pairs of channels. x is channel × … × time."""
    names, units, found = cohort.features, cohort.units, {}
    z = standardised(x)[0].clip(-3, 3)
    z[present(x) < FEWEST_FOR_DYNAMICS] = np.nan
    for a, b in _pairs(len(x), CORRELATED_PAIRS):
        pair = names[a], names[b]
        found[Feature("correlation of {} and {}".format(*pair), "", pair)] = mean(z[a] * z[b])
    for a, b in _pairs(len(x), COMPARED_PAIRS):
        lead = z[a, ..., :-1] * z[b, ..., 1:] - z[a, ..., 1:] * z[b, ..., :-1]
        pair = names[a], names[b]
        found[Feature("lead of {} over {}".format(*pair), "", pair)] = mean(lead)
        if units[a] == units[b]:
            gap = np.where(present(x[a]) >= FEWEST_FOR_SPREAD, abs(median(x[a] - x[b])), np.nan)
            found[Feature("gap between {} and {}".format(*pair), units[a], pair)] = gap
    return found


def over_waveforms(statistics: Statistics, cohort: Cohort) -> dict[Feature, np.ndarray]:
    """Each statistic of single waveforms, which lie along the last axis, summed up over them."""
    table, own = np.array(list(statistics.values())), cohort.units[0]
    low, high = quantiles(table, [0.1, 0.9])
    several = np.where(present(table) >= FEWEST_FOR_SPREAD, 1, np.nan)
    summaries = {
        "average": mean(table),
        "low end of the": low * several,
        "high end of the": high * several,
        "variation in the": standardised(table)[1] * several,
    }
    return {
        Feature(f"{summary} {cohort.segment} {name}", own if unit == SAME else unit, ()): value
        for summary, values in summaries.items()
        for (name, unit), value in zip(statistics, values, strict=True)
    }


def outline(x: np.ndarray, samples: tuple[str, ...]) -> Statistics:
    """What happens where in each waveform. The slope spans 2% of it, which evens out noise."""
    span = max(x.shape[1] // 50, 1)
    slopes = np.abs(x[:, span:] - x[:, :-span]) / span
    steepest, top, bottom = (np.fmax.reduce(each, 1, initial=-np.inf) for each in (slopes, x, -x))
    places = np.linspace(0, 100, x.shape[1])

    def where(mask: np.ndarray) -> np.ndarray:
        return (mask * places[: mask.shape[1]]).sum(axis=1) / mask.sum(axis=1)

    found = {
        ("maximum", SAME): top,
        ("minimum", SAME): -bottom,
        ("range", SAME): top + bottom,
        ("steepest change per sample", SAME): steepest,
        ("time in fast change", "%"): 100 * (slopes > steepest[:, None] / 2).sum(1) / present(x),
        ("time of the maximum", "%"): where(x == top[:, None]),
        ("time of the minimum", "%"): where(x == -bottom[:, None]),
        ("time of the steepest change", "%"): where(slopes == steepest[:, None]),
    }
    edges = np.unique(np.linspace(0, x.shape[1], PIECES + 1).astype(int))
    for start, stop in pairwise(edges.tolist()):
        place = samples[start] + (f" to {samples[stop - 1]}" if stop > start + 1 else "")
        found[f"level at {place}", SAME] = mean(x[:, start:stop])
    return {key: np.where(np.isinf(values), np.nan, values) for key, values in found.items()}


def _spectrum(z: np.ndarray, rate: float | None) -> Statistics:
    size = max(z.shape[1], 2 * PERIODS[-1])
    waves = np.fft.rfft(np.where(np.isnan(z), 0, z), size)[:, 1:]
    power = waves.real**2 + waves.imag**2
    power /= power.sum(axis=1, keepdims=True)
    periods = size / np.arange(1, power.shape[1] + 1)
    flatness = 1 / (power * power).mean(axis=1) / len(periods) ** 2
    main = np.where(flatness > 0, periods[power.argmax(axis=1)], np.nan)
    unit, step = ("s", 1 / rate) if rate else ("steps", 1)
    found = {("main period", unit): main * step, ("spectral flatness", ""): flatness}
    for low, high in pairwise([*PERIODS, np.inf]):
        band = figure(low * step) + (f"–{figure(high * step)}" if high < np.inf else " or more")
        share = power[:, (periods >= low) & (periods < high)].sum(axis=1)
        found[f"power at periods of {band} {unit}", "%"] = 100 * share
    return found


def _where(enough: np.ndarray, statistics: Statistics) -> Statistics:
    return {key: np.where(enough, values, np.nan) for key, values in statistics.items()}


@cache
def _pairs(channels: int, most: int) -> list[tuple[int, int]]:
    """All neighbouring channels, then ever more distant ones while there is room."""

    def nearest_first() -> Iterator[tuple[int, int]]:
        for apart in range(1, channels):
            yield from ((first, first + apart) for first in range(channels - apart))

    return list(islice(nearest_first(), max(most, channels - 1)))
