"""All that is computed from the held-out answers, as tables and as entries of the summary."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from neurodx.classifier.checks import confounders, shortcuts
from neurodx.classifier.checks.shortcuts import (
    ALL_COVARIATES,
    COVARIATE,
    COVARIATES,
    Check,
    Checked,
)
from neurodx.classifier.scheme import MULTICLASS
from neurodx.classifier.scores import curves
from neurodx.classifier.scores.answers import Answers
from neurodx.classifier.scores.clinical import Focus, focus_of
from neurodx.classifier.scores.metrics import BINARY_MEAN, Key, shares_of
from neurodx.classifier.scores.tables import people_matrix, score_tables
from neurodx.data.cohort import Cohort
from neurodx.estimators.target import Summary, Tables
from neurodx.evaluation.tables.covariates import candidates, covariates_of, levels_of, sites_of
from neurodx.evaluation.tables.participants import flow
from neurodx.evaluation.tables.rows import pooled
from neurodx.evaluation.tables.summary import scores_by_task
from neurodx.evaluation.verdict import about_intervals
from neurodx.splitter import TEST, Fold
from neurodx.stats.intervals import Interval, Sample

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
        own = said["verdicts"][task]
        summary |= {"verdict": own["sentence"], "signal": own["signal"]}
        summary |= {"confounders": own["confounders"], **said, "scores": scores}
        return summary, tables

    def _tables(self, counts: pd.DataFrame) -> Tables:
        """Those that have something to say."""
        further = {(task, self.primary): self._further(task) for task in self._tasks}
        tables = score_tables(counts, self.answers, self.focus, further) | {
            "matrix": people_matrix(self.answers),
            "shortcuts": _table(self._check_rows),
            "adjusted": _table(self._adjusted),
            "subgroups": _table({task: self._subgroups(task) for task in self._main}),
            "groups": _table({task: self._sites(task) for task in self._main}),
            "new_site": _table({task: self._new_site(task) for task in self._main}),
            "flow": self._flow(),
        }
        for curve in curves.roc, curves.tradeoff, curves.calibration, curves.decision_curve:
            tables[curve.__name__] = _table(
                {task: curve(each, self._focus(task)) for task, each in self._tasks.items()}
            )
        return {name: table for name, table in tables.items() if len(table)}

    def _further(self, task: str) -> dict[str, Interval]:
        """The primary method's scores as the checks see it."""
        found, answers = {}, self._tasks[task]
        if task == MULTICLASS and self.about.get("threshold") is not None:
            own = answers.uncut.balanced_accuracy()
            found["uncut_balanced_accuracy"] = self._sample.of_share(own)
        for row in self._adjusted.get(task, [])[:1]:
            if row["overlap"]:
                found["adjusted_balanced_accuracy"] = Interval(
                    row["value"], row["low"], row["high"]
                )
        return found

    def _sentences(self) -> dict[str, Any]:
        """The verdicts and the like, for the summary."""
        verdicts = {
            task: confounders.verdict_of([(self._tasks[p], self._judged[p]) for p in parts])
            for task, parts in self._parts.items()
        }
        positives = {task: name for task in self._tasks if (name := self._focus(task).positive)}
        intervals = about_intervals(self._sample)
        return {"verdicts": verdicts, "positives": positives, "intervals": intervals}

    @property
    def _sample(self) -> Sample:
        return next(iter(self._tasks.values())).sample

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
    def _scored(self) -> np.ndarray:
        """Where each scored subject is in the cohort."""
        return pd.Index(self.cohort.subjects).get_indexer(self._sample.subjects)

    @cached_property
    def _candidates(self) -> dict[str, np.ndarray]:
        return candidates(self.cohort)

    @cached_property
    def _judged(self) -> dict[str, confounders.Judged]:
        known = {name: values[self._scored] for name, values in self._candidates.items()}
        return {task: confounders.judged(each, known) for task, each in self._tasks.items()}

    @cached_property
    def _checked(self) -> dict[str, list[Checked]]:
        """For each task: each covariate, all of them, and the best column."""
        tasks = {task: each for task, each in self._tasks.items() if len(each.members) > 1}
        folds = shortcuts.fold_numbers(self.cohort, self.folds)
        if folds is None or not tasks:
            return {}
        checks = [Check(name, COVARIATE, values) for name, values in self._candidates.items()]
        checks.append(shortcuts.best_column(self.cohort))
        by_check = [shortcuts.checked(check, self.cohort, folds, tasks) for check in checks]
        found = {task: [each[task] for each in by_check] for task in tasks}
        if len(self._candidates) > 1:
            for own in found.values():
                joint = shortcuts.together([each.answers for each in own[:-1]])
                own.insert(-1, Checked(ALL_COVARIATES, COVARIATES, joint))
        return found

    @cached_property
    def _check_rows(self) -> dict[str, Rows]:
        rows: dict[str, Rows] = {}
        for task, parts in self._parts.items():
            methods = [self._tasks[part].uncut for part in parts]
            for checks in zip(*(self._checked.get(part, []) for part in parts), strict=False):
                pairs = list(zip(methods, checks, strict=True))
                rows.setdefault(task, []).extend(shortcuts.rows_of(pairs))
        return rows

    @cached_property
    def _adjusted(self) -> dict[str, Rows]:
        return {task: rows for task in self._checked if (rows := self._adjustments(task))}

    def _adjustments(self, task: str) -> Rows:
        """First together all covariates in which the classes overlap, and then each by itself."""
        method, (_, findings) = self._tasks[task].uncut, self._judged[task]

        def adjusted(alone: Checked, names: list[str]) -> dict[str, Any]:
            known = [self._candidates[name][self._scored] for name in names]
            weights = confounders.overlap_weights(known, method) if known else None
            return confounders.adjusted(method, self._focus(task), alone, weights)

        rows: Rows = []
        overlapping = [name for name, finding in findings.items() if finding.overlaps]
        for alone in self._checked[task]:
            if alone.kind == COVARIATES:
                rows.insert(0, adjusted(alone, overlapping))
            elif alone.kind == COVARIATE:
                finding = findings[alone.name]
                row = adjusted(alone, [alone.name] if finding.overlaps else [])
                row |= {"p_class": finding.p_truth, "p_remains": finding.p_remains}
                rows.append(row)
        return rows

    def _subgroups(self, task: str) -> Iterable[dict[str, Any]]:
        for name, column in covariates_of(self.cohort).iloc[self._scored].items():
            levels = levels_of(column) if name in self._candidates else {}
            for row in confounders.by_level(self._tasks[task], self._focus(task), levels):
                yield {"covariate": name} | row

    def _sites(self, task: str) -> Iterable[dict[str, Any]]:
        if (sites := sites_of(self.cohort)) is not None:
            scored = sites.to_numpy()[self._scored]
            levels = {site: scored == site for site in sorted(set(scored))}
            for row in confounders.by_level(self._tasks[task], self._focus(task), levels):
                yield {"group": row.pop("level")} | row

    def _new_site(self, task: str) -> Iterable[dict[str, Any]]:
        if elsewhere := self._sample.elsewhere():
            for metric, score in shares_of(self._tasks[task], self._focus(task)).items():
                yield {"metric": metric} | elsewhere.of_share(score)._asdict()


def _table(by_task: Mapping[str, Iterable[dict[str, Any]]]) -> pd.DataFrame:
    """Each part is one row or, if it has arrays, as many as they are long."""
    parts = [{"task": task} | part for task, each in by_task.items() for part in each]
    table = pd.DataFrame(parts)
    arrays = [name for name in table if isinstance(parts[0].get(name), np.ndarray)]
    return table.explode(arrays, ignore_index=True).infer_objects() if arrays else table
