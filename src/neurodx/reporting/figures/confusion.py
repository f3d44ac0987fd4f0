"""The primary method's confusion matrix, or one for each task where none has all classes."""

import numpy as np
from matplotlib.axes import Axes

from neurodx.reporting.figures.chart import WIDTH, Chart, Picture
from neurodx.reporting.matrices import Matrix
from neurodx.reporting.reading import Reading, shortened

MOST_MATRICES, MOST_COLUMNS, LONGEST_NAME = 12, 3, 16
LETTER = 0.075  # inches


def confusion(run: Reading, matrices: list[Matrix]) -> Picture:
    matrices = matrices[:MOST_MATRICES]
    columns = min(len(matrices), MOST_COLUMNS)
    rows, size = -(-len(matrices) // columns), len(matrices[0].answers)
    height = max(2.9, rows * (1 + 0.35 * size))
    name = LETTER * min(max(len(each) for m in matrices for each in m.answers), LONGEST_NAME)
    across = size * max(0.6, name + 0.05)
    width = max(WIDTH, 0.5 + columns * (name + 0.3 + across))
    of = f": {run.primary}" * (len(matrices) > 1)
    chart = Chart(run, f"Answers for test subjects{of}", height=height, width=width)
    grid = chart.axes(
        "answer", "true class", rows, columns, left=name + 0.45, gaps=((name + 0.3) / across, 0.7)
    )
    for axes, matrix in zip(grid, matrices, strict=False):
        _draw(axes, matrix)
        axes.set_title(shortened(matrix.task if len(matrices) > 1 else run.primary, 28))
    for axes in grid[len(matrices) :]:
        axes.remove()
    return chart.picture(
        "confusion",
        "Each person counts once"
        + f", as in the average of the {run.repeats} repeats" * (run.repeats > 1)
        + ". The darker a cell, the larger its share of the row.",
    )


def _draw(axes: Axes, matrix: Matrix) -> None:
    shares = [[cell.share for cell in row] for row in matrix.cells]
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for y, row in enumerate(matrix.cells):
        for x, cell in enumerate(row):
            axes.text(x + 0.5, y + 0.5, cell.text, color=cell.ink, ha="center", va="center")
    for axis, names in (axes.xaxis, matrix.answers), (axes.yaxis, matrix.labels):
        axis.set_ticks(
            np.arange(len(names)) + 0.5, [shortened(name, LONGEST_NAME) for name in names]
        )
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
