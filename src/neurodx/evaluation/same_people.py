"""Whether people are those of a model, a sweep or another run. Any study has a `P01`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from neurodx.data import fingerprints
from neurodx.data.cohort import Cohort
from neurodx.estimators.base import SubjectEstimator
from neurodx.evaluation.results import Results
from neurodx.persistence.legacy import fingerprints as legacy


def recognised(stored: Sequence[str], cohort: Cohort) -> np.ndarray:
    """A mask of the subjects whose fingerprints a model or a sweep of any release has stored."""
    exact = legacy.exact_among(stored)
    known = fingerprints.recognised([line for line in stored if str(line) not in exact], cohort)
    return known | legacy.recognised_exactly(exact, cohort) if exact else known


def trained_on(model: SubjectEstimator, cohort: Cohort) -> list[str]:
    """Those of these subjects whose recordings the model knows."""
    if model.members_ is None:
        return list(cohort.subjects[recognised(model.reference_.fingerprints or [], cohort)])
    parts = ((each.estimator, each.people(cohort)) for each in model.members_.by_name.values())
    return sorted({name for member, own in parts if own for name in trained_on(member, own)})


def difference(first: Results, second: Results) -> str | None:
    """Why they are other people, or None. Runs with no column in common go by names and labels."""
    if first.summary["data"]["fingerprint"] == second.summary["data"]["fingerprint"]:
        return None
    ours, theirs = _labels(first), _labels(second)
    if first.summary["simulated"] != second.summary["simulated"]:
        return "one is simulated"
    if not ours.index.equals(theirs.index):
        return f"only one has {ours.index.symmetric_difference(theirs.index)[0]}"
    if (unlike := (ours != theirs) & (ours != "") & (theirs != "")).any():
        return f"{unlike.idxmax()} has two diagnoses"
    if "ranks" in first.tables and "ranks" in second.tables:
        alike = fingerprints.ranks_agree(first.tables["ranks"], second.tables["ranks"], ours)
    else:
        features = [run.summary["data"]["features"] for run in (first, second)]
        alike = legacy.alike_without_ranks([first.tables, second.tables], features)
    return None if alike else "subjects of the same name have unrelated values"


def _labels(run: Results) -> pd.Series:
    people = run.tables["split"].drop_duplicates("subject").set_index("subject")
    return people["label"].fillna("").sort_index()
