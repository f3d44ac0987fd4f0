"""What a model keeps of its training cohort, to know those people again and set others beside."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from neurodx.data.fingerprints import fingerprints_of
from neurodx.estimators.ranges import ReferenceRanges, subject_medians
from neurodx.estimators.training import Training


@dataclass(frozen=True)
class Reference:
    """Models of format 1 have neither fingerprints nor profiles."""

    fingerprints: list[str] | None
    profiles: ReferenceRanges | None  # of `Profile.measures`
    segments: ReferenceRanges  # as they were read
    measures: ReferenceRanges | None  # that the model sees, unless it sees windows of a signal

    @classmethod
    def of(cls, training: Training) -> Self:
        cohort, transformed = training.cohort, training.transformed
        strata, names = np.asarray(training.strata), list(training.strata.categories)
        measures = None
        if transformed.values.ndim == 2:
            measures = ReferenceRanges.of(subject_medians(transformed), strata, names)
        return cls(
            fingerprints_of(training.people),
            ReferenceRanges.of(training.profile.measures, strata, names),
            ReferenceRanges.of(cohort.values, strata[cohort.owners], names),
            measures,
        )
