"""All of a run's confusion matrices on one sheet."""

from neurodx.reporting.figures.picture import Picture
from neurodx.reporting.figures.sketch import LINE, TOP, Sketch, length
from neurodx.reporting.matrices import Matrix
from neurodx.reporting.pages import MUTED
from neurodx.reporting.reading import Reading, shortened, task_name

WIDTH, ROW, GAP = 1100, 22, 20


def confusion(run: Reading, matrices: dict[str, list[Matrix]], of: str) -> Picture:
    placed, headings, y, width = [], {}, float(TOP - LINE), 0.0
    for method, sheet in matrices.items():
        headings[method], x, bottom = y + LINE / 2, 6.0, y
        y += LINE + 4
        for matrix in sheet:
            side, cell = _widths(matrix)
            across = max(side + cell * len(matrix.answers), length(_title(matrix))) + GAP
            if x + across > WIDTH and bottom > y:
                x, y = 6, bottom
            placed.append((matrix, x, y, side, cell))
            x, bottom = x + across, max(bottom, y + ROW * (2 + len(matrix.labels)) + GAP)
            width = max(width, x)
        y = bottom
    title = f"Test results, {of}. Rows are true classes, columns are answers"
    sketch = Sketch(run, title, width, y)
    for method, middle in headings.items():
        sketch.text(6, middle, shortened(method, 60), "lm", bold=True)
    for place in placed:
        _draw(sketch, *place)
    return sketch.picture(title)


def _title(matrix: Matrix) -> str:
    return f"{shortened(task_name(matrix.task), 36)}: {shortened(matrix.counted, 16)}"


def _name(label: str) -> str:
    return shortened(label, 15)


def _widths(matrix: Matrix) -> tuple[float, float]:
    """Of the row names, and of a cell."""
    names = max(length(_name(name)) for name in matrix.answers)
    largest = max(cell.count for row in matrix.cells for cell in row)
    return names + 8, max(names, length(f"{largest:,}"), 32) + 10


def _draw(sketch: Sketch, matrix: Matrix, x: float, y: float, side: float, width: float) -> None:
    sketch.text(x, y + ROW / 2, _title(matrix), "lm")
    for column, name in enumerate(matrix.answers):
        sketch.text(x + side + (column + 0.5) * width, y + 1.5 * ROW, _name(name), ink=MUTED)
    for number, (label, row) in enumerate(zip(matrix.labels, matrix.cells, strict=True)):
        top = y + (2 + number) * ROW
        sketch.text(x + side - 6, top + ROW / 2, _name(label), "rm", MUTED)
        for column, cell in enumerate(row):
            left = x + side + column * width
            sketch.box(left, top, width, ROW, cell.fill, "#eef1f4")
            sketch.text(left + width / 2, top + ROW / 2, f"{cell.count:,}", ink=cell.ink)
