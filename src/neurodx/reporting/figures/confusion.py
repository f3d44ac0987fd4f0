"""Confusion matrices, as tables and as the primary method's figure."""

from collections import Counter
from dataclasses import dataclass
from itertools import product
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from neurodx.explanation import UNDECIDED
from neurodx.reporting.estimates import Score
from neurodx.reporting.figures.chart import WIDTH, Chart, Picture
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading, task_name
from neurodx.text.wording import shortened

Counts = Counter[tuple[str, ...]]  # by label and answer
MOST_MATRICES, MOST_COLUMNS, LONGEST_NAME = 12, 3, 16
LETTER = 0.075  # inches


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

    def matrix(method: str, task: str, level: str) -> Matrix:
        counts = sums[method, task, level]
        classes = list(dict.fromkeys(label for label, _ in counts))
        any_undecided = any(answer == UNDECIDED for _, answer in counts)
        answers = [*classes, UNDECIDED] if any_undecided else classes
        labels, cells = [], []
        for label in classes:
            row = [counts[label, answer] / run.repeats for answer in answers]
            if sum(row):  # An external cohort may lack a class.
                labels.append(label)
                digits = 1 if level == "subject" else 0
                cells.append([Cell(round(count, digits), count / sum(row)) for count in row])
        return Matrix(method, task, nouns[level], labels, answers, cells)

    nouns = {"subject": "subjects"} | ({"segment": f"{run.segment}s"} if run.segmented else {})
    return [matrix(*key) for key in product(run.methods, run.tasks, nouns) if key in sums]


def confusion(run: Reading, matrices: list[Matrix]) -> Picture:
    matrices = matrices[:MOST_MATRICES]
    columns = min(len(matrices), MOST_COLUMNS)
    rows, size = -(-len(matrices) // columns), len(matrices[0].answers)
    height = max(2.9, rows * (1 + 0.38 * size))
    name = LETTER * min(max(len(each) for m in matrices for each in m.answers), LONGEST_NAME)
    across = size * max(0.6, name + 0.05)
    width = max(WIDTH, 0.5 + columns * (name + 0.3 + across))
    of = f": {run.primary}" if len(matrices) > 1 else ""
    chart = Chart(run, f"Answers for test subjects{of}", height=height, width=width)
    grid = chart.axes(
        "answer", "true class", rows, columns, left=name + 0.45, gaps=((name + 0.3) / across, 0.7)
    )
    for axes, matrix in zip(grid, matrices, strict=False):
        _draw(axes, matrix, run.estimates(matrix.task, matrix.method))
        axes.set_title(shortened(matrix.task if len(matrices) > 1 else run.primary, 28))
    for axes in grid[len(matrices) :]:
        axes.remove()
    mean = f", as the mean of the {run.repeats} repeats" if run.repeats > 1 else ""
    return chart.picture(
        "confusion",
        f"Each person counts once{mean}. A percentage is that class's recall. A cell is as dark "
        "as its share of the row.",
    )


def _draw(axes: Axes, matrix: Matrix, scores: dict[str, Score]) -> None:
    """A recall is the table's own figure, so that the two never round apart."""
    shares = [[cell.share for cell in row] for row in matrix.cells]
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for y, row in enumerate(matrix.cells):
        for x, cell in enumerate(row):
            share = scores.get(f"recall_{matrix.labels[y]}", Score(cell.share)).value
            recall = f"\n{percent(share)}" if matrix.labels[y] == matrix.answers[x] else ""
            axes.text(
                x + 0.5, y + 0.5, cell.text + recall, color=cell.ink, ha="center", va="center"
            )
    for axis, names in (axes.xaxis, matrix.answers), (axes.yaxis, matrix.labels):
        axis.set_ticks(
            np.arange(len(names)) + 0.5, [shortened(name, LONGEST_NAME) for name in names]
        )
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
