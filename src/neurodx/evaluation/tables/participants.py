"""Who took part: the table by class that a paper opens with, and the flow from file to score."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.evaluation.tables.covariates import (
    MISSING,
    covariates_of,
    is_amount,
    levels_of,
    sites_of,
)

EVERYONE = "all classes"
COLUMNS = ["characteristic", "level", "label", "subjects", "share"]
COLUMNS += ["mean", "sd", "median", "q1", "q3"]


def participants(cohort: Cohort) -> pd.DataFrame:
    classes = {name: cohort.labels == name for name in cohort.present_classes}
    classes[EVERYONE] = np.ones(len(cohort), dtype=bool)
    rows = [
        {"characteristic": "subjects", "label": label, "subjects": who.sum(), "share": who.mean()}
        for label, who in classes.items()
    ]
    amounts = {f"{cohort.segment}s": cohort.whole_counts}
    if cohort.recordings is not None:
        amounts = {"recordings": np.bincount(cohort.recordings.owners)} | amounts
        if (scores := cohort.recordings.scores) is not None:
            means = pd.Series(scores).groupby(cohort.recordings.owners).mean().to_numpy()
            amounts = {cohort.target or "score": means} | amounts
    for name, values in amounts.items():
        rows += _amount(name, values, classes)
    if (sites := sites_of(cohort)) is not None:
        rows += _category("group", {site: sites == site for site in sorted(set(sites))}, classes)
    described = covariates_of(replace(cohort, covariates=cohort.described, recordings=None))
    for name, column in {**covariates_of(cohort), **described}.items():
        levels = levels_of(column)
        if is_amount(column):
            rows += _amount(name, column.to_numpy(dtype=float, na_value=np.nan), classes)
            levels = {MISSING: levels[MISSING]} if MISSING in levels else {}
        rows += _category(name, levels, classes)
    return pd.DataFrame(rows, columns=COLUMNS)


def _amount(name: str, values: np.ndarray, classes: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for label, who in classes.items():
        known = values[who & ~np.isnan(values)]
        row = {"characteristic": name, "label": label, "subjects": len(known)}
        if len(known):
            row |= zip(("q1", "median", "q3"), np.quantile(known, [0.25, 0.5, 0.75]), strict=True)
            row |= {"mean": known.mean(), "sd": known.std(ddof=1) if len(known) > 1 else np.nan}
        yield row


def _category(
    name: str, levels: dict[str, Any], classes: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    for level, members in levels.items():
        for label, who in classes.items():
            inside = np.asarray(members)[who]
            row = {"characteristic": name, "level": level, "label": label}
            yield row | {"subjects": inside.sum(), "share": inside.mean()}


def flow(cohort: Cohort, unanswered: np.ndarray) -> pd.DataFrame:
    """`unanswered` is repeat × scored subject, for the primary method."""
    left_out = Counter(cohort.left_out.values())
    scored = unanswered.shape[1]
    undecided = int(np.ceil(unanswered.sum(axis=1).mean()))
    rows: list[tuple[str, str | None, int]] = [("read", None, len(cohort) + left_out.total())]
    rows += [("left out", reason, count) for reason, count in left_out.most_common()]
    rows += [("analysed", None, len(cohort))]
    if cleaned := sum(name in cohort.repairs for name in cohort.subjects):
        rows += [("cleaned", None, cleaned)]
    if scored < len(cohort):
        rows += [("not tested", "used for training only", len(cohort) - scored)]
    rows += [("scored", None, scored), ("undecided", None, undecided)]
    rows += [("answered", None, scored - undecided)]
    return pd.DataFrame(rows, columns=["stage", "reason", "subjects"])
