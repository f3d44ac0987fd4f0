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
    if steps[0].task.name == MULTICLASS or whole.choices[subject] == ABSTAINED:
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
    sentences = [
        f"Of the {len(own)} two-way comparisons with {answer} in them, it wins "
        f"{sum(won.values())}; taking all comparisons together it comes first, and {rival} second."
    ] * (len(steps) > 1)
    if any(opponents[n] == rival and not won[n] for n in own):
        sentences.append(f"The direct comparison of the two does not favour {answer}.")
    against = "all others" if own[number].against_rest else opponents[number]
    return number, (*sentences, f"What follows compares {answer} with {against}.")


def _of_rule(step: Step, verdict: Verdict, subjects: np.ndarray, segment: str) -> list[Grounds]:
    assert verdict.features is not None
    rows, judged = verdict.features[subjects], verdict.judgement
    if step.words and step.norms:
        reasons = explain(step.decision.rule, rows, step.words, step.norms.typical)
        said = [told(*each, step.words, step.norms) for each in zip(reasons, rows, strict=True)]
    else:
        _, words = step.decision.describe(judged, step.task.classes, segment)
        said = [Grounds(each.sentences) for each in step.decision.rule.explain(rows, words)]
        for at in np.flatnonzero(judged.counts[subjects] == 1):  # One vote is no share.
            said[at] = Grounds((f"The model's answer is {words.classes[rows[at].argmax()]}.",))
    silent = Grounds((f"The model gave no answer for any {segment}.",))
    voted = judged.total(judged.votes != ABSTAINED)[subjects]
    return [each if votes else silent for each, votes in zip(said, voted, strict=True)]


def _passes(verdict: Verdict, subjects: np.ndarray) -> list[Grounds]:
    judged = verdict.judgement
    if judged.passes is None:
        return [Grounds()] * len(subjects)
    own = np.split(judged.passes, judged.counts.cumsum()[:-1], axis=1)
    means = (own[subject].mean(axis=1).T for subject in subjects)
    return [Grounds(passes=dict(zip(verdict.classes, each, strict=True))) for each in means]
