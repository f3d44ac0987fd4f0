"""Runs side by side, and their differences on the same subjects."""

from collections.abc import Mapping

import pandas as pd

from neurodx.errors import UserError
from neurodx.estimators.target import sample_of
from neurodx.evaluation import same_people
from neurodx.evaluation.results import Results
from neurodx.splitter import TEST

UNPAIRED = "give paired=false to list them without differences"
Folds = frozenset[frozenset[str]]  # the test subjects of each fold of one repeat


def compare(runs: Mapping[str, Results], paired: bool = True) -> pd.DataFrame:
    """A row for each run, task and method, with its scores on test subjects.

    Paired, a row also has its difference from the primary method of the first run with its task.
    """
    if len({run.summary["target"] for run in runs.values()}) > 1:
        raise UserError("These runs answer different questions. Compare those of one kind.")
    tables = _paired(runs) if paired else {name: run.subjects for name, run in runs.items()}
    answers = {name: run.target.parsed(tables[name]) for name, run in runs.items()}
    samples = {name: sample_of(each) for name, each in answers.items()}
    if paired:  # Groups that one run knows of hold for the same people in all.
        samples = dict.fromkeys(runs, min(samples.values(), key=lambda each: each.groups is None))
    rows, references = [], {}
    for name, run in runs.items():
        summary = run.summary
        about = {"data": summary["data"]["name"], "simulated": summary["simulated"]}
        about["split"] = summary["split"]["name"]
        for key, own, scores in run.target.compared(summary, answers[name], samples[name]):
            row = {"run": name, "method": own["method"], "task": own["task"], **about, **own}
            if key not in references:
                references[key] = row, scores
            elif paired:
                first, against = references[key]
                row |= {"reference_run": first["run"], "reference_method": first["method"]}
                row |= run.target.differences(scores, against, samples[name])
            rows.append(row)
    return pd.DataFrame(rows)


def _paired(runs: Mapping[str, Results]) -> dict[str, pd.DataFrame]:
    """Each run's answers in those of its repeats whose folds all the runs share."""
    folds = {name: _folds(run) for name, run in runs.items()}
    first, common = next(iter(runs)), min(map(len, folds.values()))
    shared = folds[first][:common]
    for name, run in runs.items():
        if cause := same_people.difference(runs[first], run):
            raise UserError(
                f"{first} and {name} ran on different data: {cause}. They cannot be paired. "
                f"Run both on the same people, or {UNPAIRED}."
            )
        if folds[name][:common] != shared:
            raise UserError(
                f"{first} and {name} have different splits, so their scores cannot be paired. "
                f"Train both with the same split and seed, or {UNPAIRED}."
            )
    kept = {name: [n for n, each in enumerate(folds[name]) if each in shared] for name in runs}
    return {
        name: run.subjects[run.subjects["repeat"].isin(kept[name])] for name, run in runs.items()
    }


def _folds(run: Results) -> list[Folds]:
    split = run.tables["split"]
    tests = split[split["part"] == TEST].groupby(["repeat", "fold"])["subject"].agg(frozenset)
    return [frozenset(each) for _, each in tests.groupby("repeat")]
