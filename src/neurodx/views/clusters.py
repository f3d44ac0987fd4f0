"""Measures that go together, so that they can be weighed and named together."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.stats import rankdata

from neurodx.data.cohort import Cohort
from neurodx.stats.summaries import correlations

CORRELATED = 0.7  # Spearman's, as the mean over two clusters' pairs
MOST_CLUSTERS, WAVEFORM_PIECES = 24, 6
MOST_LINKED = 500  # features; any others join the one that they correlate with most


def subject_means(transformed: Cohort) -> np.ndarray:
    """Subject × feature, over each subject's segments, and the samples of any windows."""
    values = transformed.values.reshape(len(transformed.values), len(transformed.features), -1)
    known = ~np.isnan(values)
    totals = np.add.reduceat(np.where(known, values, 0).sum(axis=2), transformed.starts)
    counts = np.add.reduceat(known.sum(axis=2), transformed.starts)
    return np.divide(totals, counts, out=np.full(totals.shape, np.nan), where=counts > 0)


def readable_size(transformed: Cohort) -> int:
    """How many features, from the first, are shown and cited. Further views add only detail."""
    return transformed.blocks[0].size if transformed.blocks else len(transformed.features)


def clusters_of(transformed: Cohort) -> np.ndarray:
    """A number from 0 for each feature. No label plays a part. A waveform is cut into pieces."""
    size = readable_size(transformed)
    if transformed.waveform:
        return np.arange(size) * min(WAVEFORM_PIECES, size) // size
    clusters = _by_correlation(subject_means(transformed)[:, :size])
    return np.append(clusters, np.full(len(transformed.features) - size, clusters.max() + 1))


def cluster_name(transformed: Cohort, members: np.ndarray) -> str:
    if not members[: readable_size(transformed)].any():
        unnamed = not all(block.readable for block in transformed.blocks)
        return "fine patterns that have no name" if unnamed else "the single rows"
    names = [name for name, inside in zip(transformed.features, members, strict=True) if inside]
    if transformed.waveform and len(names) > 1:
        return f"{names[0]} to {names[-1]}"
    return "; ".join(names[:3]) + (f"; and {len(names) - 3} more" if len(names) > 3 else "")


def _by_correlation(values: np.ndarray) -> np.ndarray:
    ranks = rankdata(np.nan_to_num(values), axis=0)
    if len(varying := np.flatnonzero(np.ptp(ranks, axis=0))) < 2:
        return np.zeros(ranks.shape[1], dtype=int)
    linked = np.unique(varying[np.linspace(0, len(varying) - 1, MOST_LINKED).astype(int)])
    likeness = np.abs(correlations(ranks, linked))
    distances = squareform(1 - likeness[linked], checks=False).clip(0)
    numbers = fcluster(linkage(distances, "average"), 1 - CORRELATED, "distance")
    if numbers.max() > MOST_CLUSTERS:  # Ward's rule keeps one cluster from swallowing the rest.
        numbers = fcluster(linkage(np.sqrt(distances), "ward"), MOST_CLUSTERS, "maxclust")
    clusters = numbers[likeness.argmax(axis=1)]
    clusters[linked] = numbers
    return clusters - 1
