"""Intervals and tests. They resample subjects: repeats, folds and segments add no new people."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.evaluation.metrics import BINARY_MEAN, balanced_accuracy

DRAWS = 2000
LEVEL = 0.95


class Resampler:
    """A Bayesian bootstrap. One resampler weighs a subject alike in every task and method.

    A plain bootstrap takes 17 right out of 17 for certainty. So the lower bound also counts an
    imagined subject who is wrong, and the upper bound one who is right. For accuracy that gives
    the Clopper-Pearson interval; balanced accuracy gets half such a subject in each class.
    """

    def __init__(self, answers: pd.DataFrame) -> None:
        self.subjects = pd.Index(sorted(set(answers["subject"])))
        shape = len(self.subjects), DRAWS
        self.weights = np.random.default_rng(0).standard_exponential(shape, dtype=np.float32)

    def draws(self, answers: pd.DataFrame) -> dict[tuple[str, str], np.ndarray]:
        """For one method's rows of `subjects.csv`: (task, metric) → draws, for `interval`."""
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
        correct, total = np.zeros((2, len(classes), 1 + DRAWS))
        for number, shares in enumerate(classes):
            weights = self.weights[self.subjects.get_indexer(shares.index)]
            correct[number] = [shares.sum(), *(shares.to_numpy() @ weights)]
            total[number] = [len(shares), *weights.sum(axis=0)]
        yield "accuracy", _bounding(correct.sum(axis=0)[None], total.sum(axis=0)[None], 1)
        yield "balanced_accuracy", _bounding(correct, total, 0.5)


def _bounding(correct: np.ndarray, total: np.ndarray, subjects: float) -> np.ndarray:
    """Two rows, for the lower and the upper bound. Each has the score itself, then its draws."""
    imagined = np.random.default_rng(1).gamma(subjects, size=total.shape)
    imagined[:, 0] = 0
    return (np.array([correct, correct + imagined]) / (total + imagined)).mean(axis=1)


def interval(draws: np.ndarray) -> tuple[float, float, float]:
    """The score, and the ends of its interval."""
    score, tail = float(draws[0, 0]), (1 - LEVEL) / 2
    low, high = np.quantile(draws[0, 1:], tail), np.quantile(draws[1, 1:], 1 - tail)
    return score, float(min(low, score)), float(max(high, score))


def difference(first: np.ndarray, second: np.ndarray) -> tuple[float, float, float]:
    """By how much the first score is the higher, on the same subjects, and its interval."""
    return interval(first - second[::-1])


def intervals(subjects: pd.DataFrame) -> pd.DataFrame:
    """`task, method, metric, value, low, high` for accuracy and balanced accuracy."""
    resampler = Resampler(subjects)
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
        return np.array([balanced_accuracy(each) for _, each in rows.groupby("repeat")])

    observed, chance = scores(real)[0], scores(shuffled)
    return {
        "permutations": len(chance),
        "balanced_accuracy": observed,
        "shuffled_mean": chance.mean(),
        "p_value": (1 + np.sum(chance >= observed - 1e-12)) / (1 + len(chance)),
    }
