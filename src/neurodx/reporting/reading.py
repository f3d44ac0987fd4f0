"""A run's results, with the choices and words that all parts of its report share."""

import json
from functools import cached_property
from typing import Any

import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.classifier.scores.metrics import BINARY_MEAN
from neurodx.evaluation.results import Results
from neurodx.reporting.estimates import Score
from neurodx.reporting.pages import MUTED, colour
from neurodx.splitter import TEST
from neurodx.text.wording import counted

Key = tuple[str, str, str, str]  # task, method, part, level


class Reading(Results):
    @property
    def primary(self) -> str:
        return self.summary["primary_method"]

    @property
    def methods(self) -> list[str]:
        return sorted(self.summary["methods"], key=lambda method: method != self.primary)

    @property
    def headline_task(self) -> str:
        return self.summary["headline_task"]

    @property
    def external(self) -> dict[str, Any]:
        """What an external validation knows of the model's own run; empty for a training run."""
        return self.summary.get("external") or {}

    @property
    def own_scores(self) -> dict[str, Score]:
        """In an external validation: what the model scored on held-out people of its own cohort."""
        scores = (self.external.get("held_out") or {}).get("scores", {})
        return {metric: Score.of(scores, metric) for metric in scores}

    @property
    def classes(self) -> list[str]:
        return self.summary["data"]["classes"]

    @property
    def repeats(self) -> int:
        return self.summary["repeats"]

    @property
    def segment(self) -> str:
        """What the model judges: a saccade, a stride, a window."""
        return self.summary["data"]["judged_segment"]

    @property
    def segmented(self) -> bool:
        """False for a model that judges whole subjects: its segment level repeats the other."""
        return self.segment != "subject" and "modalities" not in self.summary

    @cached_property
    def tasks(self) -> list[str]:
        """The task with all classes first, and the mean over two-class tasks last."""
        return sorted(self.summary["scores"], key=lambda t: (t != MULTICLASS, t == BINARY_MEAN))

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The primary method's rows of `subjects.csv` for the first task, over all repeats."""
        return self.rows("subjects", task=self.tasks[0], method=self.primary)

    @cached_property
    def score_rows(self) -> dict[Key, dict[str, Any]]:
        """Each metric's row of `scores.csv`."""
        found: dict[Key, dict[str, Any]] = {}
        for row in self.tables["scores"].itertuples():
            found.setdefault((row.task, row.method, row.part, row.level), {})[row.metric] = row
        return found

    @cached_property
    def published(self) -> dict[tuple[Key, str], list[float]]:
        """A paper's percentages by row and metric, if the data is real and of the paper's kind."""
        paper = self.summary.get("published")
        if not paper or self.summary["simulated"] or paper["data"] != self.summary["data"]["name"]:
            return {}
        found = {}
        for row in paper["percent"]:
            for task, figures in row["tasks"].items():
                key = task, row["method"], row.get("part", "test"), row["level"]
                if key in self.score_rows:
                    listed = figures if isinstance(figures, list) else [figures]
                    found[key, row.get("metric", "accuracy")] = listed
        return found

    def estimates(self, task: str, method: str) -> dict[str, Score]:
        """Each metric on test subjects."""
        rows = self.score_rows[task, method, TEST, "subject"]
        return {metric: Score(row.mean, row.low, row.high) for metric, row in rows.items()}

    @property
    def at_a_new_site(self) -> dict[str, Score]:
        """The first task's scores with intervals over sites, where the others are for these."""
        return self.by_metric("new_site", task=self.tasks[0])

    @cached_property
    def sites(self) -> pd.DataFrame:
        """The first task's scores by `group`; without groups, those by the covariate `site`."""
        rows = self.rows("groups")
        if not len(rows) and len(levels := self.rows("subgroups")):
            rows = levels[levels["covariate"].str.lower() == "site"]
            rows = rows.rename(columns={"level": "group"})
        return rows[rows["task"] == self.tasks[0]] if "task" in rows else rows

    def positive(self, task: str) -> str | None:
        return self.summary.get("positives", {}).get(task)

    def verdict(self, task: str) -> dict[str, Any]:
        return self.summary.get("verdicts", {}).get(task, {})

    def rows(self, table: str, **wanted: object) -> pd.DataFrame:
        """A table that the run lacks has no rows."""
        if table not in self.tables:
            return pd.DataFrame()
        rows = self.tables[table]
        for name, value in wanted.items():
            rows = rows[rows[name] == value]
        return rows

    def records(self, table: str, **wanted: object) -> list[dict[str, Any]]:
        return self.rows(table, **wanted).to_dict("records")

    def by_metric(self, table: str, **wanted: object) -> dict[str, Score]:
        return {row["metric"]: Score.of(row) for row in self.records(table, **wanted)}

    def by_class(self, table: str) -> dict[str, dict[str, Score]]:
        labels = dict.fromkeys(row["label"] for row in self.records(table))
        return {label: self.by_metric(table, label=label) for label in labels}

    def named(self, what: str, task: str) -> str:
        """With the task after it, where the run has several."""
        return f"{what}, {task_name(task)}" if len(self.tasks) > 1 else what

    def whom(self) -> str:
        """What follows the test subjects in a sentence on the primary method."""
        who = "of another cohort" if self.external else "that it was not trained on"
        if self.at_a_new_site:
            who += f", at these {self.summary['intervals']['groups']} sites"
        return who

    def in_first_repeat(self, title: str) -> str:
        """A figure is also seen without its caption, as in MLflow."""
        return f"{title}, first of {self.repeats} repeats" if self.repeats > 1 else title

    def a_pass(self, method: str) -> str:
        """What one pass of this method is. Only a network has a history of epochs."""
        if len(self.rows("history", method=method)):
            return "the network with one dropout mask"
        return "one member of the ensemble"

    def colour(self, label: str) -> str:
        """A class has one colour everywhere. 'rest' and 'undecided' are grey."""
        return colour(self.classes.index(label)) if label in self.classes else MUTED


def present_classes(summary: dict[str, Any]) -> list[str]:
    """An external cohort may lack some of the model's."""
    classes, scores = summary["data"]["classes"], summary["headline"]
    may_lack = summary.get("external") and summary["target"] == "class"
    return [c for c in classes if f"recall_{c}" in scores or not may_lack]


def for_modality(of: str) -> str:
    """From that column of `rules.csv`, in which a joined model has "gait: model"."""
    name = of.rpartition(": ")[0]
    return f" for {name}" if name else ""


def subjects_of(summary: dict[str, Any], count: int) -> str:
    """Real people stay real where it is the model that was trained on simulated ones."""
    simulated = summary["simulated"] and not summary.get("external", {}).get("simulated")
    return counted(count, "simulated subject" if simulated else "subject")


def task_name(task: str) -> str:
    return {MULTICLASS: "all classes", BINARY_MEAN: "mean of two-class tasks"}.get(task, task)


def setting(value: object) -> str:
    """A setting's value, as a user would type it."""
    if isinstance(value, float):
        return f"{value:.4g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
