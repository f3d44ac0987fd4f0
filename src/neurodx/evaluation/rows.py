"""What one fold adds to the result tables. Rows stay plain arrays until all folds are joined."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from neurodx.classifier.predictions import SubjectPredictions, TaskModel
from neurodx.classifier.scheme import Task
from neurodx.data.cohort import Cohort
from neurodx.decisions.tree import Tree
from neurodx.evaluation.splits import TEST
from neurodx.explanation import UNDECIDED, Words
from neurodx.models.predictions import SegmentPredictions
from neurodx.models.protocols import RuleBased
from neurodx.models.psmerge.base import MergingClassifier

Rows = dict[str, Any]  # columns; a single value stands for a whole one
Named = Iterator[tuple[str, Rows]]  # each with the name of its table
# In `rules.csv` each feature is a column, and these names are taken.
RULE_KEYS = ("task", "method", "repeat", "fold", "of", "answer", "decided by")


def of_subjects(test: Cohort, task: Task, predictions: SubjectPredictions) -> Named:
    """A task's answers for those test subjects who belong to it."""
    targets = task.targets(test.labels)
    columns = _who(test, task) | predictions.columns() | {"segments": test.counts}
    if test.groups is not None:
        columns["group"] = test.groups
    yield "subjects", {name: column[targets >= 0] for name, column in columns.items()}
    yield "counts", counts(task, TEST, "subject", confusion(task, targets, predictions.choices))


def of_segments(cohort: Cohort, task: Task, part: str, segments: SegmentPredictions) -> Named:
    """Algorithm 2, the ensemble; and where there are passes Algorithm 1, each by itself."""
    targets = task.targets(cohort.labels)[cohort.owners]
    yield "counts", counts(task, part, "segment", confusion(task, targets, segments.votes))
    if segments.passes is not None and (size := np.sum(targets >= 0)):
        votes = np.array([each.argmax(axis=1) for each in segments.passes], dtype=np.int16)
        matrices = confusion(task, targets, votes)
        yield "counts", counts(task, part, "pass", matrices.sum(axis=0, keepdims=True))
        correct = np.trace(matrices, axis1=1, axis2=2)
        numbers = np.arange(len(votes))
        yield "passes", {"part": part, "pass": numbers, "correct": correct, "segments": size}


def each_segment(test: Cohort, task: Task, segments: SegmentPredictions) -> Rows:
    names = np.array([*task.classes, UNDECIDED], dtype=object)
    probabilities = zip(task.classes, segments.probabilities.round(5).T, strict=True)
    return {
        **{name: column[test.owners] for name, column in _who(test, task).items()},
        "prediction": names[segments.votes],
        **{f"p_{name}": column for name, column in probabilities},
    }


def of_rules(fitted: TaskModel, seen: Cohort) -> Named:
    """The rules of a task's model and of its decision, where they have any."""
    model, rule = fitted.model.estimator, fitted.decision.rule
    if isinstance(model, RuleBased):
        names = tuple(f"{name} (feature)" if name in RULE_KEYS else name for name in seen.features)
        words = Words(names, seen.units, fitted.task.classes, seen.segment)
        yield "rules", _columns(model.rules(words)) | {"of": "model"}
    if fitted.words and isinstance(rule, RuleBased):
        yield "rules", _columns(rule.rules(fitted.words)) | {"of": "decision"}
    if fitted.words and isinstance(rule, Tree):
        yield "tree", _columns(rule.nodes(fitted.words))


def of_conditions(fitted: TaskModel, seen: Cohort) -> Named:
    """The thresholds of a task's PS-Merge model or decision."""
    for merger, names in [
        (fitted.model.estimator, seen.features),
        (fitted.decision.rule, fitted.words.features if fitted.words else ()),
    ]:
        if isinstance(merger, MergingClassifier):
            cuts = merger.cuts_
            places, edges = np.nonzero(np.isfinite(cuts.edges))
            features = np.array(names, dtype=object)[cuts.features[places]]
            yield "conditions", {"feature": features, "threshold": cuts.edges[places, edges]}


def of_features(test: Cohort, words: Words, features: np.ndarray) -> Rows:
    """What a decision rule read of each test subject."""
    return {
        "subject": np.tile(test.subjects, len(words.features)),
        "feature": np.repeat(np.array(words.features, dtype=object), len(test)),
        "value": features.T.ravel(),
    }


def of_history(history: dict[str, list[float]]) -> Rows:
    curves = {name: np.array(values) for name, values in history.items()}
    return {"epoch": np.arange(len(curves["train/loss"])), **curves}


def confusion(task: Task, targets: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Draw × true class × answer, with a draw for each row of `choices`. The last is no answer."""
    inside, classes = targets >= 0, len(task.classes)
    answers = classes + 1
    matrices = [
        np.bincount(targets[inside] * answers + row[inside] % answers, minlength=classes * answers)
        for row in np.atleast_2d(choices)
    ]
    return np.reshape(matrices, (-1, classes, answers))


def counts(task: Task, part: str, level: str, matrices: np.ndarray) -> Rows:
    """Confusion matrices in long form. `undecided` is listed only where it was given."""
    names = np.array([*task.classes, UNDECIDED], dtype=object)
    draw, label, prediction = np.nonzero((matrices > 0) | (names != UNDECIDED))
    return {
        "part": part,
        "level": level,
        "draw": draw,
        "label": names[label],
        "prediction": names[prediction],
        "count": matrices[draw, label, prediction],
    }


def table_of(parts: Sequence[Rows]) -> pd.DataFrame:
    """The parts one below the other. A column that one lacks is empty there."""
    sizes = [max(len(each) for each in part.values() if np.ndim(each)) for part in parts]

    def whole(value: Any, size: int) -> np.ndarray:
        return np.full(size, value, dtype=object if isinstance(value, str) else None)

    names = sorted(dict.fromkeys(name for part in parts for name in part), key="fold".__eq__)
    return pd.DataFrame(
        {
            name: np.concatenate(
                [whole(part.get(name, np.nan), n) for part, n in zip(parts, sizes, strict=True)]
            )
            for name in names
        }
    )


def _who(cohort: Cohort, task: Task) -> Rows:
    labels = np.array(task.classes, dtype=object)[task.targets(cohort.labels)]
    return {"subject": cohort.subjects, "label": labels}


def _columns(table: pd.DataFrame) -> Rows:
    return {str(name): column.to_numpy() for name, column in table.items()}
