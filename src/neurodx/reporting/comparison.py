"""The table and the page of `neurodx compare`, from the rows of `compare.csv`."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.classifier.scores.metrics import BINARY_MEAN
from neurodx.execution.output import COMPARISON, SUMMARY, claimed
from neurodx.reporting.estimates import IN_UNITS, Score, in_a_sentence, metric_name
from neurodx.reporting.headline import WARNINGS, Bar
from neurodx.reporting.pages import render
from neurodx.reporting.reading import task_name
from neurodx.reporting.table import WIDEST_CELL, WIDTH, TextTable, points
from neurodx.text.spreadsheet import write_csv
from neurodx.text.wording import marked, shortened

Row = dict[str, Any]  # of `compare.csv`


class Columns(NamedTuple):
    """Those of `compare.csv` that are shown, for one kind of run."""

    main: str  # a share, of which higher is better
    plain: dict[str, str]  # beside it, with their headings

    @classmethod
    def of(cls, rows: pd.DataFrame | Row) -> "Columns":
        if "saving" in rows:
            return cls("saving", {"mae": "Mean absolute error", "mae_guess": "By guessing"})
        if "flagged" in rows:
            return cls("auc", {name: metric_name(name) for name in ("flagged", "false_alarms")})
        plain = {"chance": "Chance", "accuracy": "Accuracy", "majority": "Majority class"}
        return cls("balanced_accuracy", plain)

    @property
    def name(self) -> str:
        return metric_name(self.main)

    def difference(self, row: Row) -> Score:
        return Score.of(row, f"{self.main}_difference")


def text(rows: pd.DataFrame) -> str:
    """The main tasks. The page and the CSV file have every task."""
    rows = _named(rows, WIDEST_CELL)
    sentences = [*_findings(_main(rows)), *_remarks(rows)]
    lines = [textwrap.fill(shortened(each, 1000), WIDTH) for each in sentences]
    return "\n".join(["Scores on test subjects, in %", _table(_main(rows)).text(), "", *lines])


def page(rows: pd.DataFrame) -> str:
    rows = _named(rows, 200)
    main = _main(rows)
    others = rows.drop(main.index)
    return render(
        "comparison.html",
        simulated=rows["simulated"].any(),
        metric=Columns.of(rows).name,
        runs=main.drop_duplicates("run").itertuples(),
        bars={
            task_name(task): [
                Bar(row["name"], *Score.of(row, Columns.of(row).main), row.get("chance", 0))
                for row in each.to_dict("records")
            ]
            for task, each in main.groupby("task", sort=False)
        },
        findings=list(_findings(main)),
        remarks=list(_remarks(rows)),
        main=_table(main, in_words=True),
        others=_table(others, in_words=True) if len(others) else None,
    )


def _named(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """With a `name` for each run's method, and for its `reference`. No two read alike."""
    methods = rows.drop_duplicates(["run", "method"])
    full = {
        (row.run, row.method): marked(f"{row.run}: {row.method}", row.simulated)
        for row in methods.itertuples()
    }
    names = {key: shortened(name, most) for key, name in full.items()}
    if len(set(names.values())) < len(names):
        names = {key: f"{n}. {shortened(full[key], most - 5)}" for n, key in enumerate(full, 1)}
    records = rows.to_dict("records")
    return rows.assign(
        name=[names[row["run"], row["method"]] for row in records],
        reference=[names.get((r.get("reference_run"), r.get("reference_method"))) for r in records],
    )


def _main(rows: pd.DataFrame) -> pd.DataFrame:
    """All classes at once, and the mean of the two-class tasks; or a run's one task."""
    alone = rows.groupby("run")["task"].transform("nunique") == 1
    main = rows[rows["task"].isin([MULTICLASS, BINARY_MEAN]) | alone]
    return main.sort_values("task", key=lambda tasks: tasks != MULTICLASS, kind="stable")


def _table(rows: pd.DataFrame, in_words: bool = False) -> TextTable:
    shown = Columns.of(rows)
    header = [
        "",
        f"{shown.name} (95% interval)",
        "Difference (95% interval)",
        "Clearly better or worse",
    ]
    table = TextTable([*header, *shown.plain.values()])
    for task, each in rows.groupby("task", sort=False):
        table.rows.append([task_name(task)])
        references = set(each["reference"])
        for row in each.to_dict("records"):
            difference = ["reference" if row["name"] in references else "", ""]
            if pd.notna(row["reference"]):
                clear = _direction(row) or "neither"
                difference = [shown.difference(row).points(), clear if in_words else ""]
            score = Score.of(row, shown.main).share()
            plain = (
                Score(row[name]).text(name) if name.startswith(IN_UNITS) else points(row[name])
                for name in shown.plain
            )
            table.rows.append([row["name"], score, *difference, *plain])
    return table.without_empty_columns()


def _direction(row: Row) -> str | None:
    _, low, high = Columns.of(row).difference(row)
    return "better" if low > 0 else "worse" if high < 0 else None


def _findings(rows: pd.DataFrame) -> Iterator[str]:
    """A sentence for each difference, clear or not."""
    for row in rows.dropna(subset="reference").to_dict("records"):
        direction = _direction(row)
        relation = f"{direction} than" if direction else "not clearly different from"
        task = f" ({task_name(row['task'])})" if rows["task"].nunique() > 1 else ""
        size = Columns.of(row).difference(row).points()
        yield f"'{row['name']}' is {relation} '{row['reference']}'{task}: {size}."


def _remarks(rows: pd.DataFrame) -> Iterator[str]:
    if rows["reference"].notna().any():
        yield (
            f"A difference is in points of {in_a_sentence(Columns.of(rows).main)}, on the same "
            "subjects and folds. It is clear when its 95% interval leaves out 0. One that is not "
            "clear does not show that two methods are equally good."
        )
    elif rows["run"].nunique() > 1:
        yield "The scores are not paired, so none is shown to be better than another."
    for run in rows.drop_duplicates("run").itertuples():
        if run.simulated:
            yield f"{run.run} ran on simulated data, and says nothing about real people."
        if run.split in WARNINGS:
            yield f"{run.run}: {WARNINGS[run.split]}"


def publish(rows: pd.DataFrame, folder: Path) -> None:
    with claimed(folder, {"command": "compare"}) as out, out.publishing(SUMMARY) as draft:
        write_csv(rows, draft / COMPARISON)
        (draft / "report.html").write_text(page(rows), encoding="utf-8")
        summary = json.dumps(_summary(rows), indent=2, ensure_ascii=False)
        (draft / SUMMARY).write_text(summary, encoding="utf-8")


def _summary(rows: pd.DataFrame) -> dict[str, Any]:
    """Run, method, task, metric: nested names and plain numbers, as `dvc metrics show` reads."""
    scores = rows.filter(regex="accuracy|^mae|^saving|^spearman|^auc|^flagged|^false_alarms")
    summary: dict[str, Any] = {}
    for row, values in zip(rows.itertuples(), scores.to_dict("records"), strict=True):
        tasks = summary.setdefault(row.run, {"simulated": row.simulated}).setdefault(row.method, {})
        tasks[row.task] = {name: value for name, value in values.items() if pd.notna(value)}
    return summary
