"""Whether the score holds once age, sex and site are taken into account."""

from collections.abc import Iterator
from math import isnan, nan
from typing import Any

import pandas as pd

from neurodx.reporting import cuts, measures
from neurodx.reporting.blocks import Block, Details, Note
from neurodx.reporting.estimates import Score, metric_name
from neurodx.reporting.headline import RATES
from neurodx.reporting.questions import sites
from neurodx.reporting.questions.covariate_tests import NO_OVERLAP, with_p
from neurodx.reporting.reading import Reading, task_name
from neurodx.reporting.table import TextTable
from neurodx.stats.confounding import Finding

ADJUSTED = ["Covariate", "Goes with the class", "Signal remains beside it"]
ADJUSTED += ["Adjusted balanced accuracy", "People that this leaves", "The method adds, in points"]


def question(run: Reading) -> str:
    covariates = {str(row["covariate"]).lower() for row in run.records("subgroups")}
    return "Is it just age?" if "age" in covariates else "Is it just the covariates?"


def covariates(run: Reading) -> Iterator[Block]:
    first, *others = run.tasks
    if rows := run.records("adjusted", task=first):
        cells = [_adjusted(row) for row in rows]
        title = task_name(first) if others else ""
        yield TextTable(ADJUSTED, cells, title=title).without_empty_columns()
        yield Note(
            "A covariate may explain the score only if it goes with the class (p under 0.05), and "
            "the probabilities no longer clearly do among people who are alike in it (one-sided p "
            "under 0.025). The adjusted score weights the test subjects so that the classes agree "
            "in it; it counts only right and wrong answers, and so is less sure than that test. "
            "“Adds” is the score of covariate and method together, less that of the covariate."
        )
        yield from cuts.set_aside(run)
    table = TextTable(ADJUSTED)
    for task in others:
        named = run.verdict(task).get("confounders", ())
        if rows := [row for row in run.records("adjusted", task=task) if row["covariate"] in named]:
            table.rows += [[task_name(task)], *map(_adjusted, rows)]
    if table.rows:
        table.note = "adjusted.csv has every covariate of every task."
        yield Details([table.without_empty_columns()], "What may explain a two-class task")
    if len(levels := run.rows("subgroups", task=first)):
        table = _by_part(levels, "level", headings="covariate")
        yield Details([table], "Scores in each subgroup")


def groups(run: Reading) -> Iterator[Block]:
    rates = [name for name in RATES if name in run.estimates(run.tasks[0], run.primary)]
    yield from sites.plotted(run, rates or ["balanced_accuracy", "accuracy"])
    if len(rows := run.rows("groups")):
        unseen = "" if run.external else " Each was tested by models that had seen none of it."
        yield f"The scores of {run.primary} in each group of subjects.{unseen}"
        yield _by_part(rows, "group", headings="task" if rows["task"].nunique() > 1 else None)
    if elsewhere := run.at_a_new_site:
        here = run.estimates(run.tasks[0], run.primary)
        columns = {"At these sites": here, "Expected at a new site": elsewhere}
        yield measures.side_by_side(["balanced_accuracy", *RATES, "auc"], columns)
        yield Note(
            "The first intervals are for more people of these same sites. The second are for the "
            "mean over other sites, of which so few tell little; a single one may lie outside."
        )


def _adjusted(row: dict[str, Any]) -> list[str]:
    """The results of 0.2.0, and all covariates together, have no tests."""
    tests, finding = ["", ""], Finding(row.get("p_class", nan), row.get("p_remains", nan))
    if not isnan(finding.p_truth):
        tests[0] = with_p("yes" if finding.goes_with_truth else "no", finding.p_truth)
    if finding.goes_with_truth:
        remains = with_p("yes" if finding.remains else "not clearly", finding.p_remains)
        tests[1] = remains if finding.overlaps else NO_OVERLAP
    adjusted = Score.of(row).share() if row["overlap"] else NO_OVERLAP
    left = f"{row['effective_subjects']:,.0f} of {row['subjects']:,}" if row["overlap"] else ""
    return [row["covariate"], *tests, adjusted, left, Score.of(row, "added").points()]


def _by_part(rows: pd.DataFrame, part: str, headings: str | None) -> TextTable:
    """A row for each part of the cohort, from a table that has one for each part and metric."""
    rates = RATES if rows["metric"].isin(RATES).any() else ["accuracy"]
    metrics = ["balanced_accuracy", *rates, "auc"]
    found: dict[object, dict[tuple[object, int], dict[str, str]]] = {}
    for row in rows.to_dict("records"):
        parts = found.setdefault(row.get(headings), {})
        cells = parts.setdefault((row[part], row["subjects"]), {})
        cells[row["metric"]] = Score.of(row).text(row["metric"], 0)
    table = TextTable(["", "Subjects", *map(metric_name, metrics)])
    for heading, parts in found.items():
        if headings:
            table.rows.append([str(heading)])
        for (name, size), cells in parts.items():
            table.rows.append([str(name), f"{size:,}", *(cells.get(m, "") for m in metrics)])
    return table.without_empty_columns()
