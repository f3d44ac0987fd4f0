"""A run's results, with the choices and words that all parts of its report share."""

from functools import cached_property
from typing import Any

import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.evaluation.metrics import BINARY_MEAN
from neurodx.evaluation.results import Results
from neurodx.evaluation.splits import FINAL
from neurodx.reporting.pages import MUTED, colour

Key = tuple[str, str, str, str]  # task, method, part, level


class Reading(Results):
    @property
    def primary(self) -> str:
        return self.summary["primary_method"]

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
        return self.segment != "subject"

    @cached_property
    def tasks(self) -> list[str]:
        """The task with all classes first, and the mean over two-class tasks last."""
        return sorted(self.summary["scores"], key=lambda t: (t != MULTICLASS, t == BINARY_MEAN))

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The primary method's rows of `subjects.csv` for the first task, over all repeats."""
        return self.rows("subjects", task=self.tasks[0], method=self.primary)

    @cached_property
    def scores(self) -> dict[Key, dict[str, Any]]:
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
                if key in self.scores:
                    listed = figures if isinstance(figures, list) else [figures]
                    found[key, row.get("metric", "accuracy")] = listed
        return found

    def rows(self, table: str, **wanted: object) -> pd.DataFrame:
        rows = self.tables[table]
        for name, value in wanted.items():
            rows = rows[rows[name] == value]
        return rows

    def a_pass(self, method: str) -> str:
        """What one pass of this method is. Only a network has a history of epochs."""
        if "history" in self.tables and len(self.rows("history", method=method)):
            return "the network with one dropout mask"
        return "one member of the ensemble"

    def saved_repeat(self) -> int:
        """The repeat number that the saved model's rules and tree go under."""
        return FINAL if self.tables["split"]["repeat"].eq(FINAL).any() else 0

    def colour(self, label: str) -> str:
        """A class has one colour everywhere. 'rest' and 'undecided' are grey."""
        return colour(self.classes.index(label)) if label in self.classes else MUTED


def task_name(task: str) -> str:
    return {MULTICLASS: "all classes", BINARY_MEAN: "mean of two-class tasks"}.get(task, task)


def shortened(text: str, most: int = 28) -> str:
    """One printable line. The middle goes, as long names tend to differ at their ends."""
    line = "".join(letter if letter.isprintable() else " " for letter in text)
    half = (most - 1) // 2
    return line if len(line) <= most else f"{line[:half]}…{line[-half:]}"
