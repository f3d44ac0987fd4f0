"""What the training cohort looked like, so that one person can be set against it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.stats.summaries import median, quantiles

SHARES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class ReferenceRanges:
    spans: np.ndarray  # class × SHARES × feature
    typical: np.ndarray  # each feature's median over all classes

    @classmethod
    def of(cls, rows: np.ndarray, labels: np.ndarray, classes: tuple[str, ...]) -> Self:
        spans = [quantiles(rows[labels == name].T, SHARES) for name in classes]
        return cls(np.array(spans), median(rows.T))

    @classmethod
    def of_segments(cls, cohort: Cohort) -> Self:
        return cls.of(cohort.values, cohort.labels[cohort.owners], cohort.classes)

    @classmethod
    def of_subjects(cls, cohort: Cohort) -> Self:
        return cls.of(subject_medians(cohort), cohort.labels, cohort.classes)

    def rows(self) -> np.ndarray:
        """Rows that range over the cohort, and are nobody's."""
        return np.nan_to_num(self.spans.reshape(-1, len(self.typical)))


def subject_medians(cohort: Cohort) -> np.ndarray:
    """Subject × feature."""
    if cohort.counts.max() == 1:
        return cohort.values
    return np.array([median(rows.T) for rows in cohort.by_subject()])
