"""What an estimator would say of test subjects if some of their features were someone else's.

Correlated measures are swapped as one, for alone each would be covered for by the others.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.estimators.target import Rows
from neurodx.views.clusters import cluster_name

CELLS_AT_ONCE, SEGMENTS_AT_ONCE = 4_000_000, 4096
MOST_SEGMENTS = 50  # of each test subject, evenly spread


def swapped(
    ask: Callable[[Cohort], np.ndarray], test: Cohort, others: np.ndarray, clusters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The answers as they are, and for each cluster with the values that it has in `others`."""

    def asked(versions: np.ndarray) -> np.ndarray:
        """Each version of a subject stands as a subject of its own."""
        counts, subjects = (np.tile(each, len(versions)) for each in (test.counts, test.subjects))
        answers = ask(
            replace(test, values=np.concatenate(versions), counts=counts, subjects=subjects)
        )
        return answers.reshape(len(versions), len(test), -1)

    values, masks = test.values, clusters == np.arange(clusters.max() + 1)[:, None]
    masks = masks.reshape(len(masks), 1, values.shape[1], *[1] * (values.ndim - 2))
    at_once = max(min(CELLS_AT_ONCE // values.size, SEGMENTS_AT_ONCE // len(values)), 1)
    batches = (masks[start : start + at_once] for start in range(0, len(masks), at_once))
    changed = [asked(np.where(each, others, values)) for each in batches]
    return asked(values[None])[0], np.concatenate(changed)


def lent(
    test: Cohort, train: Cohort, donors: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """For each test segment, a random one of the training subject that is its subject's donor."""
    lenders = donors[test.owners]
    return train.values[train.starts[lenders] + random.integers(train.counts[lenders])]


def rows_of(falls: np.ndarray, strata: np.ndarray, train: Cohort, clusters: np.ndarray) -> Rows:
    """From cluster × test subject."""
    names = [cluster_name(train, clusters == each) for each in range(len(falls))]
    return {
        "measures": np.repeat(np.array(names, dtype=object), len(strata)),
        "count": np.repeat(np.bincount(clusters), len(strata)),
        "label": np.tile(strata, len(falls)),
        "fall": falls.ravel(),
    }


def thinned(cohort: Cohort) -> Cohort:
    counts = np.minimum(cohort.counts, MOST_SEGMENTS)
    spans = zip(cohort.starts, cohort.counts, counts, strict=True)
    rows = [start + np.arange(kept) * size // kept for start, size, kept in spans]
    return replace(
        cohort, values=cohort.values[np.concatenate(rows)], counts=counts, recordings=None
    )
