"""A run's results: its tables and summary, how they are put together, written and read back."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.diagnosis.scheme import MULTICLASS
from neurodx.errors import UserError
from neurodx.evaluation import metrics, statistics
from neurodx.evaluation.shortcuts import shortcuts
from neurodx.evaluation.splits import FINAL, TEST
from neurodx.evaluation.study import Study
from neurodx.spreadsheet import read_csv, write_csv

FORMAT = 1
SUMMARY = "metrics.json"  # written last: a folder that has it is finished
EXAMPLES = 4  # of each class


@dataclass(frozen=True)
class Results:
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]  # each is the file NAME.csv

    @classmethod
    def of(cls, study: Study, found: dict[str, pd.DataFrame], facts: dict[str, Any]) -> Self:
        """From the tables of all folds, and facts that only the caller knows."""
        tables = {name: table for name, table in found.items() if name != "shuffled"}
        tables["subjects"] = subjects = _tidy(tables["subjects"], study.cohort)
        tables["counts"] = counts = _pooled(tables["counts"], ["count"])
        shown = counts[(counts["part"] == TEST) & counts["level"].isin(["segment", "subject"])]
        tables["confusion"] = shown[
            ["task", "method", "level", "repeat", "label", "prediction", "count"]
        ]
        if "passes" in tables:
            passes = _pooled(tables["passes"], ["correct", "segments"])
            tables["passes"] = passes.assign(accuracy=passes["correct"] / passes["segments"])
        tables["repeats"] = metrics.by_repeat(counts, subjects)
        bounds = (
            statistics.intervals(subjects).drop(columns="value").assign(part=TEST, level="subject")
        )
        tables["scores"] = metrics.over_repeats(tables["repeats"]).merge(bounds, how="left")
        tables["shortcuts"] = shortcuts(study.cohort, study.folds)
        tables["split"] = _split(study)
        tables["examples"] = _examples(study.cohort)
        summary = {"format": FORMAT, **facts, **_summary(study, tables)}
        if "shuffled" in found:
            real = subjects[subjects["method"] == study.primary]
            summary["permutation_test"] = statistics.permutation_test(real, found["shuffled"])
        return cls(summary, tables)

    def write(self, folder: Path) -> None:
        for name, table in self.tables.items():
            write_csv(table, folder / f"{name}.csv")
        text = json.dumps(self.summary, indent=2, ensure_ascii=False, allow_nan=False)
        (folder / SUMMARY).write_text(text, encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / SUMMARY).is_file():
            raise UserError(f"{folder}: no {SUMMARY} here. Give the output_dir of a finished run.")
        try:
            summary = json.loads((folder / SUMMARY).read_bytes())
            if summary["format"] <= FORMAT:
                tables = {name: read_csv(folder / f"{name}.csv") for name in summary["tables"]}
                return cls(summary, tables)
        except (ValueError, KeyError, TypeError, FileNotFoundError) as error:
            raise UserError(f"{folder}: the results are damaged ({error}). Train again.") from error
        raise UserError(f"{folder}: a newer neurodx wrote these results. Upgrade neurodx.")

    def held_out(self) -> dict[str, Any]:
        """What the saved model's card says of its method. It names no subject."""
        rows = self.tables["confusion"].query("level == 'subject'")
        rows = rows[
            (rows["task"] == MULTICLASS) & (rows["method"] == self.summary["primary_method"])
        ]
        cells = rows.groupby(["label", "prediction"], sort=False, as_index=False)["count"].sum()
        return {
            "split": self.summary["split"],
            "repeats": self.summary["repeats"],
            "scores": self.summary["headline"],
            "confusion": cells.to_dict("records"),
        }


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


def _split(study: Study) -> pd.DataFrame:
    cohort = study.cohort
    who = pd.DataFrame(
        {"subject": cohort.subjects, "label": cohort.labels, "segments": cohort.counts}
    )
    folds = [who.assign(part=f.parts, repeat=f.repeat, fold=f.number) for f in study.folds]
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


def _summary(study: Study, tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    cohort, primary = study.cohort, study.primary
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
        for fold in study.folds
        if fold.repeat != FINAL
    ]
    return {
        "primary_method": primary,
        "methods": [method.name for family in study.families for method in family.methods],
        "simulated": cohort.simulated,
        "data": {
            "name": cohort.name,
            "fingerprint": cohort.fingerprint,
            "classes": list(cohort.classes),
            "subjects": len(cohort),
            "segments": int(cohort.counts.sum()),
            "segment": cohort.segment,
            "judged_segment": study.seen[0].segment,
            "waveform": cohort.waveform,
            "features": list(cohort.features),
            "units": list(cohort.units),
            "notes": list(cohort.notes),
        },
        "split": {
            "name": type(study.split).__name__,
            **vars(study.split),
            "fingerprint": hashlib.sha256(json.dumps(tests).encode()).hexdigest()[:16],
        },
        "seed": study.seed,
        "repeats": study.repeats,
        "coverage": study.coverage,
        "headline_task": task,
        "headline": scores[task][primary],
        "scores": scores,
        "tables": sorted(tables),
    }
