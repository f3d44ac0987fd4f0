"""The named columns that a view makes of a recording."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.stats.summaries import mean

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
