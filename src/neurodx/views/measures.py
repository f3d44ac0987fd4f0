"""Statistics along the last axis that skip gaps, and are NaN where there is nothing to measure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from neurodx.data.cohort import Cohort

Measures = Mapping[tuple[str, str], float | np.ndarray]  # by name and unit


def one_row_each(cohort: Cohort, measure: Callable[[np.ndarray], Measures]) -> Cohort:
    """The cohort with each subject's recording replaced by its measures."""
    rows = []
    with np.errstate(all="ignore"):
        for recording in cohort.by_subject():
            measures = measure(recording)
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
        segment="subject",
    )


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


def standardised(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The z-scores and the SD. Taking off a member first leaves a flat series exactly flat."""
    centred = x - np.fmax.reduce(x, axis=-1, initial=-np.inf, keepdims=True)
    centred -= mean(centred)[..., None]
    deviation = np.sqrt(mean(centred * centred))
    return centred / deviation[..., None], deviation


def persistence(z: np.ndarray) -> np.ndarray:
    """The correlation of z-scores with those one step later."""
    return mean(z[..., 1:] * z[..., :-1])
