"""Scores, from the result tables alone. All are fractions, but for set size."""

from collections.abc import Iterator
from functools import cache
from statistics import fmean

import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss, precision_recall_fscore_support, roc_auc_score

from neurodx.classifier.scheme import MULTICLASS
from neurodx.evaluation.splits import TEST

BINARY_MEAN = "binary_mean"  # stands as a task: the mean over all two-class tasks
ROW = ["task", "method", "part", "level"]
BINS = 10


def by_repeat(counts: pd.DataFrame, subjects: pd.DataFrame) -> pd.DataFrame:
    """`task, method, part, level, repeat, metric, value`, with the folds of a repeat pooled.

    At the level `tree`, a repeat's value is the mean over its trees.
    """
    keys = [*ROW, "repeat"]
    pooled = counts.groupby([*keys, "draw", "label", "prediction"], sort=False)["count"].sum()
    matrices: dict[tuple[object, ...], list[tuple[str, str, int]]] = {}
    for (*row, label, prediction), count in pooled.items():
        matrices.setdefault(tuple(row), []).append((label, prediction, count))
    rows = [
        (*row[:-1], metric, value)
        for row, cells in matrices.items()
        for metric, value in of_confusion(tuple(cells)).items()
    ]
    for (task, method, repeat), answers in subjects.groupby(
        ["task", "method", "repeat"], sort=False
    ):
        rows += [(task, method, TEST, "subject", repeat, *m) for m in _of_probabilities(answers)]
    scores = pd.DataFrame(rows, columns=[*keys, "metric", "value"])
    binary = scores[(scores["task"] != MULTICLASS) & ~scores["metric"].str.startswith("recall_")]
    scores = scores.groupby([*keys, "metric"], sort=False, as_index=False)["value"].mean()
    if binary["task"].nunique() > 1:
        mean = binary.groupby([*keys[1:], "metric"], sort=False, as_index=False)["value"].mean()
        scores = pd.concat([scores, mean.assign(task=BINARY_MEAN)], ignore_index=True)
    return scores


def chance(task: str, classes: int) -> float:
    """The balanced accuracy of guessing."""
    return 1 / classes if task == MULTICLASS else 0.5


def over_repeats(scores: pd.DataFrame) -> pd.DataFrame:
    grouped = scores.groupby([*ROW, "metric"], sort=False)["value"]
    return grouped.agg(mean="mean", sd="std", min="min", max="max").reset_index()


@cache
def of_confusion(cells: tuple[tuple[str, str, int], ...]) -> dict[str, float]:
    """From (label, prediction, count). Precision, recall and F1 are weighted by class size."""
    labels, predictions, counts = zip(*cells, strict=True)
    classes = list(dict.fromkeys(labels))
    precision, recall, f1, support = precision_recall_fscore_support(
        labels, predictions, labels=classes, average=None, sample_weight=counts, zero_division=0
    )
    shares = support / support.sum()
    return {
        "accuracy": recall @ shares,
        "balanced_accuracy": recall.mean(),
        "majority": shares.max(),
        "precision": precision @ shares,
        "recall": recall @ shares,
        "f1": f1 @ shares,
        **{f"recall_{name}": value for name, value in zip(classes, recall, strict=True)},
    }


def balanced_accuracy(answers: pd.DataFrame) -> float:
    """Of rows with a `label` and a `prediction`."""
    counts = answers.value_counts(["label", "prediction"], sort=False)
    cells = tuple((label, said, count) for (label, said), count in counts.items())
    return float(of_confusion(cells)["balanced_accuracy"])


def probabilities_of(answers: pd.DataFrame) -> tuple[list[str], np.ndarray]:
    """The classes of one task's rows of `subjects.csv`, and their subject × class probabilities."""
    columns = answers.filter(regex="^p_").dropna(axis=1, how="all")
    return [name.removeprefix("p_") for name in columns], columns.to_numpy()


def reliability(answers: pd.DataFrame) -> pd.DataFrame:
    """For each tenth of confidence in the answer given: `confidence, accuracy, subjects`."""
    confidence = probabilities_of(answers)[1].max(axis=1)
    right = (answers["label"] == answers["prediction"]).to_numpy()
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    sizes, sure, correct = (np.bincount(bins, each, BINS) for each in (None, confidence, right))
    used = sizes > 0
    means = {"confidence": sure[used] / sizes[used], "accuracy": correct[used] / sizes[used]}
    return pd.DataFrame(means | {"subjects": sizes[used]})


def _of_probabilities(answers: pd.DataFrame) -> Iterator[tuple[str, float]]:
    classes, probabilities = probabilities_of(answers)
    targets = pd.Index(classes).get_indexer(answers["label"])
    truth = np.eye(len(classes))[targets]
    bins = reliability(answers)
    exact = probabilities / probabilities.sum(axis=1, keepdims=True)
    yield "auc", roc_auc_score(truth, probabilities)
    yield "brier", brier_score_loss(targets, exact, scale_by_half=False)
    yield "ece", np.average(abs(bins["confidence"] - bins["accuracy"]), weights=bins["subjects"])
    if answers["set"].notna().all():
        pairs = zip(answers["label"], answers["set"], strict=True)
        yield "coverage", fmean(f"|{label}|" in f"|{named}|" for label, named in pairs)
        yield "set_size", fmean(named.count("|") + 1 for named in answers["set"])
