"""Repair of one person's strides. Every rule compares times with times, so none needs a unit."""

from collections import Counter
from dataclasses import replace

import numpy as np

from neurodx.data.cohort import Cohort, Repairs
from neurodx.data.gait.columns import FEATURES, from_phases
from neurodx.errors import UserError
from neurodx.text.wording import counted, listed

STRIDE, SWING, SUPPORT = slice(0, 2), slice(2, 4), slice(10, 12)
FEET = (slice(0, 10, 2), slice(1, 10, 2))
FROZEN_RUN = 5  # working switches repeat a reading by chance, but not this often
USUAL_SWING = 0.37  # of a stride
MIRRORED = "Replaced a broken or frozen foot by the other in"
RECOMPUTED = "Recomputed an impossible double support in"
IMPOSSIBLE = "Dropped, for impossible values,"
OUTLYING = "Dropped, as turns or stops,"
RULES = (MIRRORED, RECOMPUTED, IMPOSSIBLE, OUTLYING)
COPIED_TO = ("left", "right")
TO_THE_PERSON = {
    "left": "The left foot's sensor was faulty in {}, where the right foot's values stand in.",
    "right": "The right foot's sensor was faulty in {}, where the left foot's values stand in.",
    RECOMPUTED: "Double support was impossible in {}, and was computed from stride and swing.",
    IMPOSSIBLE: "Left out for impossible values: {}.",
    OUTLYING: "Left out as turns or stops: {}.",
}
IN_WORDS = (
    "Where one foot's values were impossible or frozen, the other foot's stood in, and an "
    "impossible double support was recomputed. Strides were left out if both feet's were "
    "impossible, or as turns or stops if they differed from the walk's median by over half of it "
    "and by over 5 robust SDs."
)


def cleaned(cohort: Cohort, training: bool) -> Cohort:
    """The cohort with each recording cleaned. The twelve features are its last columns."""
    tallies: dict[str, Counter[str]] = {subject: Counter() for subject in cohort.subjects}

    def clean_each(walks: Cohort) -> Cohort:
        kept = [
            _cleaned_walk(rows, subject, tallies[subject], training)
            for subject, rows in zip(walks.subjects, walks.by_subject(), strict=True)
        ]
        counts = np.array([len(rows) for rows in kept])
        return replace(walks, values=np.concatenate(kept), counts=counts)

    clean = cohort.per_recording(clean_each)
    notes = []
    for rule in RULES:
        if people := +Counter({subject: tally[rule] for subject, tally in tallies.items()}):
            notes.append(_note(rule, people))
    repairs = dict(cohort.repairs)
    for subject, strides in zip(cohort.subjects, cohort.counts, strict=True):
        if tallies[subject].total():
            repairs[subject] = _repairs(tallies[subject], strides, repairs.get(subject))
    return replace(clean, notes=(*cohort.notes, *notes), repairs=repairs)


def _cleaned_walk(walk: np.ndarray, who: str, tally: Counter[str], training: bool) -> np.ndarray:
    rows = walk.copy()
    touched = _repair(rows[:, -len(FEATURES) :])
    kept = ~(touched[IMPOSSIBLE] | touched[OUTLYING])
    if kept.any():
        tally.update({rule: int(mask.sum()) for rule, mask in touched.items()})
        return rows[kept]
    if training:
        raise UserError(
            f"{who}: no row is a possible stride (swing and double support must be "
            "positive and shorter than the stride). Check the columns, or remove the subject."
        )
    return walk  # so that the prediction can say what is wrong with it


def _repairs(tally: Counter[str], strides: int, earlier: Repairs | None) -> Repairs:
    """One person's, after any that were made in finding the strides."""
    sentences, copied, share = earlier or Repairs((), {}, 0)
    for rule, sentence in TO_THE_PERSON.items():
        if tally[rule]:
            sentences += (sentence.format(f"{tally[rule]:,} of {counted(strides, 'stride')}"),)
    rows = Counter(copied)
    for side, foot in zip(COPIED_TO, FEET, strict=True):
        rows.update(dict.fromkeys((*FEATURES[foot], *FEATURES[SUPPORT]), tally[side]))
    touched = sum(tally[rule] for rule in RULES)
    return Repairs(sentences, dict(+rows), max(share, float(touched / strides)))


def _note(rule: str, tally: Counter[str]) -> str:
    who = listed(f"{name}: {count}" for name, count in tally.most_common())
    return f"{rule} {counted(tally.total(), 'stride')} ({who})."


def _repair(rows: np.ndarray) -> dict[str, np.ndarray]:
    """Repair in place, and say which rows each rule applies to. A gap (NaN) breaks no rule."""
    stride, swing, support = rows[:, STRIDE], rows[:, SWING], rows[:, SUPPORT.start]
    faulty = (stride <= 0) | (swing <= 0) | (swing >= stride)
    faulty |= _frozen(stride, swing) | _broken(stride, swing)
    impossible = faulty.all(axis=1)
    mirrored = faulty.any(axis=1) & ~impossible
    for side, foot in enumerate(FEET):
        chosen = mirrored & faulty[:, side]
        rows[chosen, foot] = rows[chosen, FEET[1 - side]]

    def unsupported() -> np.ndarray:
        return (support < 0) | (support > stride[:, 0])

    recomputed = unsupported() & ~mirrored & ~impossible
    stale = mirrored | recomputed
    rows[stale, SUPPORT] = from_phases(stride[stale], swing[stale])[:, SUPPORT]
    impossible |= unsupported()
    outlying = _outlying(np.where(impossible[:, None], np.nan, stride))
    kept = ~impossible & ~outlying
    return {
        MIRRORED: mirrored & kept,
        **{side: mirrored & kept & faulty[:, at] for at, side in enumerate(COPIED_TO)},
        RECOMPUTED: recomputed & kept,
        IMPOSSIBLE: impossible,
        OUTLYING: outlying,
    }


def _frozen(stride: np.ndarray, swing: np.ndarray) -> np.ndarray:
    """Where one foot repeats its last reading while the other walks on."""
    changed = np.diff(stride, axis=0, prepend=np.nan) != 0
    changed |= np.diff(swing, axis=0, prepend=np.nan) != 0
    runs = changed.cumsum(axis=0).T
    stuck = np.column_stack([np.bincount(run)[run] >= FROZEN_RUN for run in runs])
    return stuck & ~stuck[:, ::-1]


def _broken(stride: np.ndarray, swing: np.ndarray) -> np.ndarray:
    """Both feet take as many strides. If not, the one whose swing is less like a walk is broken."""
    typical = _median(stride)
    if not 0 < 1.5 * typical.min() < typical.max():
        return np.zeros(2, dtype=bool)
    oddness = np.abs(_median(swing) / typical - USUAL_SWING)
    return oddness > oddness[::-1]


def _outlying(stride: np.ndarray) -> np.ndarray:
    """The limit widens with the person's own spread, which is itself a sign of disease."""
    typical = _median(stride)
    distance = np.abs(stride - typical)
    robust_sd = 1.4826 * _median(distance)
    return (distance > np.maximum(0.5 * typical, 5 * robust_sd)).any(axis=1)


def _median(feet: np.ndarray) -> np.ndarray:
    known = [foot[~np.isnan(foot)] for foot in feet.T]
    return np.array([np.median(foot) if len(foot) else np.nan for foot in known])
