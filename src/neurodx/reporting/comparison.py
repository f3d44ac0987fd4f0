"""The table and the page of `neurodx compare`, from the rows of `compare.csv`."""

import textwrap
from typing import Any

import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.evaluation.metrics import BINARY_MEAN
from neurodx.reporting.headline import WARNINGS, Bar
from neurodx.reporting.pages import render
from neurodx.reporting.reading import shortened, task_name
from neurodx.reporting.table import WIDTH, TextTable, points, span

DIFFERENCE = "balanced_accuracy_difference"


def text(rows: pd.DataFrame) -> str:
    """The main tasks. The page and the CSV file have every task."""
    lines = [textwrap.fill(each, WIDTH) for each in _remarks(rows)]
    return "\n".join(["Scores on test subjects, in %", _table(_main(rows)).text(), "", *lines])


def page(rows: pd.DataFrame) -> str:
    main = _main(rows)
    others = rows.drop(main.index)
    return render(
        "comparison.html",
        simulated=rows["simulated"].any(),
        runs=main.drop_duplicates("run").itertuples(),
        bars={
            task_name(task): [
                Bar(_name(r), r.balanced_accuracy, *_bounds(r, "balanced_accuracy"), r.chance)
                for r in each.itertuples()
            ]
            for task, each in main.groupby("task", sort=False)
        },
        remarks=_remarks(rows),
        main=_table(main),
        others=_table(others) if len(others) else None,
    )


def _main(rows: pd.DataFrame) -> pd.DataFrame:
    """All classes at once, and the mean of the two-class tasks; or a run's one task."""
    alone = rows.groupby("run")["task"].transform("nunique") == 1
    main = rows[rows["task"].isin([MULTICLASS, BINARY_MEAN]) | alone]
    return main.sort_values("task", key=lambda tasks: tasks != MULTICLASS, kind="stable")


def _table(rows: pd.DataFrame) -> TextTable:
    header = ["", "Balanced accuracy", "95% interval", "Difference", "95% interval"]
    table = TextTable([*header, "Chance", "Accuracy", "Majority class"])
    for task, each in rows.groupby("task", sort=False):
        table.rows.append([task_name(task)])
        paired = DIFFERENCE in each and each[DIFFERENCE].notna().any()
        for row in each.itertuples():
            difference = _difference(row) if paired else ["", ""]
            scores = [points(row.balanced_accuracy), span(*_bounds(row, "balanced_accuracy"))]
            plain = map(points, (row.chance, row.accuracy, row.majority))
            table.rows.append([_name(row), *scores, *difference, *plain])
    return table.without_empty_columns()


def _difference(row: Any) -> list[str]:
    if pd.isna(value := getattr(row, DIFFERENCE)):
        return ["reference", ""]
    low, high = _bounds(row, DIFFERENCE)
    return [f"{100 * value:+.1f}", f"{100 * low:+.1f} to {100 * high:+.1f}"]


def _remarks(rows: pd.DataFrame) -> list[str]:
    remarks = []
    if DIFFERENCE in rows:
        for row in _main(rows).dropna(subset=DIFFERENCE).itertuples():
            low, high = _bounds(row, DIFFERENCE)
            if low > 0 or high < 0:
                remarks.append(
                    f"{_name(row)} is {'better' if low > 0 else 'worse'} than "
                    f"{row.reference_run}: {row.reference_method} ({task_name(row.task)})."
                )
        remarks.append(
            f"{'No difference is clear. ' * (not remarks)}A difference is clear when its interval "
            "leaves out 0. It is in balanced accuracy, on the same subjects, and in the repeats "
            "whose folds all runs share."
        )
    elif len(rows["run"].unique()) > 1:
        remarks.append("The scores are not paired: their data, splits or tasks may differ.")
    for run in rows.drop_duplicates("run").itertuples():
        if run.simulated:
            remarks.append(f"{run.run} ran on simulated data, and says nothing about real people.")
        if run.split in WARNINGS:
            remarks.append(f"{run.run}: {WARNINGS[run.split]}")
    return [shortened(each, 1000) for each in remarks]


def _name(row: Any) -> str:
    return f"{row.run}: {row.method}{' (simulated)' * row.simulated}"


def _bounds(row: Any, score: str) -> tuple[float, float]:
    return getattr(row, f"{score}_low"), getattr(row, f"{score}_high")
