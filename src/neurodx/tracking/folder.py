"""What MLflow is told of a finished output folder: the summary to the run, a repeat to a child."""

from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neurodx.evaluation.results import Results
from neurodx.evaluation.tables.rows import last_fit
from neurodx.text.spreadsheet import write_csv
from neurodx.tracking import links, names
from neurodx.tracking.contents import data_of, files_in
from neurodx.tracking.settings import in_effect, settings_in
from neurodx.tracking.tracker import Run
from neurodx.tracking.update import Model, RunUpdate

ACCURACIES = ("accuracy", "balanced_accuracy", "mae", "saving", "flagged", "false_alarms")
Tables = dict[str, pd.DataFrame]


def summary_of(results: Results, folder: Path, name: str, key: str, time: float) -> RunUpdate:
    """The primary method's scores, with the settings, data, files and model that they are of."""
    folder = folder.resolve()
    summary, tables = results.summary, results.tables
    settings = settings_in(folder, summary)
    scores = tables["scores"].rename(columns={"mean": "value"})
    sizes = {
        "subjects": summary["data"]["subjects"],
        "test_subjects": _of_headline(tables["subjects"], summary)["subject"].nunique(),
    }
    model = Model(folder / "model", name, key) if (folder / "model").is_dir() else None
    tags = _tags(results) | ({links.DIGEST: links.digest_of(model.folder)} if model else {})
    return RunUpdate(
        params=in_effect(settings) | {"method": summary["primary_method"]},
        tags=tags,
        metrics=_headline(scores, results) | sizes,
        files=files_in(folder, summary["tables"]).get(None, {})
        | dict(_matrices(tables.get("confusion")))
        | dict(_rules(_of_saved_model(tables, summary))),
        data=data_of(summary, settings),
        model=model,
        time=time,
    )


def log_repeats(
    run: Run, results: Results, folder: Path, tags: dict[str, Any], time: float
) -> None:
    summary, files = results.summary, files_in(folder.resolve(), [])
    for repeat in range(summary["repeats"]):
        own = _of(repeat, results.tables)
        metrics = _headline(own["repeats"], results) | dict(_details(own))
        shown = files.get(repeat, {}) | dict(_matrices(own.get("confusion")))
        shown |= dict(_rules(own.get("rules")))
        params = {"repeat": repeat, "seed": summary["seed"] + repeat}
        update = RunUpdate(params, tags, metrics, shown, time=time)
        run.child(f"{run.key}repeat {repeat}", f"repeat {repeat} of {run.name}", update)


def _tags(results: Results) -> dict[str, Any]:
    summary = results.summary
    tags = {key: summary.get(key) for key in ("verdict", "signal", "positive")}
    tags["confounders"] = ", ".join(summary.get("confounders", ())) or None
    tags |= {"baselines": summary["methods"][1:] or None, names.SCORE: results.target.metrics[0]}
    return {key: value for key, value in tags.items() if value is not None}


def _of(repeat: int, tables: Tables) -> Tables:
    kinds = {"repeats", "confusion", "rules", "history", "passes"} & set(tables)
    return {kind: tables[kind][tables[kind]["repeat"] == repeat] for kind in kinds}


def _of_headline(table: pd.DataFrame, summary: dict[str, Any]) -> pd.DataFrame:
    """Where the headline is a mean over tasks and the table has no such rows, all tasks'."""
    rows = table[table["method"] == summary["primary_method"]]
    is_headline = rows["task"] == summary["headline_task"]
    return rows[is_headline] if is_headline.any() else rows


def _of_saved_model(tables: Tables, summary: dict[str, Any]) -> pd.DataFrame | None:
    """Its rules. It was trained on everyone or, under a hold-out, it is the first repeat's."""
    if "rules" not in tables:
        return None
    rules = tables["rules"][tables["rules"]["method"] == summary["primary_method"]]
    return rules[rules["repeat"] == last_fit(rules)].drop(columns=["repeat", "fold"])


def _headline(scores: pd.DataFrame, results: Results) -> dict[str, Any]:
    """The primary method's test scores, under the same names in every experiment.

    The run's score comes first, as MLflow's Compare opens on the first metric.
    """
    summary, metrics = results.summary, {results.target.metrics[0]: np.nan}
    for row in _of_headline(scores[scores["part"] == "test"], summary).to_dict("records"):
        name = row["metric"]
        if row["level"] == "subject":
            spreads = ["low", "high", "sd"] if name in ACCURACIES else ["low", "high"]
            metrics[names.part(name)] = row["value"]
            metrics |= {f"{names.part(name)}_{each}": row.get(each, np.nan) for each in spreads}
        elif row["level"] == "segment" and name in ACCURACIES:
            metrics[f"segment_{name}"] = row["value"]
    return {name: value for name, value in metrics.items() if np.isfinite(value)}


def _details(tables: Tables) -> Iterator[tuple[str, float | list[float]]]:
    scores = tables["repeats"]
    for row in scores[scores["metric"].isin(ACCURACIES)].itertuples():
        yield names.key(row.task, row.method, row.part, f"{row.level}_{row.metric}"), row.value
    if "passes" in tables:
        for where, rows in tables["passes"].groupby(["task", "method", "part"]):
            for name, scores in rows.filter(ACCURACIES).items():
                yield names.key(*where, f"{name}_by_pass"), scores.tolist()
    if "history" in tables:
        history = tables["history"]
        for (task, method, fold), rows in history.groupby(["task", "method", "fold"]):
            suffix = f"_fold{fold}" if history["fold"].any() else ""
            for name, curve in rows.filter(like="/").items():
                yield f"{names.key(task, method)}/{name}{suffix}", curve.dropna().tolist()


def _matrices(confusion: pd.DataFrame | None) -> Iterator[tuple[str, str]]:
    """For each task, its matrices one below the other, summed over the repeats given."""
    if confusion is None:
        return
    keys = ["task", "method", "level", "label", "prediction"]
    counts = confusion.groupby(keys, sort=False)["count"].sum()
    for task, cells in counts.groupby("task", sort=False):
        wide = cells.droplevel("task").unstack(fill_value=0, sort=False).add_prefix("judged ")
        yield _table("confusion", task, wide.reset_index())


def _rules(rules: pd.DataFrame | None) -> Iterator[tuple[str, str]]:
    if rules is None:
        return
    for task, rows in rules.groupby("task", sort=False):
        yield _table("rules", task, rows.drop(columns="task").dropna(axis=1, how="all"))


def _table(kind: str, task: str, table: pd.DataFrame) -> tuple[str, str]:
    text: Any = StringIO()
    write_csv(table, text)
    return f"{names.key(kind, task)}.csv", text.getvalue()
