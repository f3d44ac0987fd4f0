"""Confusion matrices, from the long table that holds them."""

from collections import Counter
from dataclasses import dataclass
from itertools import product
from typing import ClassVar

from neurodx.explanation import UNDECIDED
from neurodx.reporting.reading import Reading, task_name

Counts = Counter[tuple[str, ...]]  # by label and answer


@dataclass(frozen=True)
class Cell:
    count: float
    share: float  # of its row

    @property
    def text(self) -> str:
        return f"{self.count:,.1f}".removesuffix(".0")

    @property
    def fill(self) -> str:
        """From white to the page's blue."""
        return "#" + "".join(f"{round(255 - self.share * (255 - c)):02x}" for c in (0, 94, 156))

    @property
    def ink(self) -> str:
        return "#ffffff" if self.share > 0.7 else "#000000"


@dataclass(frozen=True)
class Matrix:
    kind: ClassVar[str] = "matrix"
    method: str
    task: str
    counted: str  # "subjects", or what the segments are called
    labels: list[str]  # the rows
    answers: list[str]  # the columns
    cells: list[list[Cell]]

    @property
    def title(self) -> str:
        return f"{self.method}, {task_name(self.task)}: {self.counted}"


def matrices(run: Reading) -> list[Matrix]:
    """By method and task, in the mean repeat: a person counts once, however often tested."""
    sums: dict[tuple[str, str, str], Counts] = {}
    for row in run.tables["confusion"].itertuples():
        cells = sums.setdefault((row.method, row.task, row.level), Counter())
        cells[row.label, row.prediction] += row.count
    people: dict[tuple[str, ...], float] = {
        (row.method, row.task, "subject", row.label, row.prediction): row.count
        for row in run.rows("matrix").itertuples()
    }

    def matrix(method: str, task: str, level: str) -> Matrix:
        counts = sums[method, task, level]
        classes = list(dict.fromkeys(label for label, _ in counts))
        answers = classes + [UNDECIDED] * any(answer == UNDECIDED for _, answer in counts)
        labels, cells = [], []
        for label in classes:
            row = [counts[label, answer] / run.repeats for answer in answers]
            if (method, task, level, label, label) in people:
                row = [people.get((method, task, level, label, answer), 0) for answer in answers]
            if sum(row):  # An outside cohort may lack a class.
                labels.append(label)
                digits = 1 if level == "subject" else 0
                cells.append([Cell(round(count, digits), count / sum(row)) for count in row])
        return Matrix(method, task, nouns[level], labels, answers, cells)

    nouns = {"subject": "subjects"} | ({"segment": f"{run.segment}s"} if run.segmented else {})
    return [matrix(*key) for key in product(run.methods, run.tasks, nouns) if key in sums]
