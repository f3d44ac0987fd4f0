"""From the rows of all folds to a run's tables and summary."""

import hashlib
import json
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.data.cohort import Cohort
from neurodx.evaluation import metrics, statistics
from neurodx.evaluation.plan import Plan
from neurodx.evaluation.results import FORMAT
from neurodx.evaluation.shortcuts import shortcuts
from neurodx.evaluation.splits import FINAL, TEST

EXAMPLES = 4  # of each class


def summarised(
    plan: Plan, found: dict[str, pd.DataFrame], facts: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """`facts` are those that only the caller knows."""
    tables = {name: table for name, table in found.items() if name != "shuffled"}
    tables["subjects"] = subjects = _tidy(tables["subjects"], plan.cohort)
    tables["counts"] = counts = _pooled(tables["counts"], ["count"])
    shown = counts[(counts["part"] == TEST) & counts["level"].isin(["segment", "subject"])]
    tables["confusion"] = shown[
        ["task", "method", "level", "repeat", "label", "prediction", "count"]
    ]
    if "passes" in tables:
        passes = _pooled(tables["passes"], ["correct", "segments"])
        tables["passes"] = passes.assign(accuracy=passes["correct"] / passes["segments"])
    tables["repeats"] = metrics.by_repeat(counts, subjects)
    bounds = statistics.intervals(subjects).drop(columns="value").assign(part=TEST, level="subject")
    tables["scores"] = metrics.over_repeats(tables["repeats"]).merge(bounds, how="left")
    tables["shortcuts"] = shortcuts(plan.cohort, plan.folds)
    tables["split"] = _split(plan)
    tables["examples"] = _examples(plan.cohort)
    about = {"experiment": plan.primary, "neurodx": version("neurodx")}
    summary = {"format": FORMAT, **about, **facts, **_summary(plan, tables)}
    if "shuffled" in found:
        real = subjects[subjects["method"] == plan.primary]
        summary["permutation_test"] = statistics.permutation_test(real, found["shuffled"])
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


def _split(plan: Plan) -> pd.DataFrame:
    cohort = plan.cohort
    who = pd.DataFrame(
        {"subject": cohort.subjects, "label": cohort.labels, "segments": cohort.counts}
    )
    folds = [who.assign(part=f.parts, repeat=f.repeat, fold=f.number) for f in plan.folds]
    return pd.concat(folds, ignore_index=True)[["repeat", "fold", "part", *who]]


def _examples(cohort: Cohort) -> pd.DataFrame:
    """From the first subjects of each class a waveform, or the start of the first channel."""
    parts, recordings = [], cohort.by_subject()
    for name in cohort.classes:
        for number in np.flatnonzero(cohort.labels == name)[:EXAMPLES]:
            rows = recordings[number]
            values = rows[len(rows) // 2] if cohort.waveform else rows[:128, 0]
            who = {"label": name, "subject": cohort.subjects[number]}
            parts.append(pd.DataFrame(who | {"step": range(len(values)), "value": values}))
    return pd.concat(parts, ignore_index=True)


def _summary(plan: Plan, tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    cohort, primary = plan.cohort, plan.primary
    tested = tables["scores"].query("part == 'test' and level == 'subject'")
    scores: dict[str, dict[str, dict[str, float]]] = {}
    for row in tested.itertuples():
        found = scores.setdefault(row.task, {}).setdefault(row.method, {})
        found[row.metric] = row.mean
        if pd.notna(row.low):
            found |= {f"{row.metric}_low": row.low, f"{row.metric}_high": row.high}
    task = next(name for name in (MULTICLASS, metrics.BINARY_MEAN, *scores) if name in scores)
    tests = [
        (fold.repeat, list(cohort.subjects[fold.parts == TEST]))
        for fold in plan.folds
        if fold.repeat != FINAL
    ]
    return {
        "primary_method": primary,
        "methods": [name for family in plan.families for name in family],
        "simulated": cohort.simulated,
        "data": {
            "name": cohort.name,
            "fingerprint": cohort.fingerprint,
            "classes": list(cohort.classes),
            "subjects": len(cohort),
            "segments": int(cohort.counts.sum()),
            "segment": cohort.segment,
            "judged_segment": plan.seen(plan.view(plan.families[0], plan.saved)).segment,
            "waveform": cohort.waveform,
            "features": list(cohort.features),
            "units": list(cohort.units),
            "notes": list(cohort.notes),
        },
        "split": {
            "name": type(plan.split).__name__,
            **vars(plan.split),
            "fingerprint": hashlib.sha256(json.dumps(tests).encode()).hexdigest()[:16],
        },
        "seed": plan.seed,
        "repeats": plan.repeats,
        "coverage": plan.classifier.coverage,
        "headline_task": task,
        "headline": scores[task][primary],
        "scores": scores,
        "tables": sorted(tables),
    }
