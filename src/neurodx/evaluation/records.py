"""What one fold adds to the result tables."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.diagnosis.diagnoser import Step, Verdict, asked
from neurodx.diagnosis.method import Method
from neurodx.diagnosis.scheme import MULTICLASS, Task
from neurodx.diagnosis.training import Training
from neurodx.evaluation.splits import TEST, VALIDATION, Fold
from neurodx.explanation import UNDECIDED, Words
from neurodx.models.judge import Judgement

Records = Iterator[tuple[str, pd.DataFrame]]  # a table's name, and rows for it
# In `rules.csv` each feature is a column, and these names are taken.
RULE_KEYS = ("task", "method", "repeat", "fold", "of", "answer", "decided by")


@dataclass
class Outcome:
    tables: dict[str, list[pd.DataFrame]] = field(default_factory=dict)
    passes: dict[str, np.ndarray] = field(default_factory=dict)  # "task/part": the whole array

    def add(self, task: Task, method: Method, records: Iterable[tuple[str, pd.DataFrame]]) -> None:
        for name, rows in records:
            rows.insert(0, "method", method.name)
            rows.insert(0, "task", task.name)
            self.tables.setdefault(name, []).append(rows)


def of_test(test: Cohort, task: Task, verdict: Verdict, primary: bool, fold: Fold) -> Records:
    """A task's answers for those test subjects who belong to it."""
    targets, names = task.targets(test.labels), np.array(task.classes, dtype=object)
    who = pd.DataFrame({"subject": test.subjects, "label": names[targets]})
    yield "subjects", who.join(verdict.table())[targets >= 0]
    yield "counts", _counts(task, TEST, "subject", targets, verdict.choices)
    yield from _of_segments(task, TEST, targets[test.owners], verdict.judgement)
    if primary and task.name == MULTICLASS and fold.repeat == 0:
        judged = verdict.judgement
        segments = who.iloc[test.owners].assign(
            prediction=np.append(names, UNDECIDED)[judged.votes]
        )
        segments[[f"p_{name}" for name in names]] = judged.probabilities.round(5)
        yield "segments", segments


def of_step(
    training: Training,
    method: Method,
    step: Step,
    verdicts: dict[str, Verdict],
    test: Cohort,
    fold: Fold,
) -> Records:
    """How a task's model and rule came out: curves, validation scores, rival trees and rules."""
    task, model, rule, validation = (
        step.task,
        step.judge.estimator,
        step.decision.rule,
        training.validation,
    )
    if method is training.family.methods[0] and hasattr(model, "history_"):
        yield "history", pd.DataFrame(model.history_).rename_axis("epoch").reset_index()
    if len(validation) and len(test):
        judged = asked(training.held_out[task][0], method.dropout)
        targets = task.targets(validation.labels)[validation.owners]
        yield from _of_segments(task, VALIDATION, targets, judged)
    features = verdicts[task.name].features if verdicts else None
    if features is not None and method.decision.trees > 1:
        choices = [each.rule.predict(features) for each in training.redrawn(method, task)]
        yield "counts", _counts(task, TEST, "tree", task.targets(test.labels), np.array(choices))
    if fold.number > 0:  # One set of rules a repeat is as much as anyone reads.
        return
    if hasattr(model, "rules"):
        names = tuple(f"{name} (feature)" if name in RULE_KEYS else name for name in test.features)
        words = Words(names, test.units, task.classes, test.segment)
        yield "rules", model.rules(words).assign(of="model")
    if step.words and hasattr(rule, "rules"):
        yield "rules", rule.rules(step.words).assign(of="decision")
    if step.words and hasattr(rule, "nodes"):
        yield "tree", rule.nodes(step.words)
    if step.words and features is not None:
        wide = pd.DataFrame(features, pd.Index(test.subjects, name="subject"), step.words.features)
        yield "features", wide.melt(var_name="feature", ignore_index=False).reset_index()


def _of_segments(task: Task, part: str, targets: np.ndarray, judged: Judgement) -> Records:
    """Algorithm 2, the ensemble; and where there are passes Algorithm 1, each by itself."""
    yield "counts", _counts(task, part, "segment", targets, judged.votes)
    inside = targets >= 0
    if judged.passes is not None and inside.any():
        votes = np.array([each.argmax(axis=1) for each in judged.passes], dtype=np.int16)
        counts = _counts(task, part, "pass", targets, votes)
        pooled = counts.groupby(["part", "level", "label", "prediction"], sort=False)["count"].sum()
        yield "counts", pooled.reset_index().assign(draw=0)
        correct = (votes == targets)[:, inside].sum(axis=1)
        columns = {"part": part, "pass": range(len(votes)), "correct": correct}
        yield "passes", pd.DataFrame(columns | {"segments": inside.sum()})


def _counts(
    task: Task, part: str, level: str, targets: np.ndarray, choices: np.ndarray
) -> pd.DataFrame:
    """A confusion matrix in long form for each row of `choices`, which is called a draw."""
    inside, size = targets >= 0, len(task.classes)
    names = np.array([*task.classes, UNDECIDED], dtype=object)
    cells = targets[inside] * (size + 1)
    matrices = np.array(
        [
            np.bincount(cells + row[inside] % (size + 1), minlength=size * (size + 1))
            for row in np.atleast_2d(choices)
        ]
    ).reshape(-1, size, size + 1)
    draw, label, prediction = np.nonzero((matrices > 0) | (names != UNDECIDED))
    return pd.DataFrame(
        {
            "part": part,
            "level": level,
            "draw": draw,
            "label": names[label],
            "prediction": names[prediction],
            "count": matrices[draw, label, prediction],
        }
    )
