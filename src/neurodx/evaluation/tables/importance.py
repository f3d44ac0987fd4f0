"""Which measures the answers rest on, across the cohort, and which conditions keep coming back."""

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.views.clusters import readable_size, subject_means

TOP = 3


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


def described(shown: Cohort) -> pd.DataFrame:
    """A row for each subject, with what the view measured: the mean, where it has windows."""
    size = readable_size(shown)
    table = pd.DataFrame(subject_means(shown)[:, :size], columns=list(shown.features[:size]))
    who = pd.DataFrame({"subject": shown.subjects, "label": shown.labels})
    return pd.concat([who, table], axis=1)
