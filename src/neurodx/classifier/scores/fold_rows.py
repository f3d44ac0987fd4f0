"""What a classifier adds to the result tables in one fold, beside its answers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from neurodx.classifier.answers.chain import ClassChain, OutOfSample
from neurodx.classifier.answers.predictions import SubjectPredictions, TaskModel
from neurodx.classifier.scheme import MULTICLASS, Task
from neurodx.classifier.scores.held_out import HeldOutClasses
from neurodx.data.cohort import Cohort
from neurodx.decisions.tree import Tree
from neurodx.estimators.target import Rows, Test, Tested
from neurodx.evaluation.tables.rows import of_history, of_table
from neurodx.explanation import UNDECIDED, Words
from neurodx.models.predictions import ABSTAINED, SegmentPredictions
from neurodx.models.protocols import Network, RuleBased
from neurodx.models.psmerge.base import MergingClassifier
from neurodx.splitter import TEST, VALIDATION

Named = Iterator[tuple[str, Rows]]  # each with the name of its table
# In `rules.csv` each feature is a column, and these names are taken.
RULE_KEYS = ("task", "method", "repeat", "fold", "of", "answer", "decided by")


def tested(test: Test) -> Tested[HeldOutClasses]:
    chain: ClassChain = test.chain
    answered = test.predicted.answers.tasks if test.predicted else {}
    scored = chain.scored if answered else []
    found = [(task, _scores(test, task, answered[task.name])) for task in scored]
    if test.workings:
        found += [(t.task, _workings(test, t, answered.get(t.task.name))) for t in chain.tasks]
    return Tested(
        [HeldOutClasses.of(test, task, answered[task.name]) for task in scored],
        [
            (table, {"task": task.name, "method": test.method} | rows)
            for task, named in found
            for table, rows in named
        ],
        _passes(test) if test.primary else {},
    )


def _scores(test: Test, task: Task, predictions: SubjectPredictions) -> Named:
    targets = task.targets(test.cohort.labels)
    yield "counts", counts(task, TEST, "subject", confusion(task, targets, predictions.choices))
    yield from of_segments(targets, task, TEST, predictions.segments)
    if test.primary and task.name == MULTICLASS and test.fold.repeat == 0:
        yield "segments", each_segment(test.transformed, task, predictions.segments)


def _workings(test: Test, fitted: TaskModel, answers: SubjectPredictions | None) -> Named:
    """How a task's model and rule came out: curves, validation scores, rival trees, rules."""
    task, cohort, unseen = fitted.task, test.transformed, _out_of_sample(test, fitted.task)
    model: Any = fitted.model.estimator
    if test.first and isinstance(fitted.model.estimator, Network):
        yield "history", of_history(model.history_)
    if answers and unseen and unseen.are_validation:
        segments = unseen.segments.under(test.chain.mc_dropout)
        yield from of_segments(unseen.targets, task, VALIDATION, segments)
    if answers and unseen and fitted.decision.trees > 1:
        choices = _rival_choices(fitted, unseen, answers, test.fold.seed)
        matrices = confusion(task, task.targets(cohort.labels), choices)
        yield "counts", counts(task, TEST, "tree", matrices)
    if answers:
        yield from of_conditions(fitted, cohort)
    if test.fold.number == 0:  # One set of rules a repeat is as much as anyone reads.
        yield from of_rules(fitted, cohort)
        if fitted.words and answers and answers.features is not None:
            yield "features", of_features(cohort, fitted.words, answers.features)


def _out_of_sample(test: Test, task: Task) -> OutOfSample | None:
    return (test.chain.out_of_sample or {}).get(task)


def _passes(test: Test) -> dict[str, np.ndarray]:
    found = {}
    for task, segments in test.predicted.answers.segments.items() if test.predicted else ():
        found[f"{task.name}/{TEST}"] = segments.passes
        if (unseen := _out_of_sample(test, task)) and unseen.are_validation:
            found[f"{task.name}/{VALIDATION}"] = unseen.segments.passes
    return {name: passes for name, passes in found.items() if passes is not None}


def _rival_choices(
    fitted: TaskModel, unseen: OutOfSample, answers: SubjectPredictions, seed: int
) -> np.ndarray:
    """Tree × subject: the answers of the decision itself, and then of its rivals of other seeds."""
    seeds = np.random.default_rng(seed).integers(2**31, size=fitted.decision.trees - 1).tolist()
    rivals = [fitted.decision.fitted(unseen.features, unseen.targets, each) for each in seeds]
    choices = [each.rule.predict(answers.features) for each in rivals]
    return np.where(answers.choices == ABSTAINED, ABSTAINED, [answers.choices, *choices])


def of_segments(subjects: np.ndarray, task: Task, part: str, segments: SegmentPredictions) -> Named:
    """Algorithm 2, the ensemble; and where there are passes Algorithm 1, each by itself."""
    targets = np.repeat(subjects, segments.counts)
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


def of_rules(fitted: TaskModel, transformed: Cohort) -> Named:
    """The rules of a task's model and of its decision, where they have any."""
    model, rule = fitted.model.estimator, fitted.decision.rule
    if isinstance(model, RuleBased):
        names = tuple(
            f"{name} (feature)" if name in RULE_KEYS else name for name in transformed.features
        )
        words = Words(names, transformed.units, fitted.task.classes, transformed.segment)
        yield "rules", of_table(model.rules(words)) | {"of": "model"}
    if fitted.words and isinstance(rule, RuleBased):
        yield "rules", of_table(rule.rules(fitted.words)) | {"of": "decision"}
    if fitted.words and isinstance(rule, Tree):
        yield "tree", of_table(rule.nodes(fitted.words))


def of_conditions(fitted: TaskModel, transformed: Cohort) -> Named:
    """The thresholds of a task's PS-Merge model or decision."""
    for merger, names in [
        (fitted.model.estimator, transformed.features),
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


def _who(cohort: Cohort, task: Task) -> Rows:
    labels = np.array(task.classes, dtype=object)[task.targets(cohort.labels)]
    return {"subject": cohort.subjects, "label": labels}
