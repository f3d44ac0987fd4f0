"""Measures that go together, so that they can be weighed and named together."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.stats import rankdata

from neurodx.data.cohort import Cohort

CORRELATED = 0.7  # Spearman's, as the mean over two clusters' pairs
MOST_CLUSTERS, WAVEFORM_PIECES = 24, 6
MOST_LINKED = 500  # features; any others join the one that they correlate with most


def subject_means(seen: Cohort) -> np.ndarray:
    """Subject × feature, over each subject's segments, and the samples of any windows."""
    values = seen.values.reshape(len(seen.values), len(seen.features), -1)
    known = ~np.isnan(values)
    totals = np.add.reduceat(np.where(known, values, 0).sum(axis=2), seen.starts)
    counts = np.add.reduceat(known.sum(axis=2), seen.starts)
    return np.divide(totals, counts, out=np.full(totals.shape, np.nan), where=counts > 0)


def clusters_of(seen: Cohort) -> np.ndarray:
    """A number from 0 for each feature. No label plays a part. A waveform is cut into pieces."""
    size = len(seen.features)
    if seen.waveform or size == 1:
        return np.arange(size) * min(WAVEFORM_PIECES, size) // size
    ranks = rankdata(np.nan_to_num(subject_means(seen)), axis=0)
    ranks -= ranks.mean(axis=0)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-12)
    linked = np.unique(np.linspace(0, size - 1, MOST_LINKED).astype(int))
    correlations = np.abs(ranks.T @ ranks[:, linked])
    distances = squareform(1 - correlations[linked], checks=False).clip(0)
    tree = linkage(distances, "average")
    numbers = fcluster(tree, 1 - CORRELATED, "distance")
    if numbers.max() > MOST_CLUSTERS:
        numbers = fcluster(tree, MOST_CLUSTERS, "maxclust")
    clusters = numbers[correlations.argmax(axis=1)]
    clusters[linked] = numbers
    return clusters - 1


def cluster_name(features: Sequence[str], members: np.ndarray, waveform: bool) -> str:
    names = [name for name, inside in zip(features, members, strict=True) if inside]
    if waveform and len(names) > 1:
        return f"{names[0]} to {names[-1]}"
    return "; ".join(names[:3]) + (f"; and {len(names) - 3} more" if len(names) > 3 else "")
