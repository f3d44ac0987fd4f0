"""Runs side by side, and their differences on the same subjects."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.errors import UserError
from neurodx.evaluation.metrics import BINARY_MEAN, chance
from neurodx.evaluation.results import Results
from neurodx.evaluation.splits import TEST
from neurodx.evaluation.statistics import Resampler, difference, interval

METRICS = ("balanced_accuracy", "accuracy")
UNPAIRED = "give paired=false to list them without differences"
Folds = frozenset[frozenset[str]]  # the test subjects of each fold of one repeat


def compare(runs: Mapping[str, Results], paired: bool = True) -> pd.DataFrame:
    """A row for each run, task and method, with its scores on test subjects.

    Paired, a row also has its difference from the primary method of the first run with its task.
    """
    answers = _paired(runs) if paired else {n: run.tables["subjects"] for n, run in runs.items()}
    rows, references = [], {}
    for name, run in runs.items():
        binary = frozenset(run.summary["scores"]) - {MULTICLASS}
        for row, draws in _scored(run, answers[name]):
            row = {"run": name} | row
            # A mean is comparable only with a mean over the same tasks.
            key = binary if row["task"] == BINARY_MEAN else row["task"]
            if key not in references:
                references[key] = row, draws
            elif paired:
                first, against = references[key]
                row |= {"reference_run": first["run"], "reference_method": first["method"]}
                for metric in METRICS:
                    found = difference(draws[metric], against[metric])
                    row |= _columns(f"{metric}_difference", found)
            rows.append(row)
    return pd.DataFrame(rows)


def _scored(run: Results, answers: pd.DataFrame) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each task and method's row and draws, the primary method's first."""
    summary, resampler = run.summary, Resampler(answers)
    subjects = answers.groupby("task")["subject"].nunique()
    for method in sorted(summary["methods"], key=lambda each: each != summary["primary_method"]):
        draws = resampler.draws(answers[answers["method"] == method])
        for task in summary["scores"]:
            own = {metric: draws[task, metric] for metric in METRICS}
            row = {
                "method": method,
                "task": task,
                "data": summary["data"]["name"],
                "simulated": summary["simulated"],
                "split": summary["split"]["name"],
                "subjects": subjects.get(task, len(resampler.subjects)),
                "repeats": answers["repeat"].nunique(),
                "chance": chance(task, len(summary["data"]["classes"])),
                "majority": summary["scores"][task][method]["majority"],
            }
            for metric in METRICS:
                row |= _columns(metric, interval(own[metric]))
            yield row, own


def _columns(name: str, values: tuple[float, float, float]) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def _paired(runs: Mapping[str, Results]) -> dict[str, pd.DataFrame]:
    """Each run's answers in those of its repeats whose folds all the runs share."""
    folds = {name: _folds(run) for name, run in runs.items()}
    first, common = next(iter(runs)), min(map(len, folds.values()))
    shared = folds[first][:common]
    for name, run in runs.items():
        if run.summary["data"]["fingerprint"] != runs[first].summary["data"]["fingerprint"]:
            raise UserError(
                f"{first} and {name} ran on different data, so their scores cannot be paired. "
                f"Train both on the same data, or {UNPAIRED}."
            )
        if folds[name][:common] != shared:
            raise UserError(
                f"{first} and {name} have different splits, so their scores cannot be paired. "
                f"Train both with the same split and seed, or {UNPAIRED}."
            )
    kept = {name: [n for n, each in enumerate(folds[name]) if each in shared] for name in runs}
    tables = {name: run.tables["subjects"] for name, run in runs.items()}
    return {name: rows[rows["repeat"].isin(kept[name])] for name, rows in tables.items()}


def _folds(run: Results) -> list[Folds]:
    split = run.tables["split"]
    tests = split[split["part"] == TEST].groupby(["repeat", "fold"])["subject"].agg(frozenset)
    return [frozenset(each) for _, each in tests.groupby("repeat")]
