"""What MLflow is told of a finished output folder: the summary to the run, a repeat to a child."""

import re
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd

from neurodx.evaluation.results import SUMMARY, Results
from neurodx.spreadsheet import write_csv
from neurodx.tracking.entry import Entry, legal
from neurodx.tracking.tracker import Run

# Those of the primary method, under the same names in every experiment.
SHARED = ["accuracy", "balanced_accuracy", "majority", "precision", "recall", "f1"]
SHARED += ["auc", "brier", "ece", "coverage", "set_size"]
OF_A_REPEAT = re.compile(r"(?:figures|passes)/repeat(\d+)[/-]")


def log_folder(run: Run, folder: Path, tags: dict[str, Any], time: float) -> None:
    results = Results.read(folder)
    summary, tables = results.summary, results.tables
    files = _files(folder.resolve(), summary["tables"])
    metrics = _shared(
        tables["scores"].rename(columns={"mean": "value"}), summary, "sd", "low", "high"
    )
    shown = files.get(None, {}) | dict(_matrices(tables["confusion"]))
    shown |= dict(_rules(_of(0, tables).get("rules")))
    model = folder.resolve() / "model"
    run.log(Entry(metrics=metrics, files=shown, model=model, time=time))
    for repeat in range(summary["repeats"]):
        own = _of(repeat, tables)
        metrics = _shared(own["repeats"], summary) | dict(_details(own))
        shown = files.get(repeat, {}) | dict(_matrices(own["confusion"]))
        shown |= dict(_rules(own.get("rules")))
        params = {"repeat": repeat, "seed": summary["seed"] + repeat}
        run.child(f"repeat {repeat}", Entry(params, tags, metrics, shown, time=time))


def _of(repeat: int, tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    names = {"repeats", "confusion", "rules", "history", "passes"} & set(tables)
    return {name: tables[name][tables[name]["repeat"] == repeat] for name in names}


def _files(folder: Path, tables: list[str]) -> dict[int | None, dict[str, Path | str]]:
    """The run's own files, by the repeat that they belong to, if any."""
    files: dict[int | None, dict[str, Path | str]] = {}
    names = [SUMMARY, "config.yaml", "report.html", "figures/**/*.png", "passes/*.safetensors"]
    for name in [*names, *(f"{table}.csv" for table in tables)]:
        for file in sorted(folder.glob(name)):
            place = file.relative_to(folder).as_posix()
            repeat = OF_A_REPEAT.match(place)
            files.setdefault(int(repeat[1]) if repeat else None, {})[place] = file
    return files


def _shared(scores: pd.DataFrame, summary: dict[str, Any], *spread: str) -> dict[str, Any]:
    chosen = scores[
        (scores["task"] == summary["headline_task"])
        & (scores["method"] == summary["primary_method"])
        & (scores["part"] == "test")
    ]
    metrics = {}
    for row in chosen.to_dict("records"):
        name = row["metric"]
        if row["level"] == "subject" and name in SHARED:
            metrics[name] = row["value"]
        if row["level"] == "subject" and name in SHARED[:2]:
            metrics |= {f"{name}_{each}": row[each] for each in spread}
        if row["level"] == "segment" and name in SHARED[:2]:
            metrics[f"segment_{name}"] = row["value"]
    return {name: value for name, value in metrics.items() if pd.notna(value)}


def _details(tables: dict[str, pd.DataFrame]) -> Iterator[tuple[str, float | list[float]]]:
    scores = tables["repeats"]
    for row in scores[scores["metric"].isin(SHARED[:2])].itertuples():
        yield f"{row.task}/{row.method}/{row.part}/{row.level}_{row.metric}", row.value
    if "passes" in tables:
        for (task, method, part), rows in tables["passes"].groupby(["task", "method", "part"]):
            yield f"{task}/{method}/{part}/accuracy_by_pass", rows["accuracy"].tolist()
    if "history" in tables:
        history = tables["history"]
        for (task, method, fold), rows in history.groupby(["task", "method", "fold"]):
            suffix = f"_fold{fold}" if history["fold"].any() else ""
            for name, curve in rows.filter(like="/").items():
                yield f"{task}/{method}/{name}{suffix}", curve.dropna().tolist()


def _matrices(confusion: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """For each task, its matrices one below the other, summed over the repeats given."""
    keys = ["task", "method", "level", "label", "prediction"]
    counts = confusion.groupby(keys, sort=False)["count"].sum()
    for task, cells in counts.groupby("task", sort=False):
        wide = cells.droplevel("task").unstack(fill_value=0, sort=False).add_prefix("judged ")
        yield _table("confusion", task, wide.reset_index())


def _rules(rules: pd.DataFrame | None) -> Iterator[tuple[str, str]]:
    for task, rows in () if rules is None else rules.groupby("task", sort=False):
        kept = rows.drop(columns=["task", "repeat", "fold"]).dropna(axis=1, how="all")
        yield _table("rules", task, kept)


def _table(kind: str, task: str, table: pd.DataFrame) -> tuple[str, str]:
    text: Any = StringIO()
    write_csv(table, text)
    return f"{kind}/{legal(task.replace('/', '_'))}.csv", text.getvalue()
