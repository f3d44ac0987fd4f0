"""Confusion matrices, from the long table that holds them."""

from collections import Counter
from dataclasses import dataclass

from neurodx.explanation import UNDECIDED
from neurodx.reporting.reading import Reading, shortened, task_name


@dataclass(frozen=True)
class Cell:
    count: float  # the mean over repeats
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
    task: str
    counted: str  # "subjects", or what the segments are called
    labels: list[str]  # the rows
    answers: list[str]  # the columns
    cells: list[list[Cell]]

    @property
    def title(self) -> str:
        return f"{task_name(self.task)}: {self.counted}"


def matrices(run: Reading) -> dict[str, list[Matrix]]:
    """Each method's matrices, as the mean over repeats, so that a person counts once."""
    rows = run.tables["confusion"]
    counts: dict[tuple[str, str, str], Counter[tuple[str, str]]] = {}
    columns = ["method", "task", "level", "label", "prediction", "count"]
    for method, task, level, label, answer, count in zip(
        *(rows[name].tolist() for name in columns), strict=True
    ):
        counts.setdefault((method, task, level), Counter())[label, answer] += count
    nouns = {"subject": "subjects"} | ({"segment": f"{run.segment}s"} if run.segmented else {})
    return {
        method: [
            _matrix(task, noun, counts[method, task, level], run.repeats)
            for task in run.tasks
            for level, noun in nouns.items()
            if (method, task, level) in counts
        ]
        for method in run.summary["methods"]
    }


def _matrix(task: str, counted: str, counts: Counter[tuple[str, str]], repeats: int) -> Matrix:
    labels = list(dict.fromkeys(label for label, _ in counts))
    answers = labels + [UNDECIDED] * any(answer not in labels for _, answer in counts)
    rows = [[counts[label, answer] for answer in answers] for label in labels]
    cells = [[Cell(count / repeats, count / max(sum(row), 1)) for count in row] for row in rows]
    names = [shortened(name) for name in answers]
    return Matrix(task, counted, names[: len(labels)], names, cells)
