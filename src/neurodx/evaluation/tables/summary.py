"""From the rows of all folds to a run's tables and summary."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from neurodx.data import fingerprints
from neurodx.data.cohort import Cohort
from neurodx.estimators.target import HeldOut, Summary, Tables, Target
from neurodx.evaluation.results import FORMAT
from neurodx.evaluation.tables.covariates import covariates_of, is_amount
from neurodx.evaluation.tables.modalities import worth
from neurodx.evaluation.tables.participants import participants
from neurodx.evaluation.tables.rows import table_of
from neurodx.splitter import FINAL, TEST, Fold
from neurodx.stats.intervals import Interval
from neurodx.text.wording import attributed

EXAMPLES = 4  # of each class


def assembled(
    target: Target,
    cohort: Cohort,
    folds: Sequence[Fold],
    answers: Sequence[HeldOut],
    found: Tables,
    about: Mapping[str, Any],
) -> tuple[Summary, Tables]:
    """The summary and the tables. A frozen model has one fold, in which everyone is tested.

    `found` are the folds' own tables. `about` is the start of the summary, and says how the
    answers are to be read.
    """
    trials = [each for each in answers if each.answered is not None]
    answers = [each for each in answers if each.answered is None]
    if trials:
        found = found | {"modalities": worth(target, cohort, trials)}
    scored, evidence = target.evidence(cohort, folds, answers, found, about)
    tables = found | evidence
    tables |= {
        "subjects": _in_order(target.table(answers), cohort),
        "participants": participants(cohort),
        "split": _split(cohort, folds),
        "examples": _examples(cohort),
        "ranks": _ranks(cohort),
    }
    summary = {"format": FORMAT, "neurodx": version("neurodx"), "target": target.name, **about}
    summary["simulated"] = cohort.simulated
    summary["data"] = _data(cohort) | about["data"]
    summary["split"] = about["split"] | {"fingerprint": _fingerprint(cohort, folds)}
    return summary | scored | {"tables": sorted(tables)}, tables


def _in_order(subjects: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    """Within a task, method and repeat, that of the cohort."""
    place = pd.Index(cohort.subjects).get_indexer(subjects["subject"])
    keys = [pd.factorize(subjects[name])[0] for name in ("repeat", "method", "task")]
    return subjects.iloc[np.lexsort([place, *keys])].reset_index(drop=True)


def _split(cohort: Cohort, folds: Sequence[Fold]) -> pd.DataFrame:
    who = {"subject": cohort.subjects, "label": cohort.labels, "segments": cohort.whole_counts}
    return table_of(
        [{"repeat": each.repeat, "fold": each.number, "part": each.parts} | who for each in folds]
    )[["repeat", "fold", "part", *who]]


def _ranks(cohort: Cohort) -> pd.DataFrame:
    """`ranks.csv`, by which the people of a run are known again."""
    amounts = {name: each for name, each in covariates_of(cohort).items() if is_amount(each)}
    return fingerprints.ranks_of(cohort, amounts)


def _examples(cohort: Cohort) -> pd.DataFrame:
    """From the first subjects of each class a waveform, or the start of the first channel."""
    parts, recordings = [], cohort.by_subject()
    for name in dict.fromkeys([*cohort.classes, *cohort.labels]):
        for number in np.flatnonzero(cohort.labels == name)[:EXAMPLES]:
            rows = recordings[number]
            values = rows[len(rows) // 2] if cohort.waveform else rows[:128, 0]
            who = {"label": name, "subject": cohort.subjects[number]}
            parts.append(who | {"step": np.arange(len(values)), "value": values})
    return table_of(parts)


def score_tables(task: str, methods: Mapping[str, Mapping[str, tuple[Any, Interval]]]) -> Tables:
    """`repeats.csv` and `scores.csv`, from each method's metrics: their repeats, and interval."""
    repeats, scores = [], []
    for method, found in methods.items():
        for metric, (values, (mean, low, high)) in found.items():
            if np.isnan(mean):
                continue
            keys = {"task": task, "method": method, "part": TEST, "level": "subject"}
            repeats += [
                keys | {"repeat": n, "metric": metric, "value": v} for n, v in enumerate(values)
            ]
            spread = {"sd": pd.Series(values).std(), "min": values.min(), "max": values.max()}
            scores.append(
                keys | {"metric": metric, "mean": mean, **spread, "low": low, "high": high}
            )
    return {"repeats": pd.DataFrame(repeats), "scores": pd.DataFrame(scores)}


def scores_by_task(table: pd.DataFrame) -> dict[str, dict[str, dict[str, float]]]:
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
    sources = cohort.parts or {"": cohort}
    steps = {
        name: own.reader.steps(own) if own.reader else list[str]() for name, own in sources.items()
    }
    return {
        "name": cohort.name,
        "fingerprint": cohort.fingerprint,
        "classes": list(cohort.classes),
        "subjects": len(cohort),
        "segments": int(cohort.whole_counts.sum()),
        "segment": cohort.segment,
        "single_rows": all(
            (each.recordings or each).counts.max() == 1 for each in sources.values()
        ),
        "waveform": cohort.waveform,
        "features": list(cohort.features),
        "units": list(cohort.units),
        "notes": list(cohort.notes),
        "steps": attributed(steps),
    }
