"""Why each subject got its answer: the decision rule's reason, and then the model's."""

from collections import defaultdict

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.diagnosis.diagnoser import Step, Verdict
from neurodx.diagnosis.saved import SavedModel
from neurodx.diagnosis.scheme import MULTICLASS, REST
from neurodx.models.influence import explain
from neurodx.models.judge import ABSTAINED
from neurodx.prediction.grounds import Grounds, told
from neurodx.prediction.representative import of_segments


def grounds_for(model: SavedModel, seen: Cohort, verdicts: dict[str, Verdict]) -> list[Grounds]:
    steps = model.diagnoser.steps
    grounds, explained_by = [], defaultdict(list)
    for subject in range(len(seen)):
        number, opening = _deciding(steps, verdicts, subject)
        grounds.append(Grounds(opening))
        explained_by[number].append(subject)
    for number, subjects in explained_by.items():
        step, chosen = steps[number], np.array(subjects)
        verdict = verdicts[step.task.name]
        parts = [_of_rule(step, verdict, chosen, seen.segment), _passes(verdict, chosen)]
        if not step.decision.learns and model.seen_norms:
            parts.append(of_segments(step, verdict, chosen, seen, model.seen_norms))
        for subject, *each in zip(subjects, *parts, strict=True):
            grounds[subject] = sum(each, grounds[subject])
    return grounds


def _deciding(
    steps: tuple[Step, ...], verdicts: dict[str, Verdict], subject: int
) -> tuple[int, tuple[str, ...]]:
    """The task that separates the answer from the runner-up, and sentences that bring it in."""
    whole = verdicts[MULTICLASS]
    if len(steps) == 1 or whole.choices[subject] == ABSTAINED:
        return 0, ()
    order = np.argsort(-whole.probabilities[subject], kind="stable")
    answer, rival = (whole.classes[number] for number in order[:2])
    own = {n: step.task for n, step in enumerate(steps) if answer in step.task.classes}
    opponents = {n: next(c for c in task.classes if c != answer) for n, task in own.items()}
    won = {
        n: verdicts[task.name].choices[subject] == task.classes.index(answer)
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


def _of_rule(step: Step, verdict: Verdict, subjects: np.ndarray, segment: str) -> list[Grounds]:
    assert verdict.features is not None
    rows, judged, classes = verdict.features[subjects], verdict.judgement, step.task.classes
    if step.words and step.norms:
        reasons = explain(step.decision.rule, rows, step.words, step.norms.typical)
        said = [told(*each, step.words, step.norms) for each in zip(reasons, rows, strict=True)]
    else:
        _, words = step.decision.describe(judged, classes, segment)
        said = [Grounds(each.sentences) for each in step.decision.rule.explain(rows, words)]
    ballots = judged.total(judged.votes[:, None] == np.arange(len(classes))).astype(int)
    grounds = []
    for subject, rule in zip(subjects, said, strict=True):
        votes, count = ballots[subject], judged.counts[subject]
        first = votes.argmax()
        tally = f"The model judged {votes[first]:,} of {count:,} {segment}s to be {classes[first]}."
        if count == 1:
            tally = f"The model judged this {segment} to be {classes[first]}."
        if not votes.any():
            grounds.append(Grounds((f"The model gave no answer for any {segment}.",)))
        elif step.decision.learns:
            overruled = votes[verdict.choices[subject]] < votes[first]
            tally += " The decision rule overrules that, as follows." * bool(overruled)
            grounds.append(Grounds((tally,)) + rule)
        else:
            grounds.append(rule if count > 1 else Grounds((tally,)))  # One vote is no share.
    return grounds


def _passes(verdict: Verdict, subjects: np.ndarray) -> list[Grounds]:
    judged = verdict.judgement
    if judged.passes is None:
        return [Grounds()] * len(subjects)
    own = np.split(judged.passes, judged.counts.cumsum()[:-1], axis=1)
    means = (own[subject].mean(axis=1).T for subject in subjects)
    return [Grounds(passes=dict(zip(verdict.classes, each, strict=True))) for each in means]
