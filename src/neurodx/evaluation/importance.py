"""Which measures the answers rest on, across the cohort, and which conditions keep coming back."""

from dataclasses import replace

import numpy as np
import pandas as pd

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.classifier.swaps import Swaps
from neurodx.data.cohort import Cohort
from neurodx.evaluation.rows import Rows
from neurodx.views.clusters import cluster_name

TOP = 3
MOST_SEGMENTS = 50  # of each test subject, evenly spread; but a rule that learned may count them


def importance_in_fold(
    classifier: SubjectClassifier, test: Cohort, train: Cohort, clusters: np.ndarray, seed: int
) -> Rows:
    """How far each test subject's probability of its own class falls as a cluster is swapped.

    The cluster takes the values of a random training subject of another class. Correlated
    measures are swapped as one, for alone each would be covered for by the others.
    """
    random = np.random.default_rng(seed)
    test = test if classifier.tasks_[0].decision.learns else _thinned(test)
    others = [np.flatnonzero(train.labels != label) for label in test.labels]
    donors = np.array([random.choice(each) for each in others])[test.owners]
    rows = train.starts[donors] + random.integers(train.counts[donors])
    swaps = Swaps(classifier, test)
    numbers = np.arange(clusters.max() + 1)
    swapped = swaps.probabilities(train.values[rows], clusters == numbers[:, None])
    own = np.arange(len(test)), pd.Index(test.classes).get_indexer(test.labels)
    falls = np.array([swaps.unchanged[own] - each[own] for each in swapped])
    names = [cluster_name(train, clusters == each) for each in numbers]
    return {
        "measures": np.repeat(np.array(names, dtype=object), len(test)),
        "count": np.repeat(np.bincount(clusters), len(test)),
        "label": np.tile(test.labels, len(numbers)),
        "fall": falls.ravel(),
    }


def importance(falls: pd.DataFrame) -> pd.DataFrame:
    """`measures, count, importance, sd, top_share`. Classes count alike; the SD is over folds."""
    keys = ["measures", "count"]
    whole = falls.groupby([*keys, "label"])["fall"].mean().groupby(keys).mean()
    folds = falls.groupby(["repeat", "fold", *keys])["fall"].mean()
    leads = (folds.groupby(["repeat", "fold"]).rank("min", ascending=False) <= TOP) & (folds > 0)
    table = pd.DataFrame(
        {
            "importance": whole,
            "sd": folds.groupby(keys).std(),
            "top_share": leads.groupby(keys).mean(),
        }
    )
    return table.sort_values("importance", ascending=False).reset_index()


def recurrence(conditions: pd.DataFrame) -> pd.DataFrame:
    """For each feature, the folds whose rules use it, and the range of its thresholds."""
    keys = ["method", "task", "feature"]
    conditions = conditions.assign(fit=conditions.groupby(["repeat", "fold"]).ngroup())
    table = conditions.groupby(keys, sort=False).agg(
        folds=("fit", "nunique"),
        low=("threshold", "min"),
        median=("threshold", "median"),
        high=("threshold", "max"),
    )
    table.insert(1, "share", table["folds"] / conditions["fit"].nunique())
    order = table.groupby(["method", "task"], sort=False).ngroup()
    return table.iloc[np.lexsort([-table["folds"], order])].reset_index()


def _thinned(cohort: Cohort) -> Cohort:
    counts = np.minimum(cohort.counts, MOST_SEGMENTS)
    spans = zip(cohort.starts, cohort.counts, counts, strict=True)
    rows = [start + np.arange(kept) * size // kept for start, size, kept in spans]
    return replace(
        cohort, values=cohort.values[np.concatenate(rows)], counts=counts, recordings=None
    )
