"""The checks: what a simple model scores on each task from one plain fact about a subject."""

from typing import Any

from neurodx.reporting.estimates import Score, metric_name
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading, task_name
from neurodx.reporting.table import TextTable
from neurodx.text.wording import shortened

Check = dict[str, Any]  # a row of `shortcuts.csv`
OUTCOMES = {
    "better": "beats all checks",
    "one_column": "one column may do",
    "unclear": "not clearly better",
    "confounded": "may be confounded",
    "chance": "may be chance",
    "untestable": "cannot be tested",
}


def of_task(run: Reading, task: str) -> list[Check]:
    """Those that were not beaten come first, and then the strongest."""
    checks = run.records("shortcuts", task=task, metric="balanced_accuracy")
    return sorted(checks, key=lambda check: (check.get("beaten", False), -check["value"]))


def name(check: Check) -> str:
    column = check.get("column") if check.get("kind") == "column" else None
    return check["shortcut"] + (f" ({shortened(column, 40)})" if isinstance(column, str) else "")


def in_full(run: Reading, task: str) -> TextTable:
    table = TextTable(["Check", "Balanced accuracy", "The method's lead, in points", "Beaten"])
    for check in of_task(run, task):
        scores = Score.of(check).share(), Score.of(check, "difference").points()
        beaten = {True: "yes", False: "not clearly", None: ""}[check.get("beaten")]
        if Score.of(check, "difference").high < 0:
            beaten = "no"
        table.rows.append([name(check), *scores, beaten])
    return table.without_empty_columns()


def by_task(run: Reading, metrics: tuple[str, ...] = (), most: int = 40) -> TextTable:
    """The primary method on each task, beside the check that its verdict rests on most."""
    header = ["Task", "Balanced accuracy", *map(metric_name, metrics), "Verdict", "Chief check"]
    table = TextTable(header, words=len(header))
    for task in run.tasks:
        scores, check = run.estimates(task, run.primary), ""
        outcome, checks = run.verdict(task).get("outcome", ""), of_task(run, task)
        if outcome == "confounded":  # One telling measurement is no confounder.
            checks = [each for each in checks if each["kind"] != "column"]
        if checks:
            check = f"{shortened(checks[0]['shortcut'], most)}, {percent(checks[0]['value'], 0)}"
        cells = [scores.get(metric, Score()).text(metric, 0) for metric in metrics]
        own = scores["balanced_accuracy"].share()
        table.rows.append([task_name(task), own, *cells, OUTCOMES.get(outcome, ""), check])
    return table.without_empty_columns()
