"""Why each subject got its answer. Every sentence is about the person, and the final answer."""

from collections import defaultdict

import numpy as np

from neurodx.classifier.answers.calibration import Calibration
from neurodx.classifier.answers.chain import ClassChain
from neurodx.classifier.answers.findings import Contrast, of_model, of_rule
from neurodx.classifier.answers.predictions import SubjectPredictions, TaskModel
from neurodx.classifier.scheme import MULTICLASS, REST
from neurodx.data.cohort import Cohort
from neurodx.estimators.ranges import ReferenceRanges
from neurodx.estimators.target import Predicted
from neurodx.explanation import Explanation
from neurodx.models.predictions import ABSTAINED
from neurodx.text.wording import joined, probability

Tasks = dict[str, SubjectPredictions]
TIE = 1e-6  # between two probabilities


def explanations(
    chain: ClassChain,
    cohort: Cohort,
    predicted: Predicted,
    ranges: ReferenceRanges | None,
    names: dict[str, str],
) -> list[Explanation]:
    """`ranges` are of the measures that the model sees, and `names` are the classes' in full."""
    transformed, tasks = predicted.transformed, predicted.answers.tasks
    final, nothing = tasks[MULTICLASS], f"The model gave no answer for any {transformed.segment}."
    found = [Explanation((why or nothing,)) for why in predicted.objections]
    contrasts = defaultdict(list)
    for subject in np.flatnonzero(final.choices != ABSTAINED).tolist():
        contrast = Contrast.of(final, subject)
        number, comparisons = _deciding(chain.tasks, tasks, contrast, names)
        found[subject] = Explanation(
            (opening(chain.calibration, final, contrast, names), *comparisons)
        )
        task = chain.tasks[number].task
        if not task.against_rest and contrast.rival not in task.classes:
            (opponent,) = set(task.classes) - {contrast.answer}
            contrast = contrast._replace(rival=opponent)
        contrasts[number].append(contrast)
    for number, some in contrasts.items():
        fitted = chain.tasks[number]
        predictions = tasks[fitted.task.name]
        if fitted.decision.learns:
            evidence = of_rule(fitted, predictions, some, transformed, names)
        else:
            evidence = of_model(fitted, predictions, ranges, some, cohort, transformed, names)
        passes = _passes(predictions, some)
        for contrast, *parts in zip(some, evidence, passes, strict=True):
            tally = Explanation(_tally(fitted, predictions, contrast, transformed.segment, names))
            found[contrast.subject] += sum(parts, tally)
    return found


def opening(
    calibration: Calibration, final: SubjectPredictions, contrast: Contrast, names: dict[str, str]
) -> str:
    """The only sentence that gives a probability."""
    own = dict(zip(final.classes, final.probabilities[contrast.subject], strict=True))
    answer, rival = contrast.answer, contrast.rival
    called = answer if names[answer] == answer else f"{names[answer]} ({answer})"
    if (cut := calibration.threshold) is not None:
        positive = final.classes[calibration.positive or 0]
        side, purpose = "above" if answer == positive else "below", ""
        if calibration.sensitivity:
            purpose = f" that was chosen to find {calibration.sensitivity:.0%} of those who have it"
        shown, at = _told_apart(own[positive], cut)
        start = (
            f"The probability of {names[positive]} is {shown}, which is {side} the cut of "
            f"{at}{purpose}."
        )
        if answer != positive and len(own) > 2:
            if tied := [names[name] for name in _tied(own, answer) if name != positive]:
                return f"{start} Of the other classes, {called} ties with {joined(tied)}."
            return f"{start} Of the other classes, {called} is the likeliest."
        if own[rival] > own[answer] and not calibration.prevalence:
            return f"{start} It counts as {called}, though {names[rival]} is likelier."
        return start
    if own[rival] > own[answer] + TIE and calibration.prevalence:
        return (
            f"The recording speaks for {called}, so that is the answer. At the stated prevalence "
            f"its probability is {probability(own[answer])}, and that of {names[rival]} is "
            f"{probability(own[rival])}."
        )
    start = f"The probability of {called} is {probability(own[answer])}"
    if tied := _tied(own, answer):
        return f"{start}, in a tie with {joined([names[name] for name in tied])}."
    # A lead that the figures do not show makes no runner-up.
    shown = probability(own[rival])
    level = [names[name] for name in own if name != answer and probability(own[name]) == shown]
    if len(level) > 1:
        return f"{start}; {joined(level)} have {shown} each."
    return f"{start}; next comes {names[rival]}, with {shown}."


def _tied(own: dict[str, float], answer: str) -> list[str]:
    return [name for name in own if name != answer and abs(own[name] - own[answer]) <= TIE]


def _told_apart(share: float, cut: float) -> tuple[str, str]:
    """A probability near its cut gets the decimals that show which side it is on."""
    if abs(share - cut) > 0.01:
        return probability(share), f"{cut:.1%}"
    decimals = next((n for n in (1, 2) if f"{share:.{n}%}" != f"{cut:.{n}%}"), 3)
    return f"{share:.{decimals}%}", f"{cut:.{decimals}%}"


def _deciding(
    models: tuple[TaskModel, ...], tasks: Tasks, contrast: Contrast, names: dict[str, str]
) -> tuple[int, tuple[str, ...]]:
    """The task that separates the answer from the runner-up, and sentences that bring it in."""
    if len(models) == 1:
        return 0, ()
    subject, answer, rival = contrast
    own = {n: each.task for n, each in enumerate(models) if answer in each.task.classes}
    opponents = {n: next(c for c in task.classes if c != answer) for n, task in own.items()}
    won = {
        n: tasks[task.name].choices[subject] == task.classes.index(answer)
        for n, task in own.items()
    }
    number = max(own, key=lambda n: (won[n], opponents[n] == rival, opponents[n] == REST))
    tally = "The answer joins comparisons of two classes at a time."
    if len(own) > 1:
        tally += f" Of the {len(own)} that it is part of, {names[answer]} wins {sum(won.values())}."
    if any(opponents[n] == rival and not won[n] for n in own):
        tally += f" It does not win against {names[rival]} directly."
    against = "the rest" if own[number].against_rest else f"{names[opponents[number]]} alone"
    return number, (tally, f"What follows is the choice between {names[answer]} and {against}.")


def _tally(
    fitted: TaskModel,
    predictions: SubjectPredictions,
    contrast: Contrast,
    segment: str,
    names: dict[str, str],
) -> tuple[str, ...]:
    """How the segments were judged, and whether that is the answer."""
    counts, classes = predictions.segments.counts, fitted.task.classes
    start, count = counts[: contrast.subject].sum(), counts[contrast.subject]
    votes = predictions.segments.votes[start : start + count]
    if count == 1 and not fitted.decision.learns:
        return ()
    ballots = np.bincount(votes[votes != ABSTAINED], minlength=len(classes))
    own, first = ballots[classes.index(contrast.answer)], classes[ballots.argmax()]
    start_of = f"Of this person's {count:,} {segment}s," if count > 1 else f"Of 1 {segment},"
    if own == ballots.max():
        return (f"{start_of} the model judged {own:,} to be {names[contrast.answer]}.",)
    tally = (
        f"{start_of} the model judged {ballots.max():,} to be {names.get(first, 'another class')} "
        f"and {own:,} to be {names[contrast.answer]}."
    )
    if fitted.decision.learns and predictions.ruled(contrast.subject) == contrast.answer:
        return (f"{tally} The decision rule overrules that, as follows.",)
    return (f"{tally} The answer goes by probabilities, and not by this count.",)


def _passes(predictions: SubjectPredictions, contrasts: list[Contrast]) -> list[Explanation]:
    segments = predictions.segments
    if segments.passes is None:
        return [Explanation()] * len(contrasts)
    own = np.split(segments.passes, segments.counts.cumsum()[:-1], axis=1)
    means = (own[each.subject].mean(axis=1).T for each in contrasts)
    return [Explanation(passes=dict(zip(predictions.classes, each, strict=True))) for each in means]
