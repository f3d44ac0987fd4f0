"""Whether the score holds once age, sex and site are taken into account."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from neurodx.reporting.blocks import Block, Details, Note
from neurodx.reporting.estimates import Score, metric_name
from neurodx.reporting.reading import Reading, task_name
from neurodx.reporting.table import TextTable

ADJUSTED = ["Adjusted balanced accuracy", "People that this leaves", "Covariates alone"]
ADJUSTED += ["The method adds, in points"]
MOST_OPEN_ROWS = 16


def question(run: Reading) -> str:
    covariates = {str(row["covariate"]).lower() for row in run.records("subgroups")}
    return "Is it just age?" if "age" in covariates else "Is it just the covariates?"


def covariates(run: Reading) -> Iterator[Block]:
    first, *others = run.tasks
    if rows := run.records("adjusted", task=first):
        yield run.summary["adjustments"][first]
        cells = [[row["covariate"], *_adjusted(row)] for row in rows]
        yield TextTable(["Adjusted for", *ADJUSTED], cells, title=task_name(first) * bool(others))
        yield Note(
            "To adjust, the test subjects are weighted so that the classes agree in the covariate. "
            "“Adds” is the score of covariates and method together, less that of the covariates."
        )
    table = TextTable(["Adjusted for", *ADJUSTED])
    for task in others:
        if rows := run.records("adjusted", task=task):
            table.rows += [
                [task_name(task)],
                *([row["covariate"], *_adjusted(row)] for row in rows),
            ]
    if table.rows:
        yield Details([table], "The same for each two-class task")
    if len(levels := run.rows("subgroups", task=first)):
        table = _by_part(levels, "level", headings="covariate")
        yield Details([table], "Scores in each subgroup", open=len(table.rows) <= MOST_OPEN_ROWS)


def groups(run: Reading) -> Iterator[Block]:
    if len(rows := run.rows("groups")):
        unseen = " Each was tested by models that had seen none of it." * (not run.external)
        yield f"The scores of {run.primary} in each group of subjects.{unseen}"
        yield _by_part(rows, "group", headings="task" if rows["task"].nunique() > 1 else None)


def _adjusted(row: dict[str, Any]) -> list[str]:
    adjusted = Score.of(row).share() if row["overlap"] else "too little overlap"
    left = f"{row['effective_subjects']:,.0f} of {row['subjects']:,}"
    return [adjusted, left, Score.of(row, "alone").share(), Score.of(row, "added").points()]


def _by_part(rows: pd.DataFrame, part: str, headings: str | None) -> TextTable:
    """A row for each part of the cohort, from a table that has one for each part and metric."""
    clinical = rows["metric"].isin(["sensitivity", "specificity"]).any()
    metrics = ["balanced_accuracy", *(["sensitivity", "specificity"] if clinical else ["accuracy"])]
    metrics.append("auc")
    found: dict[object, dict[tuple[object, int], dict[str, str]]] = {}
    for row in rows.to_dict("records"):
        parts = found.setdefault(row.get(headings), {})
        cells = parts.setdefault((row[part], row["subjects"]), {})
        cells[row["metric"]] = Score.of(row).text(row["metric"], 0)
    table = TextTable(["", "Subjects", *map(metric_name, metrics)])
    for heading, parts in found.items():
        table.rows += [[str(heading)]] if headings else []
        for (name, size), cells in parts.items():
            table.rows.append([str(name), f"{size:,}", *(cells.get(m, "") for m in metrics)])
    return table.without_empty_columns()
