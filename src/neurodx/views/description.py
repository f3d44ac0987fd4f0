"""One row of readable statistics for each subject, whatever was recorded."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice, pairwise

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.views.measures import (
    Measures,
    mean,
    median,
    one_row_each,
    persistence,
    present,
    quantiles,
    standardised,
)

SAME = "same"  # stands for the unit of the signal
FEWEST_FOR_SPREAD, FEWEST_FOR_DYNAMICS = 2, 8
PERIODS = (2, 3, 5, 8, 16, 32)  # edges of the spectral bands, in steps
CORRELATED_PAIRS, COMPARED_PAIRS = 190, 15  # all pairs of 20 channels, and of 6
PIECES = 24

Statistics = dict[tuple[str, str], np.ndarray]


@dataclass(frozen=True)
class Description:
    """Level, spread, shape, rhythm and coupling of channels, or the same of a set of waveforms."""

    def __call__(self, cohort: Cohort) -> Cohort:
        describe = _waveforms if cohort.waveform else _channels
        return one_row_each(cohort, partial(describe, cohort))


def _channels(cohort: Cohort, recording: np.ndarray) -> Measures:
    x, names = np.ascontiguousarray(recording.T), cohort.features
    z, deviation = standardised(x)
    measures = {
        (f"{statistic} of {name}", own if unit == SAME else unit): value
        for (statistic, unit), values in _statistics(x, z, deviation).items()
        for name, own, value in zip(names, cohort.units, values.tolist(), strict=True)
    }
    z = np.where(present(x)[:, None] >= FEWEST_FOR_DYNAMICS, z.clip(-3, 3), np.nan)
    one, other = _pairs(len(x), CORRELATED_PAIRS)
    for a, b, value in zip(one, other, mean(z[one] * z[other]), strict=True):
        measures[f"correlation of {names[a]} and {names[b]}", ""] = value
    one, other = _pairs(len(x), COMPARED_PAIRS)
    leads = mean(z[one, :-1] * z[other, 1:] - z[one, 1:] * z[other, :-1])
    gaps = np.where(present(x[one]) >= FEWEST_FOR_SPREAD, np.abs(median(x[one] - x[other])), np.nan)
    for a, b, lead, gap in zip(one, other, leads, gaps, strict=True):
        measures[f"lead of {names[a]} over {names[b]}", ""] = lead
        if cohort.units[a] == cohort.units[b]:
            measures[f"gap between {names[a]} and {names[b]}", cohort.units[a]] = gap
    return measures


def _waveforms(cohort: Cohort, x: np.ndarray) -> Measures:
    """Each waveform is measured, and then each measure over the subject's waveforms."""
    statistics = _statistics(x, *standardised(x)) | _outline(x, cohort.features)
    table = np.array(list(statistics.values()))
    low, high = quantiles(table, [0.1, 0.9])
    several = np.where(present(table) >= FEWEST_FOR_SPREAD, 1, np.nan)
    summaries = {
        "average": mean(table),
        "low end of the": low * several,
        "high end of the": high * several,
        "variation in the": standardised(table)[1] * several,
    }
    return {
        (f"{summary} {cohort.segment} {name}", cohort.units[0] if unit == SAME else unit): value
        for summary, values in summaries.items()
        for (name, unit), value in zip(statistics, values.tolist(), strict=True)
    }


def _statistics(x: np.ndarray, z: np.ndarray, deviation: np.ndarray) -> Statistics:
    """For each row of x, a series in time."""
    low, lower, middle, upper, high = quantiles(x, [0.05, 0.25, 0.5, 0.75, 0.95])
    steps = np.diff(x)
    spread = {
        ("mean", SAME): mean(x),
        ("5th percentile", SAME): low,
        ("95th percentile", SAME): high,
        ("standard deviation", SAME): deviation,
        ("interquartile range", SAME): upper - lower,
        ("step-to-step change", SAME): mean(np.abs(steps)),
    }
    tamed, rises = standardised(z.clip(-3, 3))[0], standardised(steps)[0]
    dynamics = {
        ("skewness", ""): mean(z * z * z),
        ("kurtosis", ""): mean(np.square(z * z)),
        ("trend", ""): mean(tamed * standardised(np.where(np.isnan(x), x, range(x.shape[1])))[0]),
        ("autocorrelation", ""): persistence(tamed),
        ("burstiness", ""): persistence(standardised(np.abs(steps))[0]),
        ("skewness of the changes", ""): mean(rises * rises * rises),
        **_spectrum(tamed),
    }
    known, statistics = present(x), {("median", SAME): middle}
    for group, fewest in (spread, FEWEST_FOR_SPREAD), (dynamics, FEWEST_FOR_DYNAMICS):
        values = np.where(known >= fewest, list(group.values()), np.nan)
        statistics.update(zip(group, values, strict=True))
    return statistics


def _spectrum(z: np.ndarray) -> Statistics:
    size = max(z.shape[1], 2 * PERIODS[-1])
    waves = np.fft.rfft(np.where(np.isnan(z), 0, z), size)[:, 1:]
    power = waves.real**2 + waves.imag**2
    power /= power.sum(axis=1, keepdims=True)
    periods = size / np.arange(1, power.shape[1] + 1)
    bands = {
        f"{low}–{high}": (periods >= low) & (periods < high) for low, high in pairwise(PERIODS)
    }
    bands[f"{PERIODS[-1]} or more"] = periods >= PERIODS[-1]
    flatness = 1 / (power * power).mean(axis=1) / len(periods) ** 2
    return {
        ("main period", "steps"): np.where(flatness > 0, periods[power.argmax(axis=1)], np.nan),
        ("spectral flatness", ""): flatness,
        **{
            (f"power at periods of {name} steps", "%"): 100 * power[:, band].sum(axis=1)
            for name, band in bands.items()
        },
    }


def _outline(x: np.ndarray, samples: tuple[str, ...]) -> Statistics:
    """What happens where in each waveform. The slope spans 2% of it, which evens out noise."""
    span = max(x.shape[1] // 50, 1)
    slopes = np.abs(x[:, span:] - x[:, :-span]) / span
    steepest, top, bottom = (np.fmax.reduce(each, 1, initial=-np.inf) for each in (slopes, x, -x))
    places = np.linspace(0, 100, x.shape[1])

    def where(mask: np.ndarray) -> np.ndarray:
        return (mask * places[: mask.shape[1]]).sum(axis=1) / mask.sum(axis=1)

    outline = {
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
        outline[f"level at {place}", SAME] = mean(x[:, start:stop])
    return {key: np.where(np.isinf(values), np.nan, values) for key, values in outline.items()}


@cache
def _pairs(channels: int, most: int) -> np.ndarray:
    """2 × pair: all neighbouring channels, then ever more distant ones while there is room."""

    def nearest_first() -> Iterator[tuple[int, int]]:
        for apart in range(1, channels):
            yield from ((first, first + apart) for first in range(channels - apart))

    return np.array(list(islice(nearest_first(), max(most, channels - 1))), int).reshape(-1, 2).T
