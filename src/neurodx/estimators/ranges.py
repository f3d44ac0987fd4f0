"""What the training cohort looked like, so that one person can be set against it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.stats.summaries import median, quantiles

SHARES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class ReferenceRanges:
    spans: np.ndarray  # stratum × SHARES × feature
    typical: np.ndarray  # each feature's median over all strata

    @classmethod
    def of(cls, rows: np.ndarray, strata: np.ndarray, names: Sequence[str]) -> Self:
        spans = [quantiles(rows[strata == name].T, SHARES) for name in names]
        return cls(np.array(spans), median(rows.T))

    def rows(self) -> np.ndarray:
        """Rows that range over the cohort, and are nobody's."""
        return np.nan_to_num(self.spans.reshape(-1, len(self.typical)))


def favours(values: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Whether each value speaks for one stratum over the other, as their box plots show it.

    It must be nearer that median, and no further from that box and those whiskers. `one` and
    `other` have the quantiles of `SHARES` along their first axis.
    """

    def beyond(spans: np.ndarray, low: int) -> np.ndarray:
        return np.maximum(np.maximum(spans[low] - values, values - spans[-1 - low]), 0)

    whiskers, box = (beyond(one, low) <= beyond(other, low) for low in (0, 1))
    return whiskers & box & (beyond(one, 2) < beyond(other, 2))


def subject_medians(cohort: Cohort) -> np.ndarray:
    """Subject × feature."""
    if cohort.counts.max() == 1:
        return cohort.values
    medians = np.empty((len(cohort), cohort.values.shape[1]))
    for count in np.unique(cohort.counts):
        alike = np.flatnonzero(cohort.counts == count)
        rows = cohort.values[cohort.starts[alike, None] + np.arange(count)]
        medians[alike] = median(rows.swapaxes(1, 2))
    return medians
