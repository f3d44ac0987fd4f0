"""The named columns that a view makes of a recording."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from neurodx.data.cohort import Cohort, Feature
from neurodx.stats.summaries import mean

Measures = Mapping[Feature, float | np.ndarray]


class Columns(NamedTuple):
    features: Sequence[Feature]
    values: np.ndarray  # window × feature

    @staticmethod
    def of(measures: Mapping[Feature, np.ndarray]) -> "Columns":
        return Columns(list(measures), np.column_stack(list(measures.values())))

    @staticmethod
    def joined(parts: Sequence["Columns"]) -> "Columns":
        features, values = zip(*parts, strict=True)
        return Columns(list(chain(*features)), np.hstack(values))


def with_columns(cohort: Cohort, columns: Columns) -> Cohort:
    """The cohort with these in place of its own. They are no signal."""
    return replace(
        cohort,
        values=columns.values,
        features=tuple(each.name for each in columns.features),
        units=tuple(each.unit for each in columns.features),
        channels={each.name: each.channels for each in columns.features},
        waveform=False,
        rate=None,
        saccades=None,
        as_recorded=None,
    )


def columns_of(cohort: Cohort) -> Columns:
    return Columns([cohort.feature(at) for at in range(len(cohort.features))], cohort.values)


def one_row_each(cohort: Cohort, measure: Callable[[np.ndarray], Measures]) -> Cohort:
    """The cohort with each subject's segments replaced by their measures."""
    rows = []
    with np.errstate(all="ignore"):
        for recordings in _recordings_of_each(cohort):
            measures = _of_subject(recordings, measure)
            rows.append(np.fromiter(measures.values(), float))
    values, counts = np.array(rows), np.ones(len(cohort), dtype=int)
    columns = Columns(list(measures), np.where(np.isfinite(values), values, np.nan))
    return replace(with_columns(cohort, columns), counts=counts, recordings=None, segment="subject")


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
