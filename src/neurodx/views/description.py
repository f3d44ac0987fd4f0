"""Descriptions of whatever was recorded, in windows whose length suits the training subjects."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from neurodx.data.cohort import Block, Cohort
from neurodx.stats.summaries import mean
from neurodx.views.span import Span
from neurodx.views.statistics.detail import FILTERED_AT_ONCE, detail, is_series
from neurodx.views.statistics.readable import is_few_rows, readable


@dataclass
class _Spanned(BaseEstimator):
    span: Span | None = None  # None takes it from the cohort
    # Several windows a recording teach trees more than one, and a bad stretch spoils few of them.
    parts: ClassVar[int] = 4

    def fitted(self, training: Cohort) -> Self:
        return replace(self, span=self._span(training))

    def _span(self, cohort: Cohort) -> Span:
        return self.span or Span.of(cohort, self.parts)


class WindowDescription(_Spanned):
    """For each window: level, spread, shape, rhythm, change over many time scales, and coupling."""

    def __call__(self, cohort: Cohort) -> Cohort:
        span = self._span(cohort)
        transformed = span.measured(cohort, partial(readable, cohort))
        levels = len(cohort.features) if is_few_rows(cohort, span.length) else 0
        return replace(transformed, blocks=(Block(len(transformed.features), levels=levels),))


class Description(WindowDescription):
    """One row a subject: the mean of its windows' descriptions."""

    parts = 1

    def __call__(self, cohort: Cohort) -> Cohort:
        windows = super().__call__(cohort)
        with np.errstate(all="ignore"):
            values = np.array([mean(rows.T) for rows in windows.by_subject()])
        counts = np.ones(len(cohort), dtype=int)
        return replace(windows, values=values, counts=counts, recordings=None, segment="subject")


class WindowDetail(_Spanned):
    """For each window: its rows one by one or, of a series, filters that have no name in words."""

    def __call__(self, cohort: Cohort) -> Cohort:
        span = self._span(cohort)
        transformed = span.measured(cohort, partial(detail, cohort), FILTERED_AT_ONCE)
        block = Block(len(transformed.features), readable=not is_series(cohort, span.length))
        return replace(transformed, blocks=(block,))
