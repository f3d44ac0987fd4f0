"""The values that speak for an answer: those that a decision rule read, or the model did."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from neurodx.classifier.answers.predictions import SubjectPredictions, TaskModel
from neurodx.data.cohort import Cohort
from neurodx.estimators.ranges import ReferenceRanges, favours, subject_medians
from neurodx.explanation import SHAPE_ONLY, STOOD_IN, Condition, Explanation, Finding, Reason, Words
from neurodx.models.influence import influential
from neurodx.models.protocols import Explainer, has_probabilities
from neurodx.text.wording import figure, joined

SHOWN = 4  # findings, for a model that has no rules
ROUNDING = 1e-5  # of the largest figure in a sentence: anything less is shown as 0
NO_MEASURE = "No single measure carries this answer: it rests on many together."
FINE_PATTERNS = "fine patterns in the recording that cannot be put in words"


class Contrast(NamedTuple):
    subject: int
    answer: str
    rival: str  # the likeliest other class that the deciding task knows

    @classmethod
    def of(cls, final: SubjectPredictions, subject: int) -> "Contrast":
        answer = final.choices[subject]
        others = np.where(np.arange(len(final.classes)) == answer, -1, final.probabilities[subject])
        return cls(subject, final.classes[answer], final.classes[others.argmax()])


def of_rule(
    fitted: TaskModel,
    predictions: SubjectPredictions,
    contrasts: Sequence[Contrast],
    transformed: Cohort,
    names: dict[str, str],
) -> Iterator[Explanation]:
    """From what a rule that has learned reads of the segments' predictions."""
    assert fitted.ranges and predictions.features is not None
    segments, rule = predictions.segments, fitted.decision.rule
    classes = [names.get(name, name) for name in fitted.task.classes]
    _, words = fitted.decision.describe(segments, classes, transformed.segment)
    rows = predictions.features[[each.subject for each in contrasts]]
    reasons = _reasons(rule, rows, words, fitted, fitted.ranges, contrasts, names)
    ballots = segments.total(segments.votes[:, None] == np.arange(len(classes)))
    for contrast, row, reason in zip(contrasts, rows, reasons, strict=True):
        if predictions.ruled(contrast.subject) != contrast.answer:
            yield Explanation()  # The rule's own reason is for another answer.
            continue
        found = Explanation(reason.sentences, _findings(reason, row, words, fitted.ranges))
        for name in np.array(classes)[ballots[contrast.subject] == 0]:
            empty = {each.name for each in found.findings if each.name.endswith(f"judged {name}")}
            found = _without(found, empty, f"No {transformed.segment} was judged {name}.")
        yield found + _sides(found.findings, contrast, names)


def of_model(
    fitted: TaskModel,
    predictions: SubjectPredictions,
    ranges: ReferenceRanges | None,
    contrasts: Sequence[Contrast],
    cohort: Cohort,
    transformed: Cohort,
    names: dict[str, str],
) -> Iterator[Explanation]:
    """From each person's median of each measure that the model sees."""
    model = fitted.model.estimator
    explains = isinstance(model, Explainer)
    can_say = explains or (has_probabilities(model) and not transformed.waveform)
    if ranges is None or not can_say:
        yield from [Explanation((SHAPE_ONLY,))] * len(contrasts)
        return
    people = transformed.take(np.array([each.subject for each in contrasts]))
    medians = subject_medians(people)
    rows = np.where(np.isnan(medians), fitted.model.medians, medians)
    classes = tuple(names.get(name, name) for name in fitted.task.classes)
    words = Words(transformed.features, transformed.units, classes, transformed.segment)
    reasons = _reasons(model, rows, words, fitted, ranges, contrasts, names)
    filled = np.split(fitted.model.inputs(people), people.starts[1:])
    for at, (contrast, reason) in enumerate(zip(contrasts, reasons, strict=True)):
        findings = _findings(reason, medians[at], words, ranges, transformed)
        found = Explanation(reason.sentences, findings)
        # A model's own sentences are about one row, and about its own answer.
        they_hold = len(filled[at]) == 1 and predictions.ruled(contrast.subject) == contrast.answer
        if explains and found.findings and not they_hold:
            sentences = [
                _against_thresholds(
                    each, filled[at][:, transformed.features.index(each.name)], transformed.segment
                )
                for each in found.findings
            ]
            found = replace(found, sentences=tuple(sentences))
        found = _only_measured(found, people, at, cohort.whole_counts[contrast.subject])
        if explains:
            found += _sides(found.findings, contrast, names)
        if (shares := predictions.segments.unreadable) is not None:
            found += Explanation(unreadable(shares[contrast.subject]))
        yield found


def unreadable(share: float) -> tuple[str, ...]:
    """How much of the answer no sentence accounts for, if any."""
    percent = round(100 * share)
    if percent == 0:
        return ()
    if percent == 100:
        return (f"Nearly all the support for this answer comes from {FINE_PATTERNS}.",)
    return (
        f"Of the support for this answer, {percent}% comes from {FINE_PATTERNS}, and the rest "
        "from measures that have names.",
    )


def _reasons(
    model: Any,
    rows: np.ndarray,
    words: Words,
    fitted: TaskModel,
    ranges: ReferenceRanges,
    contrasts: Sequence[Contrast],
    names: dict[str, str],
) -> list[Reason]:
    """The model's own, or the values that would most weaken the answer were they the rival's."""
    if isinstance(model, Explainer):
        return model.explain(rows, words)
    classes = list(names)
    answers = [classes.index(each.answer) for each in contrasts]
    rivals = [classes.index(each.rival) for each in contrasts]
    own, rival = (ranges.spans[each].swapaxes(0, 1) for each in (answers, rivals))
    others = np.where(favours(rows, own, rival), rival[2], rows)
    targets = fitted.task.targets(np.array([each.answer for each in contrasts]))
    reasons = []
    for row, contrast, columns in zip(
        rows, contrasts, influential(model, rows, others, targets, SHOWN), strict=True
    ):
        pair = [(names[name], ranges.spans[classes.index(name)]) for name in contrast[1:]]
        sentences = [_against_classes(words, column, row[column], pair) for column in columns]
        reasons.append(Reason(tuple(sentences or [NO_MEASURE]), tuple(map(Condition, columns))))
    return reasons


def _against_classes(
    words: Words, column: int, value: float, pair: list[tuple[str, np.ndarray]]
) -> str:
    values = np.array([value, *(spans[2, column] for _, spans in pair)])
    value, *typical = np.where(abs(values) < ROUNDING * abs(values).max(), 0, values)
    answer, rival = (
        f"{name} (typically {words.amount(column, each)})"
        for (name, _), each in zip(pair, typical, strict=True)
    )
    return (
        f"The {words.features[column]} is {words.amount(column, value)}, which favours {answer} "
        f"over {rival}."
    )


def _sides(findings: Sequence[Finding], contrast: Contrast, names: dict[str, str]) -> Explanation:
    """A rule cites all its conditions, and a single one may well speak against the answer."""
    own, other = (list(names).index(name) for name in contrast[1:])
    answer, rival = (names[name] for name in contrast[1:])
    sides: dict[str, list[str]] = {answer: [], rival: [], "neither": []}
    for each in findings:
        value, one, another = np.array(each.value), each.spans[own], each.spans[other]
        against = rival if favours(value, another, one) else "neither"
        sides[answer if favours(value, one, another) else against].append(each.name)
    said = [
        f"{joined(measures)} {'favours' if len(measures) == 1 else 'favour'} {side}"
        for side, measures in sides.items()
        if measures
    ]
    sentence = f"Between {answer} and {rival}, and each taken alone: {'; '.join(said)}."
    return Explanation((sentence,) if said else ())


def _against_thresholds(finding: Finding, values: np.ndarray, segment: str) -> str:
    def amount(value: float) -> str:
        return f"{figure(value)} {finding.unit}".strip()

    sides = []
    for threshold in finding.thresholds:
        above = finding.value > threshold
        share = np.mean((values > threshold) == above)
        among = f" in {share:.0%} of this person's {segment}s" if len(values) > 1 else ""
        sides.append(f"{'above' if above else 'at most'} {amount(threshold)}{among}")
    typically = "typically " if len(values) > 1 else ""
    return ", ".join([f"The {finding.name} is {typically}{amount(finding.value)}", *sides]) + "."


def _findings(
    reason: Reason,
    row: np.ndarray,
    words: Words,
    ranges: ReferenceRanges,
    transformed: Cohort | None = None,
) -> tuple[Finding, ...]:
    cited: dict[int, list[float]] = {}
    for each in reason.conditions:
        cited.setdefault(each.column, []).extend([] if each.threshold is None else [each.threshold])
    return tuple(
        Finding(
            words.features[c],
            words.units[c],
            row[c],
            tuple(edges),
            ranges.spans[..., c],
            () if transformed is None else transformed.feature(c).channels,
        )
        for c, edges in cited.items()
    )


def _only_measured(found: Explanation, people: Cohort, at: int, rows: int) -> Explanation:
    """A filled gap or a copied value is never shown as if it had been measured."""
    missing = [each.name for each in found.findings if np.isnan(each.value)]
    found = _without(found, set(missing), STOOD_IN.format(joined(missing)))
    repairs = people.repairs.get(people.subjects[at])
    channels = repairs.mostly_copied(rows) if repairs else set()
    copied = [each.name for each in found.findings if channels.intersection(each.channels)]
    note = f"The model also reads {joined(copied)}: mostly copied by the repair, and not measured."
    return _without(found, set(copied), note)


def _without(found: Explanation, measures: set[str], note: str) -> Explanation:
    """With one note in place of all that is said or drawn of these measures."""
    if not measures:
        return found
    known = [each.name for each in found.findings]
    sentences = dict.fromkeys(
        each if measures.isdisjoint(_named_in(each.rstrip("."), known)) else note
        for each in found.sentences
    )
    findings = tuple(each for each in found.findings if each.name not in measures)
    return Explanation(tuple(sentences | {note: None}), findings)


def _named_in(sentence: str, measures: Sequence[str]) -> list[str]:
    """The measures that stand in a sentence, and not just as part of a longer one's name."""
    found = [name for name in measures if f" {name} " in f" {sentence} "]
    return [name for name in found if not any(name != other and name in other for other in found)]
