"""Intervals and tests. They resample subjects: repeats, folds and segments add no new people."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd

from neurodx.diagnosis.scheme import MULTICLASS
from neurodx.evaluation.metrics import BINARY_MEAN

DRAWS = 2000
LEVEL = 0.95


class Resampler:
    """A Bayesian bootstrap. One resampler weighs a subject alike in every task and method.

    Each score also counts half an imagined subject who is right and half a one who is wrong, as
    Jeffreys' interval does, so that 17 right out of 17 does not pass for certainty.
    """

    def __init__(self, subjects: pd.Series) -> None:
        self.subjects = pd.Index(sorted(set(subjects)))
        shape = len(self.subjects), DRAWS
        self.weights = np.random.default_rng(0).standard_exponential(shape, dtype=np.float32)

    @classmethod
    def over(cls, answers: pd.DataFrame) -> Self:
        return cls(answers["subject"])

    def draws(self, answers: pd.DataFrame) -> dict[tuple[str, str], np.ndarray]:
        """For one method's rows of `subjects.csv`: (task, metric) → the score, then its draws."""
        draws = {
            (str(task), metric): values
            for task, rows in answers.groupby("task", sort=False)
            for metric, values in self._of_task(rows)
        }
        for metric in ("accuracy", "balanced_accuracy"):
            binary = [v for (task, m), v in draws.items() if task != MULTICLASS and m == metric]
            if len(binary) > 1:
                draws[BINARY_MEAN, metric] = np.mean(binary, axis=0)
        return draws

    def _of_task(self, rows: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
        right = (
            (rows["label"] == rows["prediction"]).groupby([rows["label"], rows["subject"]]).mean()
        )
        classes = [each.droplevel(0) for _, each in right.groupby(level=0)]
        imagined = np.random.default_rng(1).gamma(0.5 / len(classes), size=(2, len(classes), DRAWS))
        correct, total = np.zeros((2, len(classes), 1 + DRAWS))
        for number, shares in enumerate(classes):
            weights = self.weights[self.subjects.get_indexer(shares.index)]
            correct[number] = [shares.sum(), *(shares.to_numpy() @ weights + imagined[0, number])]
            total[number] = [len(shares), *(weights.sum(axis=0) + imagined[:, number].sum(axis=0))]
        yield "accuracy", correct.sum(axis=0) / total.sum(axis=0)
        yield "balanced_accuracy", (correct / total).mean(axis=0)


def interval(values: np.ndarray) -> tuple[float, float, float]:
    """The score and its interval, from an entry of `Resampler.draws` or a difference of two."""
    low, high = np.quantile(values[1:], [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(values[0]), float(min(low, values[0])), float(max(high, values[0]))


def intervals(subjects: pd.DataFrame) -> pd.DataFrame:
    """`task, method, metric, value, low, high` for accuracy and balanced accuracy."""
    resampler = Resampler.over(subjects)
    rows = [
        (task, method, metric, *interval(values))
        for method, answers in subjects.groupby("method", sort=False)
        for (task, metric), values in resampler.draws(answers).items()
    ]
    return pd.DataFrame(rows, columns=["task", "method", "metric", "value", "low", "high"])


def permutation_test(real: pd.DataFrame, shuffled: pd.DataFrame) -> dict[str, float]:
    """How often shuffled labels score as well as the real ones, in the first repeat's protocol."""

    def scores(answers: pd.DataFrame) -> np.ndarray:
        rows = answers[answers["task"] == MULTICLASS]
        right = rows["label"] == rows["prediction"]
        return (
            right.groupby([rows["repeat"], rows["label"]]).mean().groupby(level=0).mean().to_numpy()
        )

    observed, chance = scores(real)[0], scores(shuffled)
    return {
        "permutations": len(chance),
        "balanced_accuracy": observed,
        "shuffled_mean": chance.mean(),
        "p_value": (1 + np.sum(chance >= observed - 1e-12)) / (1 + len(chance)),
    }
