"""What a model sees of a cohort whose recordings are too long to be held together."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError

MOST_VALUES = 2 * 10**8  # of one subject's recordings, and of all that a model sees


def transformed_by(view: Callable[[Cohort], Cohort], cohort: Cohort) -> Cohort:
    """The view of the whole recordings. Long ones are read and viewed one subject at a time."""
    if cohort.long is None:
        return view(cohort)
    parts: list[Cohort] = []
    for position in range(len(cohort)):
        parts.append(view(in_full(cohort.take(np.array([position])))))
        share_done = cohort.whole_counts[: position + 1].sum() / cohort.whole_counts.sum()
        expected = sum(part.values.size for part in parts) / share_done
        if expected > MOST_VALUES and (position >= 2 or share_done > 0.1):
            raise UserError(
                f"This model would hold {expected:,.0f} values of these long recordings, and the "
                f"limit is {MOST_VALUES:,}. Use table_best, which describes them one at a time, "
                "or lower data.rate, or name fewer channels in data.features."
            )
    return _joined(parts, cohort)


def in_full(cohort: Cohort) -> Cohort:
    """With each excerpt replaced by its recording."""
    long = cohort.long
    if long is None:
        return cohort
    if (size := cohort.whole_counts.sum() * len(cohort.features)) > MOST_VALUES:
        raise UserError(
            f"The recordings of '{cohort.subjects[0]}' hold {size:,} values, and the limit is "
            f"{MOST_VALUES:,}. Lower data.rate, or name fewer channels in data.features."
        )

    def read(recordings: Cohort) -> Cohort:
        whole = recordings.by_subject()
        for at, each in enumerate(long):
            if each:
                columns = [each.features.index(name) for name in cohort.features]
                same = each.features == cohort.features
                whole[at] = each.read()[:, slice(None) if same else columns]
        values = whole[0] if len(whole) == 1 else np.concatenate(whole)  # which would be a copy
        return replace(recordings, values=values, counts=np.array(list(map(len, whole))), long=None)

    return cohort.per_recording(read)


def _joined(parts: list[Cohort], people: Cohort) -> Cohort:
    recordings = None
    if people.recordings is not None and parts[0].recordings is not None:
        counts = np.concatenate([part.apart().counts for part in parts])
        recordings = people.recordings._replace(counts=counts)
    return replace(
        parts[0],
        values=np.concatenate([part.values for part in parts]),
        counts=np.concatenate([part.counts for part in parts]),
        subjects=people.subjects,
        labels=people.labels,
        groups=people.groups,
        stratified_by=people.stratified_by,
        recordings=recordings,
    )
