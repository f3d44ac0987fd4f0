"""Why each subject got its answer: the decision rule's reason, and then the model's."""

from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from neurodx.classifier.explanation import Explanation, told
from neurodx.classifier.predictions import SubjectPredictions, TaskModel
from neurodx.classifier.representative import of_segments
from neurodx.classifier.scheme import MULTICLASS, REST
from neurodx.data.cohort import Cohort
from neurodx.models.influence import explain
from neurodx.models.predictions import ABSTAINED

if TYPE_CHECKING:
    from neurodx.classifier.estimator import SubjectClassifier


def explanations(
    classifier: "SubjectClassifier", seen: Cohort, tasks: dict[str, SubjectPredictions]
) -> list[Explanation]:
    models = classifier.tasks_
    found, explained_by = [], defaultdict(list)
    for subject in range(len(seen)):
        number, opening = _deciding(models, tasks, subject)
        found.append(Explanation(opening))
        explained_by[number].append(subject)
    for number, subjects in explained_by.items():
        fitted, chosen = models[number], np.array(subjects)
        predictions = tasks[fitted.task.name]
        parts = [_of_rule(fitted, predictions, chosen, seen.segment), _passes(predictions, chosen)]
        if not fitted.decision.learns and classifier.seen_ranges_:
            parts.append(of_segments(fitted, predictions, chosen, seen, classifier.seen_ranges_))
        for subject, *each in zip(subjects, *parts, strict=True):
            found[subject] = sum(each, found[subject])
    return found


def _deciding(
    models: tuple[TaskModel, ...], tasks: dict[str, SubjectPredictions], subject: int
) -> tuple[int, tuple[str, ...]]:
    """The task that separates the answer from the runner-up, and sentences that bring it in."""
    whole = tasks[MULTICLASS]
    if len(models) == 1 or whole.choices[subject] == ABSTAINED:
        return 0, ()
    order = np.argsort(-whole.probabilities[subject], kind="stable")
    answer, rival = (whole.classes[number] for number in order[:2])
    own = {n: fitted.task for n, fitted in enumerate(models) if answer in fitted.task.classes}
    opponents = {n: next(c for c in task.classes if c != answer) for n, task in own.items()}
    won = {
        n: tasks[task.name].choices[subject] == task.classes.index(answer)
        for n, task in own.items()
    }
    number = max(own, key=lambda n: (won[n], opponents[n] == rival, opponents[n] == REST))
    tally = f"Taking all two-way comparisons together, {answer} comes first and {rival} second."
    if len(own) > 1:
        tally += f" Of the {len(own)} that it is part of, {answer} wins {sum(won.values())}."
    if any(opponents[n] == rival and not won[n] for n in own):
        tally += f" It does not win against {rival} directly."
    against = "the rest" if own[number].against_rest else f"{opponents[number]} alone"
    return number, (tally, f"What follows is the choice between {answer} and {against}.")


def _of_rule(
    fitted: TaskModel, predictions: SubjectPredictions, subjects: np.ndarray, segment: str
) -> list[Explanation]:
    assert predictions.features is not None
    rows, segments, classes = (
        predictions.features[subjects],
        predictions.segments,
        fitted.task.classes,
    )
    if fitted.words and fitted.ranges:
        reasons = explain(fitted.decision.rule, rows, fitted.words, fitted.ranges.typical)
        said = [
            told(*each, fitted.words, fitted.ranges) for each in zip(reasons, rows, strict=True)
        ]
    else:
        _, words = fitted.decision.describe(segments, classes, segment)
        said = [Explanation(each.sentences) for each in fitted.decision.rule.explain(rows, words)]
    ballots = segments.total(segments.votes[:, None] == np.arange(len(classes))).astype(int)
    found = []
    for subject, rule in zip(subjects, said, strict=True):
        votes, count = ballots[subject], segments.counts[subject]
        first = votes.argmax()
        tally = f"The model judged {votes[first]:,} of {count:,} {segment}s to be {classes[first]}."
        if count == 1:
            tally = f"The model judged this {segment} to be {classes[first]}."
        if not votes.any():
            found.append(Explanation((f"The model gave no answer for any {segment}.",)))
        elif fitted.decision.learns:
            overruled = votes[predictions.choices[subject]] < votes[first]
            tally += " The decision rule overrules that, as follows." * bool(overruled)
            found.append(Explanation((tally,)) + rule)
        else:
            found.append(rule if count > 1 else Explanation((tally,)))  # One vote is no share.
    return found


def _passes(predictions: SubjectPredictions, subjects: np.ndarray) -> list[Explanation]:
    segments = predictions.segments
    if segments.passes is None:
        return [Explanation()] * len(subjects)
    own = np.split(segments.passes, segments.counts.cumsum()[:-1], axis=1)
    means = (own[subject].mean(axis=1).T for subject in subjects)
    return [Explanation(passes=dict(zip(predictions.classes, each, strict=True))) for each in means]
