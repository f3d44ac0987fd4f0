"""The age and sex that norms allow for. A device's file holds neither, so the page asks."""

from collections.abc import Mapping
from dataclasses import replace
from math import isnan, nan

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.estimators.base import SubjectEstimator
from neurodx.evaluation.tables.covariates import age_and_sex
from neurodx.normative.estimator import NormativeModel

OLDEST = 120  # years


def asked_by(model: SubjectEstimator) -> dict[str, list[str]]:
    """Each with the values that the controls had, where those are few."""
    if not isinstance(model, NormativeModel):
        return {}
    sexes = sorted({sex for peers in model.chain_.peers for sex in peers.adjustment.sexes or ()})
    return {name: sexes if name == "sex" else [] for name in model.about()["adjusted_for"]}


def with_covariates(people: Cohort, typed: Mapping[str, str]) -> Cohort:
    """What was typed never overrules a file."""
    given: dict[str, str | float] = {name: text for name, text in typed.items() if text}
    if not given:
        return people
    if len(people) > 1:
        raise UserError(
            f"These files are of {len(people):,} people, and one age or sex was typed. If they are "
            "of one person, type the name too. Otherwise put age and sex in the files."
        )
    (age,), (sex,) = age_and_sex(people)
    if "age" in given:
        given["age"] = years = _years(typed["age"])
        if not isnan(age) and abs(age - years) >= 1:
            raise UserError(f"The file gives an age of {age:g}, and {years:g} was typed.")
    if "sex" in given and sex not in ("", typed["sex"][0].casefold()):
        raise UserError(f"The file gives another sex than '{typed['sex']}', which was typed.")
    known = {"age": not isnan(age), "sex": bool(sex)}
    lacking = {name: value for name, value in given.items() if not known[name]}
    covariates = people.covariates.reindex(people.subjects).dropna(axis=1, how="all")
    return replace(people, covariates=covariates.assign(**lacking))


def _years(text: str) -> float:
    try:
        years = float(text)
    except ValueError:
        years = nan
    if not 0 <= years <= OLDEST:
        raise UserError(f"The age is '{text}'. Type it in years, as a number.")
    return years
