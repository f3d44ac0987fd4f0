"""Statistics along the last axis that skip gaps, and are NaN where there is nothing to measure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from neurodx.data.cohort import Cohort

Measures = Mapping[tuple[str, str], float | np.ndarray]  # by name and unit


class Columns(NamedTuple):
    names: tuple[str, ...]
    units: tuple[str, ...]
    values: np.ndarray  # window × measure

    @staticmethod
    def of(measures: Mapping[tuple[str, str], np.ndarray]) -> "Columns":
        names, units = zip(*measures, strict=True)
        return Columns(names, units, np.column_stack(list(measures.values())))

    @staticmethod
    def joined(parts: Sequence["Columns"]) -> "Columns":
        names, units, values = zip(*parts, strict=True)
        return Columns(tuple(chain(*names)), tuple(chain(*units)), np.hstack(values))


def one_row_each(cohort: Cohort, measure: Callable[[np.ndarray], Measures]) -> Cohort:
    """The cohort with each subject's segments replaced by their measures."""
    rows = []
    with np.errstate(all="ignore"):
        for recordings in _recordings_of_each(cohort):
            measures = _of_subject(recordings, measure)
            rows.append(np.fromiter(measures.values(), float))
    names, units = zip(*measures, strict=True)
    values = np.array(rows)
    return replace(
        cohort,
        values=np.where(np.isfinite(values), values, np.nan),
        counts=np.ones(len(cohort), dtype=int),
        features=names,
        units=units,
        waveform=False,
        rate=None,
        recordings=None,
        segment="subject",
    )


def _recordings_of_each(cohort: Cohort) -> list[list[np.ndarray]]:
    owners = range(len(cohort)) if cohort.recordings is None else cohort.recordings.owners
    found: list[list[np.ndarray]] = [[] for _ in cohort.subjects]
    for owner, recording in zip(owners, cohort.apart().by_subject(), strict=True):
        found[owner].append(recording)
    return found


def _of_subject(
    recordings: list[np.ndarray], measure: Callable[[np.ndarray], Measures]
) -> Measures:
    """The mean over the recordings. What each is too short for is measured on all together."""
    if len(recordings) == 1:
        return measure(recordings[0])
    together = measure(np.concatenate(recordings))
    apart = np.array([np.fromiter(measure(each).values(), float) for each in recordings])
    means = mean(np.where(np.isfinite(apart), apart, np.nan).T)
    pairs = zip(together.items(), means, strict=True)
    return {name: pooled if np.isnan(value) else value for (name, pooled), value in pairs}


def present(x: np.ndarray) -> np.ndarray:
    return x.shape[-1] - np.isnan(x).sum(axis=-1)


def mean(x: np.ndarray) -> np.ndarray:
    total = x.sum(axis=-1)
    return np.nansum(x, axis=-1) / present(x) if np.isnan(total).any() else total / x.shape[-1]


def quantiles(x: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """Share × the other axes. `np.nanquantile` loops over rows in Python, and warns."""
    if not x.shape[-1]:
        return np.full((len(shares), *x.shape[:-1]), np.nan)
    ordered = np.sort(x).reshape(-1, x.shape[-1])
    places = np.multiply.outer(shares, np.maximum(present(ordered) - 1, 0))
    rows = np.arange(len(ordered))
    low, high = ordered[rows, places.astype(int)], ordered[rows, np.ceil(places).astype(int)]
    return (low + (high - low) * (places % 1)).reshape(len(shares), *x.shape[:-1])


def median(x: np.ndarray) -> np.ndarray:
    return quantiles(x, [0.5])[0]


def bulk(values: np.ndarray, labels: np.ndarray, tail: float) -> np.ndarray:
    """(lowest, highest) × column over all classes, each without its tails and its two extremes."""
    lows, highs = [], []
    for name in set(labels):
        own = values[labels == name].astype(float)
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


def correlations(table: np.ndarray, among: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Of each column of a table without gaps with those `among` them; 0 for a constant one."""
    unit = table - table.mean(axis=0)
    unit /= np.maximum(np.linalg.norm(unit, axis=0), 1e-12)
    return unit.T @ unit[:, among]


def persistence(z: np.ndarray) -> np.ndarray:
    """The correlation of z-scores with those one step later."""
    return mean(z[..., 1:] * z[..., :-1])
