"""The permutation test."""

import numpy as np
import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.evaluation.metrics import balanced_accuracy


def permutation_test(real: pd.DataFrame, shuffled: pd.DataFrame) -> dict[str, float]:
    """How often shuffled labels score as well as the real ones, in the first repeat's protocol."""

    def scores(answers: pd.DataFrame) -> np.ndarray:
        rows = answers[answers["task"] == MULTICLASS]
        return np.array([balanced_accuracy(each) for _, each in rows.groupby("repeat")])

    observed, chance = scores(real)[0], scores(shuffled)
    return {
        "permutations": len(chance),
        "balanced_accuracy": observed,
        "shuffled_mean": chance.mean(),
        "p_value": (1 + np.sum(chance >= observed - 1e-12)) / (1 + len(chance)),
    }
