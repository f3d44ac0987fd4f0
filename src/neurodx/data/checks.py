"""What is checked and shown before any cohort is trained on."""

from dataclasses import replace

import numpy as np

from neurodx.data.cohort import NOT_LISTED, Cohort
from neurodx.data.columns import setting
from neurodx.data.fingerprints import copies_in
from neurodx.data.people.subjects import refuse_amounts
from neurodx.errors import UserError
from neurodx.explanation import UNDECIDED
from neurodx.text.wording import counted, listed


def labelled(cohort: Cohort) -> Cohort:
    """Without the people whom the table of labels lacks, and the classes that nobody has."""
    kept = np.array([cohort.unlabelled.get(name) != NOT_LISTED for name in cohort.subjects], bool)
    if not kept.all():
        left_out = {**cohort.left_out, **dict.fromkeys(cohort.subjects[~kept], NOT_LISTED)}
        note = f"Left out, as they have no label: {counted((~kept).sum(), 'subject')}."
        cohort = replace(cohort.take(kept), left_out=left_out, notes=(*cohort.notes, note))
    present = cohort.present_classes
    return cohort if present == cohort.classes else replace(cohort, classes=present)


def check(cohort: Cohort) -> None:
    """Stop where training a classifier would fail, or would give a score that means nothing."""
    cohort = labelled(cohort)
    require_labels(cohort)
    _require_two_classes(cohort)
    check_people(cohort)
    _refuse_labels_in_disguise(cohort)


def check_subjects(cohort: Cohort) -> None:
    """What holds for any labelled cohort, even of one class."""
    require_labels(cohort)
    check_people(cohort)


def check_people(cohort: Cohort) -> None:
    """What holds for any cohort, with labels or without."""
    refuse_amounts([label for label in cohort.labels if label])
    _refuse_reserved_labels(cohort)
    _refuse_case_twins(cohort)
    refuse_copies(cohort)


def check_prepared(cohort: Cohort) -> None:
    """As for a classifier, if this is a cohort that one could learn from."""
    if len(cohort.classes) > 1 and all(labelled(cohort).labels):
        check(cohort)
    else:
        check_people(cohort)


def refuse_copies(cohort: Cohort) -> None:
    if cohort.parts:
        for part in cohort.parts.values():
            refuse_copies(part)
        return
    copies, doubled = copies_in(cohort)
    if len(doubled):
        raise UserError(
            f"Every row of {counted(len(doubled), 'subject')} ({listed(doubled)}) is there twice "
            "or more, as when the second half of a table repeats the first. Remove the copies."
        )
    if not copies:
        return
    names = [f"'{subject}'" for subject in cohort.apart().subjects]
    if cohort.recordings is not None:
        named = zip(names, cohort.recordings.names, strict=True)
        names = [f"{subject} ({name})" if name else subject for subject, name in named]
    pairs = [f"{names[first]} and {names[second]}" for second, first in sorted(copies.items())]
    more = ""
    if len(pairs) > 1:
        more = f" In all, {len(pairs)} are there twice: also {listed(pairs[1:], 3)}."
    raise UserError(
        f"Subjects {pairs[0]} have the same recording, or a part of it, and chance cannot explain "
        f"that.{more} A copy would be both trained and tested on: remove it."
    )


def require_labels(cohort: Cohort) -> None:
    lacking = cohort.subjects[cohort.labels == ""]
    if unexplained := [name for name in lacking if cohort.unlabelled.get(name) != NOT_LISTED]:
        plain = f"Subject '{unexplained[0]}' has no label. Give each subject one."
        raise UserError(cohort.unlabelled.get(unexplained[0], plain))


def _require_two_classes(cohort: Cohort) -> None:
    if len(classes := set(cohort.labels)) < 2:
        raise UserError(
            f"The cohort has one class only, '{listed(classes)}'. Training needs two or more: "
            "add subjects of another class, or check that data.label names the diagnosis."
        )


def _refuse_reserved_labels(cohort: Cohort) -> None:
    for subject, label in zip(cohort.subjects, cohort.labels, strict=True):
        start = f"Subject '{subject}' has the label '{label}'"
        if label.casefold() == UNDECIDED:
            raise UserError(f"{start}, which is the answer for unclear cases. Rename it.")
        if "|" in label:
            raise UserError(f"{start}, and | parts the classes of an answer. Rename it.")


def _refuse_case_twins(cohort: Cohort) -> None:
    """als1 and ALS1, of one class, may be one person on both sides of a split."""
    seen: dict[tuple[str, str], str] = {}
    for subject, label in zip(cohort.subjects, cohort.labels, strict=True):
        if (first := seen.setdefault((subject.casefold(), label), subject)) != subject:
            raise UserError(
                f"Subjects '{first}' and '{subject}' differ only in case. "
                "Spell them alike if they are one person, or else rename one."
            )


def _refuse_labels_in_disguise(cohort: Cohort) -> None:
    values = cohort.values.reshape(len(cohort.values), len(cohort.features), -1)
    lowest = np.fmin.reduce(np.fmin.reduceat(values, cohort.starts), axis=2)
    highest = np.fmax.reduce(np.fmax.reduceat(values, cohort.starts), axis=2)
    members = [cohort.labels == name for name in set(cohort.labels)]
    low = np.array([np.fmin.reduce(lowest[each]) for each in members])
    high = np.array([np.fmax.reduce(highest[each]) for each in members])
    telling = (low == high).all(axis=0) & (low != low[0]).any(axis=0)
    if names := [name for name, tells in zip(cohort.features, telling, strict=True) if tells]:
        raise UserError(
            f"Column {listed(map(repr, names))} has exactly one value per class, so it gives the "
            f"label away. Drop it with {setting('ignore', names[:6])}."
        )
