"""The checks: what a simple model scores on each task from one plain fact about a subject."""

from typing import Any

from neurodx.reporting.estimates import Score, metric_name
from neurodx.reporting.reading import Reading, task_name
from neurodx.reporting.table import TextTable
from neurodx.text.wording import listed, shortened

Check = dict[str, Any]  # a row of `shortcuts.csv`
OUTCOMES = {"signal": "yes", "confounded": "yes", "chance": "not clear", "untestable": "untested"}


def of_task(run: Reading, task: str) -> list[Check]:
    """The confounders come first, and then the strongest."""
    checks = run.records("shortcuts", task=task, metric="balanced_accuracy")
    named = run.verdict(task).get("confounders", ())
    return sorted(checks, key=lambda check: (check["shortcut"] not in named, -check["value"]))


def name(check: Check) -> str:
    column = check.get("column") if check.get("kind") == "column" else None
    return check["shortcut"] + (f" ({shortened(column, 40)})" if isinstance(column, str) else "")


def in_full(run: Reading, task: str) -> TextTable:
    table = TextTable(["By itself", "Balanced accuracy", "The method's lead, in points"])
    for check in of_task(run, task):
        scores = Score.of(check).share(), Score.of(check, "difference").points()
        table.rows.append([name(check), *scores])
    return table.without_empty_columns()


def by_task(run: Reading, metrics: tuple[str, ...] = ()) -> TextTable:
    """The primary method on each task, with its verdict."""
    header = ["Task", "Balanced accuracy", *map(metric_name, metrics), "Signal", "May explain it"]
    table = TextTable(header, words=len(header))
    for task in run.tasks:
        scores, verdict = run.estimates(task, run.primary), run.verdict(task)
        cells = [scores.get(metric, Score()).text(metric, 0) for metric in metrics]
        named = listed((shortened(each, 40) for each in verdict.get("confounders", ())), most=4)
        said = OUTCOMES.get(verdict.get("outcome", ""), ""), named
        table.rows.append([task_name(task), scores["balanced_accuracy"].share(), *cells, *said])
    return table.without_empty_columns()
