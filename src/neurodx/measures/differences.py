"""Which measures differ between the classes. A person counts once."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.recorded import how_recorded
from neurodx.errors import UserError
from neurodx.measures.part import Finding, Part
from neurodx.measures.settings import Settings
from neurodx.stats.differences import FEWEST_PEOPLE, Design, difference
from neurodx.stats.summaries import mean, present, sample_deviation
from neurodx.text.wording import joined, suggest

GROUP = "group"
LEVEL = 0.05
UNEVEN = 1.25  # times as many recordings a person in one class as in another
COLUMNS = ["measure", "label", "reference", "g", "low", "high", "p_value", "p_corrected"]
ADJUSTED = [f"{name}_adjusted" for name in (*COLUMNS[3:], "people")]
COLUMNS += [*ADJUSTED, "adjusted_for", "people", "mean", "sd"]
COLUMNS += ["people_reference", "mean_reference", "sd_reference", "unit"]


def differences(part: Part, settings: Settings) -> Finding:
    cohort = part.cohort
    covariates = _covariates(cohort, settings.adjust_for)
    values = part.baseline(settings.retest_days)
    labels = np.where(np.isnan(values).all(axis=0), "", cohort.labels)
    pairs, notes = _pairs(cohort.classes, labels, settings.control)
    tables = []
    for label, reference in pairs:
        who = np.isin(labels, [label, reference])
        own, in_first = values[:, who], labels[who] == label
        found = difference(own, in_first)
        columns = dict(zip(("g", "low", "high"), found.g, strict=True))
        for end, side in (("", own[:, in_first]), ("_reference", own[:, ~in_first])):
            columns |= {f"people{end}": present(side), f"sd{end}": sample_deviation(side)}
            columns[f"mean{end}"] = mean(side)
        rows = part.rows(label=label, reference=reference, p_value=found.effect.p_value, **columns)
        usable, unusable = _usable(covariates[who], in_first)
        if usable:
            rows = rows.assign(**_adjusted(own, in_first, covariates[who][usable]))
        if unusable:
            notes.append(
                f"{label} against {reference} is not adjusted for {joined(unusable)}: too few "
                "people have a value, or the classes hardly overlap in it."
            )
        if unlike := _recorded_otherwise(cohort, who, in_first):
            notes.append(
                f"{label} and {reference} were not recorded alike ({joined(unlike)}). "
                "That may be part of a difference."
            )
        tables.append(rows)
    if not tables:
        return Finding({}, notes)
    table = pd.concat(tables).reindex(columns=COLUMNS)
    notes += _unequal_numbers(part, settings.retest_days, labels, pairs)
    if (part.days > settings.retest_days).any():
        notes.append(
            f"Differences are at baseline: each person's first {settings.retest_days:g} days."
        )
    return Finding({"differences": table}, notes)


def _pairs(
    classes: Sequence[str], labels: np.ndarray, reference: str | None
) -> tuple[list[tuple[str, str]], list[str]]:
    """Each class and its reference: the controls or, where there are none, every earlier class."""
    sizes = {name: np.sum(labels == name) for name in classes}
    large, notes = [name for name in classes if sizes[name] >= FEWEST_PEOPLE], []
    if len(classes) > 1 and (small := [name for name in classes if name not in large]):
        notes.append(f"Not compared, with fewer than {FEWEST_PEOPLE} people: {joined(small)}.")
    if reference in large:
        return [(name, reference) for name in large if name != reference], notes
    if len(large) > 1 and reference is None:
        notes.append(
            "No class is plainly the controls, so each is set against those before it. "
            f"To choose the reference, set control, as in control={large[-1]}."
        )
    return [(later, earlier) for earlier, later in combinations(large, 2)], notes


def _unequal_numbers(
    part: Part, days: float, labels: np.ndarray, pairs: list[tuple[str, str]]
) -> Iterator[str]:
    owners = part.recordings.owners[part.at_baseline(days)]
    each = pd.Series(np.bincount(owners, minlength=len(labels))).groupby(labels).mean()
    for pair in pairs:
        fewer, more = sorted(pair, key=each.get)
        if each[more] > UNEVEN * each[fewer]:
            yield (
                f"A person has {each[more]:.1f} recordings in {more} and {each[fewer]:.1f} in "
                f"{fewer}. Practice, or the kind of recording, may be part of a difference."
            )


def _recorded_otherwise(cohort: Cohort, who: np.ndarray, in_first: np.ndarray) -> list[str]:
    """In what the recordings of two classes differ by more than chance."""
    unlike = []
    for name in how_recorded(cohort):
        from scipy.stats import mannwhitneyu  # which takes half a second

        places, levels = pd.factorize(
            cohort.covariates[name].reindex(cohort.subjects[who]), sort=True
        )
        sides = [places[side & (places >= 0)] for side in (in_first, ~in_first)]
        if len(levels) > 1 and all(map(len, sides)) and mannwhitneyu(*sides).pvalue < LEVEL:
            unlike.append(name)
    return unlike


def _covariates(cohort: Cohort, names: Sequence[str] | None) -> pd.DataFrame:
    """A row for each subject. Their family, pair or site is one too."""
    known = cohort.covariates.reindex(cohort.subjects)
    if cohort.groups is not None:
        known = known.assign(**{GROUP: cohort.groups})
    if names is None:  # Unlike age, a walk's length or its gaps may follow from the disease.
        return known.drop(columns=how_recorded(cohort))
    spelled = {name.casefold(): name for name in known}
    for name in names:
        if name.casefold() not in spelled:
            hint = suggest(name, known) if spelled else ""
            raise UserError(f"adjust_for: '{name}' is not among data.covariates. {hint}")
    return known[list(dict.fromkeys(spelled[name.casefold()] for name in names))]


def _usable(covariates: pd.DataFrame, in_first: np.ndarray) -> tuple[list[str], list[str]]:
    """Those that most of each class has and that leave a difference to estimate; and the others."""
    usable: list[str] = []
    unusable = []
    for name in covariates.columns[covariates.nunique(dropna=False) > 1]:
        who, inputs = _inputs(covariates[[*usable, name]])
        most = min(who[in_first].mean(), who[~in_first].mean()) > 0.5
        if most and Design.of(in_first[who], inputs):
            usable.append(name)
        else:
            unusable.append(name)
    return usable, unusable


def _inputs(covariates: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Who has them all; and for those, each number, and a flag for each level of anything else."""
    who = covariates.notna().all(axis=1).to_numpy()
    levels = covariates.select_dtypes(exclude="number").columns
    return who, pd.get_dummies(covariates[who], columns=levels).to_numpy(dtype=float)


def _adjusted(values: np.ndarray, in_first: np.ndarray, covariates: pd.DataFrame) -> dict:
    who, inputs = _inputs(covariates)
    found = difference(values[:, who], in_first[who], inputs)
    columns = [*found.g, found.effect.p_value, np.nan, present(values[:, who])]
    return dict(zip(ADJUSTED, columns, strict=True), adjusted_for=", ".join(covariates))
