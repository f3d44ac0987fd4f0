"""`modalities.csv`: how well each modality does alone, and what is lost without it."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.modalities import who_has
from neurodx.estimators.target import HeldOut, Rows, Target, sample_of

ALONE, WITHOUT, WITH_ALL = "alone", "without", "all"
FEWEST = 4  # people, for a score


def worth(target: Target, cohort: Cohort, trials: Sequence[HeldOut]) -> pd.DataFrame:
    """Each trial is scored on those whom it answers, and paired with all parts on the same."""
    by_trial, rows = target.by_method(trials), []
    for name, counts in who_has(cohort).items():
        row: Rows = {"modality": name, "subjects": (counts > 0).sum(), "metric": target.metrics[0]}
        has = _answered(by_trial.get(f"{ALONE}:{name}", []))
        for trial in ALONE, WITHOUT:
            own = by_trial.get(f"{trial}:{name}", [])
            cases = has & _answered(own)
            own, every = (_only(each, cases) for each in (own, by_trial[f"{WITH_ALL}:"]))
            if len({subject for subject, _ in cases}) >= FEWEST and target.can_score(own):
                sample = sample_of(own)
                row |= target.headline(own, sample).named(trial)
                row |= target.gain(every, own, sample).named(f"{trial}_loss")
        rows.append(row)
    return pd.DataFrame(rows)


def _cases(answers: HeldOut) -> list[tuple[str, str]]:
    visits = getattr(answers, "recordings", [""] * len(answers.subjects))
    return list(zip(answers.subjects, visits, strict=True))


def _answered(answers: Sequence[HeldOut]) -> set[tuple[str, str]]:
    return {
        case
        for each in answers
        for case, given in zip(_cases(each), each.answered, strict=True)  # type: ignore[arg-type]
        if given
    }


def _only(answers: Sequence[HeldOut], cases: set[tuple[str, str]]) -> list[HeldOut]:
    found = []
    for each in answers:
        kept = np.array([case in cases for case in _cases(each)], dtype=bool)
        values = {field.name: getattr(each, field.name) for field in fields(each)}
        found.append(
            replace(each, **{k: v[kept] for k, v in values.items() if isinstance(v, np.ndarray)})
        )
    return [each for each in found if len(each.subjects)]
