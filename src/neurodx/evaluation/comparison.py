"""Runs side by side, and their differences on the same subjects."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.errors import UserError
from neurodx.evaluation import same_people
from neurodx.evaluation.answers import answers_of, sample_of
from neurodx.evaluation.metrics import BINARY_MEAN, with_binary_mean
from neurodx.evaluation.results import Results
from neurodx.evaluation.splits import TEST
from neurodx.stats.intervals import Estimate, Sample

METRICS = ("balanced_accuracy", "accuracy")
UNPAIRED = "give paired=false to list them without differences"
Folds = frozenset[frozenset[str]]  # the test subjects of each fold of one repeat


def compare(runs: Mapping[str, Results], paired: bool = True) -> pd.DataFrame:
    """A row for each run, task and method, with its scores on test subjects.

    Paired, a row also has its difference from the primary method of the first run with its task.
    """
    tables = _paired(runs) if paired else {name: run.subjects for name, run in runs.items()}
    samples = {name: sample_of(table) for name, table in tables.items()}
    if paired:  # Groups that one run knows of hold for the same people in all.
        samples = dict.fromkeys(runs, min(samples.values(), key=lambda each: each.groups is None))
    rows, references = [], {}
    for name, run in runs.items():
        for key, row, scores in _scored(run, tables[name], samples[name]):
            row = {"run": name} | row
            if key not in references:
                references[key] = row, scores
            elif paired:
                first, against = references[key]
                row |= {"reference_run": first["run"], "reference_method": first["method"]}
                for metric in METRICS:
                    found = samples[name].of_difference(scores[metric], against[metric])
                    row |= found.named(f"{metric}_difference")
            rows.append(row)
    return pd.DataFrame(rows)


def _scored(
    run: Results, subjects: pd.DataFrame, sample: Sample
) -> Iterator[tuple[Hashable, dict[str, Any], dict[str, Estimate]]]:
    """For each task and method, the primary first: what it is paired by, its row and scores."""
    summary, answers = run.summary, answers_of(subjects, sample)
    scores = with_binary_mean(
        {
            key: {"balanced_accuracy": each.balanced_accuracy(), "accuracy": each.accuracy()}
            for key, each in answers.items()
        }
    )
    # A pair is one task in either order, and a mean is comparable only over the same tasks.
    pairs = {
        task: frozenset(each.classes) for (task, _), each in answers.items() if task != MULTICLASS
    }
    keys: dict[str, Hashable] = {
        MULTICLASS: MULTICLASS,
        BINARY_MEAN: frozenset(pairs.values()),
        **pairs,
    }
    for task, method in sorted(scores, key=lambda key: key[1] != summary["primary_method"]):
        own, alone = scores[task, method], answers.get((task, method))
        row = {
            "method": method,
            "task": task,
            "data": summary["data"]["name"],
            "simulated": summary["simulated"],
            "split": summary["split"]["name"],
            "subjects": (own["accuracy"].weights > 0).sum(),
            "repeats": len(own["accuracy"].repeats),
            "chance": alone.chance if alone else 0.5,
            "majority": summary["scores"][task][method]["majority"],
        }
        for metric in METRICS:
            row |= sample.of_share(own[metric]).named(metric)
        yield keys[task], row, own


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
