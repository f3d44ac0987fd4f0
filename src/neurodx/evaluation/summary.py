"""From the rows of all folds to a run's tables and summary."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.data.cohort import Cohort
from neurodx.evaluation.answers import answers_of, sample_of
from neurodx.evaluation.evidence import Evidence
from neurodx.evaluation.metrics import BINARY_MEAN
from neurodx.evaluation.permutation import permutation_test
from neurodx.evaluation.plan import Plan
from neurodx.evaluation.results import FORMAT
from neurodx.evaluation.rows import table_of
from neurodx.evaluation.same_people import ranks
from neurodx.evaluation.splits import FINAL, TEST, Fold
from neurodx.stats.intervals import Interval

EXAMPLES = 4  # of each class

Tables = dict[str, pd.DataFrame]


def summarised(
    plan: Plan, found: Tables, facts: Mapping[str, Any]
) -> tuple[dict[str, Any], Tables]:
    """Of a cross-validation. `facts` are those that only the caller knows."""
    about = {
        "experiment": plan.primary,
        **facts,
        "primary_method": plan.primary,
        "methods": [name for family in plan.families for name in family],
        "data": {"judged_segment": plan.seen(plan.view(plan.families[0], plan.saved)).segment},
        "split": {"name": type(plan.split).__name__, **vars(plan.split)},
        "seed": plan.seed,
        "repeats": plan.repeats,
        "coverage": plan.classifier.coverage,
    }
    return assembled(plan.cohort, plan.folds, found, about)


def assembled(
    cohort: Cohort, folds: Sequence[Fold], found: Tables, about: Mapping[str, Any]
) -> tuple[dict[str, Any], Tables]:
    """The summary and the tables. A frozen model has one fold, in which everyone is tested.

    `about` is the start of the summary. Its `primary_method`, `positive`, `prevalence` and the
    `assumed_shares` in `methods_described` say how the answers are to be read.
    """
    tables = {name: table for name, table in found.items() if name != "shuffled"}
    tables["subjects"] = subjects = _tidy(tables["subjects"], cohort)
    tables["counts"] = counts = _pooled(tables["counts"], ["count"])
    shown = counts[(counts["part"] == TEST) & counts["level"].isin(["segment", "subject"])]
    tables["confusion"] = shown[
        ["task", "method", "level", "repeat", "label", "prediction", "count"]
    ]
    if "passes" in tables:
        passes = _pooled(tables["passes"], ["correct", "segments"])
        tables["passes"] = passes.assign(accuracy=passes["correct"] / passes["segments"])
    evidence = Evidence(cohort, folds, answers_of(subjects, sample_of(subjects)), about)
    tables |= evidence.tables(counts)
    tables |= {
        "split": _split(cohort, folds),
        "examples": _examples(cohort),
        "ranks": ranks(cohort),
    }

    summary = {"format": FORMAT, "neurodx": version("neurodx"), **about}
    summary["simulated"] = cohort.simulated
    summary["data"] = _data(cohort) | about["data"]
    summary["split"] = about["split"] | {"fingerprint": _fingerprint(cohort, folds)}
    scores, said = _scores(tables["scores"]), evidence.sentences()
    task = next(name for name in (MULTICLASS, BINARY_MEAN, *scores) if name in scores)
    summary |= {"headline_task": task, "headline": scores[task][about["primary_method"]]}
    summary |= {"verdict": said["verdicts"][task]["sentence"], **said}
    summary |= {"scores": scores, "tables": sorted(tables)}
    if "shuffled" in found:
        real = subjects[subjects["method"] == about["primary_method"]]
        summary["permutation_test"] = permutation_test(real, found["shuffled"])
    return summary, tables


def _tidy(subjects: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    """The fixed columns, then probabilities; within a task, method and repeat, cohort order."""
    first = ["task", "method", "repeat", "subject", "label", "prediction"]
    first += list(subjects.filter(regex="^p_"))
    place = pd.Index(cohort.subjects).get_indexer(subjects["subject"])
    keys = [pd.factorize(subjects[name])[0] for name in ("repeat", "method", "task")]
    columns = first + [name for name in subjects if name not in first]
    return subjects.iloc[np.lexsort([place, *keys])][columns].reset_index(drop=True)


def _pooled(table: pd.DataFrame, sums: list[str]) -> pd.DataFrame:
    keys = [name for name in table if name not in (*sums, "fold")]
    return table.groupby(keys, sort=False, as_index=False)[sums].sum()


def _split(cohort: Cohort, folds: Sequence[Fold]) -> pd.DataFrame:
    who = {"subject": cohort.subjects, "label": cohort.labels, "segments": cohort.whole_counts}
    return table_of(
        [{"repeat": each.repeat, "fold": each.number, "part": each.parts} | who for each in folds]
    )[["repeat", "fold", "part", *who]]


def _examples(cohort: Cohort) -> pd.DataFrame:
    """From the first subjects of each class a waveform, or the start of the first channel."""
    parts, recordings = [], cohort.by_subject()
    for name in cohort.classes:
        for number in np.flatnonzero(cohort.labels == name)[:EXAMPLES]:
            rows = recordings[number]
            values = rows[len(rows) // 2] if cohort.waveform else rows[:128, 0]
            who = {"label": name, "subject": cohort.subjects[number]}
            parts.append(who | {"step": np.arange(len(values)), "value": values})
    return table_of(parts)


def _scores(table: pd.DataFrame) -> dict[str, dict[str, dict[str, float]]]:
    """By task and method. JSON has no place for an infinite likelihood ratio."""
    scores: dict[str, dict[str, dict[str, float]]] = {}
    for row in table[(table["part"] == TEST) & (table["level"] == "subject")].itertuples():
        values = Interval(row.mean, row.low, row.high).named(row.metric)
        found = scores.setdefault(row.task, {}).setdefault(row.method, {})
        found |= {name: value for name, value in values.items() if np.isfinite(value)}
    return scores


def _fingerprint(cohort: Cohort, folds: Sequence[Fold]) -> str:
    tests = [
        (fold.repeat, list(cohort.subjects[fold.parts == TEST]))
        for fold in folds
        if fold.repeat != FINAL
    ]
    return hashlib.sha256(json.dumps(tests).encode()).hexdigest()[:16]


def _data(cohort: Cohort) -> dict[str, Any]:
    return {
        "name": cohort.name,
        "fingerprint": cohort.fingerprint,
        "classes": list(cohort.classes),
        "subjects": len(cohort),
        "segments": int(cohort.whole_counts.sum()),
        "segment": cohort.segment,
        "waveform": cohort.waveform,
        "features": list(cohort.features),
        "units": list(cohort.units),
        "notes": list(cohort.notes),
    }
