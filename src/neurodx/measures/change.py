"""Which measures change with time, and how large a trial each would need."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.measures.part import Part, Visits
from neurodx.measures.settings import Settings
from neurodx.stats.differences import FEWEST_PEOPLE, Effect, Spread, holm, in_deviations
from neurodx.stats.intervals import TAIL
from neurodx.stats.mixed import Growth, growth
from neurodx.stats.trials import people_per_arm, srm_after_picking
from neurodx.text.wording import attributed, counted, joined, listed

COLUMNS = ["measure", "label", "slope", "low", "high", "p_value", "p_corrected", "srm", "srm_low"]
COLUMNS += ["srm_high", "people_per_arm", "people_low", "people_high", "rank", "people", "unit"]
ENDPOINTS = ["measure", "label", "candidates", "p_corrected", "srm", "srm_expected"]
ENDPOINTS += ["people_per_arm", "people_expected", "people_at_worst", "people_by_score"]
AS_A_CLOCK = 5  # an SRM; those of diseases are under 2 or so
NEAR_ENOUGH = 0.8  # of a trial's length: visits come a little early or late


class Course(NamedTuple):
    """One class in one modality."""

    rows: pd.DataFrame
    score: pd.DataFrame
    fit: Growth
    people: np.ndarray  # their positions in the cohort


def courses(part: Part, settings: Settings) -> tuple[dict[str, Course], list[str]]:
    """By class; and what a reader must know of them."""
    found, too_few, cautions = {}, [], {}
    for label in part.classes:
        visits = part.visits.take(part.labels[part.visits.owners] == label)
        follow_up = pd.Series(visits.years).groupby(visits.owners).agg(np.ptp)
        follow_up = follow_up[follow_up > 0]
        if len(follow_up) < FEWEST_PEOPLE:
            too_few.append(label)
            continue
        fit = growth(visits.values, visits.years, visits.owners, settings.trial_years)
        whose = {"label": label, "modality": part.modality}
        rows = part.rows(**whose, **_columns(fit, settings))
        score = _of_score(visits, settings).assign(measure=part.cohort.target, **whose)
        found[label] = Course(rows, score, fit, np.unique(visits.owners))
        cautions[label] = list(_cautions(rows, follow_up.median(), fit, settings.trial_years))
    notes = attributed(cautions)
    if len(part.visits.owners) and (undated := np.isnan(part.days).sum()):
        notes.append(
            f"Left out of change and reliability: {counted(undated, 'undated recording')}."
        )
    if too_few and len(part.visits.owners):
        whose_change = f" of {joined(too_few)}" if len(part.classes) > 1 else ""
        why = f"fewer than {FEWEST_PEOPLE} people came on two days"
        notes.append(f"The change{whose_change} is not estimated: {why}.")
    return found, notes


def ranked(of_a_class: Sequence[Course], settings: Settings) -> dict[str, pd.DataFrame]:
    """An endpoint is picked among the measures of all modalities."""
    rows = pd.concat([each.rows for each in of_a_class], ignore_index=True)
    rows["p_corrected"] = holm(rows["p_value"].to_numpy())
    rows["rank"] = rows["srm"].abs().rank(method="first", ascending=False)
    # Each modality's visits carry the score, and the one with the most people stands for all.
    score = max((each.score for each in of_a_class), key=lambda own: own["people"].sum())
    tables = {"change": pd.concat([score, rows.sort_values("rank")])}
    if rows["rank"].notna().any():
        tables["endpoints"] = pd.DataFrame([_endpoint(rows, _stacked(of_a_class), score, settings)])
    return tables


def _stacked(of_a_class: Sequence[Course]) -> Growth:
    """A person adds no error to a modality that they lack."""
    everyone = np.unique(np.concatenate([each.people for each in of_a_class]))
    slopes, changes, stretches, counts, *errors = zip(*(c.fit for c in of_a_class), strict=True)

    def by_person(parts: Sequence[np.ndarray]) -> np.ndarray:
        tables = (pd.DataFrame(e, columns=c.people) for e, c in zip(parts, of_a_class, strict=True))
        return np.vstack([each.reindex(columns=everyone, fill_value=0) for each in tables])

    return Growth(
        Effect(*np.hstack(slopes)),
        Spread(*np.hstack(changes)),
        np.concatenate(stretches),
        np.concatenate(counts),
        *map(by_person, errors),
    )


def _columns(fit: Growth, settings: Settings) -> dict[str, np.ndarray]:
    srm = in_deviations(_in_a_trial(fit, settings), fit.change)
    least, most = np.maximum(np.maximum(srm.low, -srm.high), 0), np.maximum(-srm.low, srm.high)
    return {
        **dict(zip(("slope", "low", "high"), fit.slope.interval(), strict=True)),
        "p_value": fit.slope.p_value,
        **dict(zip(("srm", "srm_low", "srm_high"), srm, strict=True)),
        "people_per_arm": _people(srm.value, settings),
        "people_low": _people(most, settings),
        "people_high": _people(least, settings),
        "people": fit.people,
    }


def _in_a_trial(fit: Growth, settings: Settings) -> Effect:
    slope, years = fit.slope, settings.trial_years
    return slope._replace(value=slope.value * years, error=slope.error * years)


def _people(srm: np.ndarray | float, settings: Settings) -> np.ndarray:
    return people_per_arm(settings.slowing * srm, settings.power)


def _of_score(visits: Visits, settings: Settings) -> pd.DataFrame:
    """The endpoint to beat. It has no row where there is no score, or it is the same each time."""
    fit = growth(visits.scores[None], visits.years, visits.owners, settings.trial_years)
    rows = pd.DataFrame(_columns(fit, settings)).dropna(subset="slope")
    return rows.assign(p_corrected=rows["p_value"], unit="")


def _endpoint(rows: pd.DataFrame, fit: Growth, score: pd.DataFrame, settings: Settings) -> dict:
    candidates, at = rows["rank"].notna().to_numpy(), rows["rank"].argmin()
    best = rows.iloc[at].to_dict()
    expected = srm_after_picking(fit, candidates) * settings.trial_years
    _, low, high = in_deviations(_in_a_trial(fit, settings), fit.change, TAIL / candidates.sum())
    return best | {
        "candidates": candidates.sum(),
        "srm_expected": np.sign(best["srm"]) * expected,
        "people_expected": _people(expected, settings),
        "people_at_worst": _people(max(low[at], -high[at], 0), settings),
        "people_by_score": score["people_per_arm"].max(),
    }


def _cautions(
    rows: pd.DataFrame, follow_up: float, fit: Growth, trial_years: float
) -> Iterator[str]:
    if len(clocks := rows["measure"][rows["srm"].abs() > AS_A_CLOCK]):
        yield (
            f"Changing almost alike in everyone, as a clock does: {listed(clocks)}. "
            "If that is no measurement, leave it out with data.ignore."
        )
    if follow_up < NEAR_ENOUGH * trial_years:
        yield (
            f"The trial is longer than the typical follow-up of {follow_up:.2g} years, and assumes "
            "that change goes on at its pace."
        )
    if (fit.stretch > 1 / NEAR_ENOUGH).any():
        yield (
            "Two visits cannot tell noise from differences in slope, which a trial of another "
            "length needs. The SRM and the trial size take the worst case."
        )
