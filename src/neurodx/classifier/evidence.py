"""All that is computed from the held-out answers, as tables and as entries of the summary."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from neurodx.classifier.checks import confounders, shortcuts, verdict
from neurodx.classifier.checks.shortcuts import COVARIATE, COVARIATES, Checked
from neurodx.classifier.scheme import MULTICLASS
from neurodx.classifier.scores import curves
from neurodx.classifier.scores.answers import Answers
from neurodx.classifier.scores.clinical import Focus, focus_of
from neurodx.classifier.scores.metrics import BINARY_MEAN, Key
from neurodx.classifier.scores.tables import people_matrix, score_tables
from neurodx.data.cohort import Cohort
from neurodx.estimators.target import Summary, Tables
from neurodx.evaluation.tables.covariates import covariates_of, levels_of, sites_of
from neurodx.evaluation.tables.participants import flow
from neurodx.evaluation.tables.rows import pooled
from neurodx.evaluation.tables.summary import scores_by_task
from neurodx.splitter import TEST, Fold
from neurodx.stats.intervals import Estimate, Interval

Rows = list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Evidence:
    cohort: Cohort
    folds: Sequence[Fold]
    answers: Mapping[Key, Answers]
    about: Mapping[str, Any]  # the start of the summary

    @property
    def primary(self) -> str:
        return self.about["primary_method"]

    @cached_property
    def focus(self) -> dict[Key, Focus]:
        return {key: focus_of(*key, each.classes, self.about) for key, each in self.answers.items()}

    def results(self, found: Tables) -> tuple[Summary, Tables]:
        """From the tables of the folds."""
        counts = pooled(found["counts"], ["count"])
        shown = counts[(counts["part"] == TEST) & counts["level"].isin(["segment", "subject"])]
        columns = ["task", "method", "level", "repeat", "label", "prediction", "count"]
        tables = {"counts": counts, "confusion": shown[columns]} | self._tables(counts)
        if "passes" in found:
            passes = pooled(found["passes"], ["correct", "segments"])
            tables["passes"] = passes.assign(accuracy=passes["correct"] / passes["segments"])
        scores, said = scores_by_task(tables["scores"]), self._sentences()
        task = next(name for name in (MULTICLASS, BINARY_MEAN, *scores) if name in scores)
        summary = {"headline_task": task, "headline": scores[task][self.primary]}
        summary |= {"verdict": said["verdicts"][task]["sentence"], **said, "scores": scores}
        return summary, tables

    def _tables(self, counts: pd.DataFrame) -> Tables:
        """Those that have something to say."""
        further = {
            (task, self.primary): {
                "adjusted_balanced_accuracy": Interval(row["value"], row["low"], row["high"])
            }
            for task, (row, *_) in self._adjusted.items()
            if row["overlap"]
        }
        tables = score_tables(counts, self.answers, self.focus, further) | {
            "matrix": people_matrix(self.answers),
            "shortcuts": _table(self._check_rows),
            "adjusted": _table(self._adjusted),
            "subgroups": _table({task: self._subgroups(task) for task in self._main}),
            "groups": _table({task: self._sites(task) for task in self._main}),
            "flow": self._flow(),
        }
        for curve in curves.roc, curves.calibration, curves.decision_curve:
            tables[curve.__name__] = _table(
                {task: curve(each, self._focus(task)) for task, each in self._tasks.items()}
            )
        return {name: table for name, table in tables.items() if len(table)}

    def _sentences(self) -> dict[str, Any]:
        """The verdicts and the like, for the summary."""
        sample, verdicts = next(iter(self._tasks.values())).sample, {}
        for task, parts in self._parts.items():
            score = Estimate.mean([self._tasks[part].balanced_accuracy() for part in parts])
            checks = [row for row in self._check_rows[task] if row["metric"] == "balanced_accuracy"]
            chance = float(np.mean([self._tasks[part].chance for part in parts]))
            verdicts[task] = verdict.verdict(sample.of_share(score), chance, checks)
        adjustments = {
            task: verdict.adjustment(rows, self._tasks[task].chance)
            for task, rows in self._adjusted.items()
        }
        positives = {task: name for task in self._tasks if (name := self._focus(task).positive)}
        found = {"verdicts": verdicts, "positives": positives}
        found["intervals"] = verdict.about_intervals(sample)
        return found | ({"adjustments": adjustments} if adjustments else {})

    @cached_property
    def _tasks(self) -> dict[str, Answers]:
        return {task: each for (task, name), each in self.answers.items() if name == self.primary}

    @property
    def _main(self) -> list[str]:
        return [MULTICLASS] if MULTICLASS in self._tasks else list(self._tasks)

    @cached_property
    def _parts(self) -> dict[str, list[str]]:
        """The tasks that each task is the mean of."""
        binary = [task for task in self._tasks if task != MULTICLASS]
        mean = {BINARY_MEAN: binary} if len(binary) > 1 else {}
        return {task: [task] for task in self._tasks} | mean

    def _flow(self) -> pd.DataFrame:
        main = [self._tasks[task] for task in self._main]
        return flow(
            self.cohort, np.any([each.inside & (each.choices < 0) for each in main], axis=0)
        )

    def _focus(self, task: str) -> Focus:
        return self.focus[task, self.primary]

    @cached_property
    def _covariates(self) -> pd.DataFrame:
        """Those in which people differ."""
        covariates = covariates_of(self.cohort)
        return covariates.loc[:, covariates.nunique(dropna=False) > 1]

    @cached_property
    def _scored(self) -> np.ndarray:
        """Where each scored subject is in the cohort."""
        sample = next(iter(self._tasks.values())).sample
        return pd.Index(self.cohort.subjects).get_indexer(sample.subjects)

    @cached_property
    def _checked(self) -> list[dict[str, Checked]]:
        tasks = {task: each for task, each in self._tasks.items() if len(each.members) > 1}
        folds = shortcuts.fold_numbers(self.cohort, self.folds)
        if folds is None or not tasks:
            return []
        checks = shortcuts.checks_of(self.cohort, self._covariates)
        return [shortcuts.checked(check, self.cohort, folds, tasks) for check in checks]

    @cached_property
    def _check_rows(self) -> dict[str, Rows]:
        return {
            task: [
                row
                for found in self._checked
                if set(parts) <= set(found)
                for row in shortcuts.rows_of([(self._tasks[part], found[part]) for part in parts])
            ]
            for task, parts in self._parts.items()
        }

    @cached_property
    def _adjusted(self) -> dict[str, Rows]:
        rows: dict[str, Rows] = {}
        for kind in COVARIATES, COVARIATE:
            for task, alone in (pair for found in self._checked for pair in found.items()):
                if alone.check.kind == kind:
                    values = alone.check.values[self._scored]
                    row = confounders.adjusted(self._tasks[task], self._focus(task), alone, values)
                    rows.setdefault(task, []).append(row)
        return rows

    def _subgroups(self, task: str) -> Iterable[dict[str, Any]]:
        for name, column in self._covariates.iloc[self._scored].items():
            for row in confounders.by_level(
                self._tasks[task], self._focus(task), levels_of(column)
            ):
                yield {"covariate": name} | row

    def _sites(self, task: str) -> Iterable[dict[str, Any]]:
        if (sites := sites_of(self.cohort)) is not None:
            scored = sites.to_numpy()[self._scored]
            levels = {site: scored == site for site in sorted(set(scored))}
            # A site's people are never parted, so for them the model is a frozen one.
            answers = replace(self._tasks[task], sample=self._tasks[task].sample.independent())
            for row in confounders.by_level(answers, self._focus(task), levels):
                yield {"group": row.pop("level")} | row


def _table(by_task: Mapping[str, Iterable[dict[str, Any]]]) -> pd.DataFrame:
    """Each part is one row or, if it has arrays, as many as they are long."""
    parts = [{"task": task} | part for task, each in by_task.items() for part in each]
    table = pd.DataFrame(parts)
    arrays = [name for name in table if isinstance(parts[0][name], np.ndarray)]
    return table.explode(arrays, ignore_index=True).infer_objects() if arrays else table
