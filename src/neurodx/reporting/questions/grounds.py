"""What the answers rest on, and whether more people would help."""

import math
from collections.abc import Iterator

from neurodx.reporting.blocks import Block, Details, Group, Note
from neurodx.reporting.estimates import Score
from neurodx.reporting.figures import model, tree
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading
from neurodx.reporting.table import TextTable, points
from neurodx.text.wording import figure

MOST_MEASURES = 10


def measures(run: Reading) -> Iterator[Block]:
    if len(rows := run.rows("importance")):
        rows = rows.nlargest(MOST_MEASURES, "importance")
        yield (
            f"How far the probability that {run.primary} gives a held-out subject's true class "
            "falls, when a measure is swapped for that of a person of another class. Measures "
            "that move together are swapped together."
        )
        yield Group([model.importance(run, rows)])
        cells = [
            [row.measures, points(row.importance), points(row.sd), percent(row.top_share, 0)]
            for row in rows.itertuples()
        ]
        table = TextTable(
            ["Measures", "Fall, in points", "SD over folds", "Folds with it in the first three"],
            cells,
        )
        yield Details([table.without_empty_columns()], "The same in full, and how stable it is")
    for method in run.methods:
        if len(rows := run.rows("conditions", method=method)):
            task = rows["task"].iloc[0]
            rows = rows[rows["task"] == task].nlargest(MOST_MEASURES, "share")
            cells = [
                [
                    row.feature,
                    f"{row.folds:,} ({percent(row.share, 0)})",
                    _thresholds(row.low, row.median, row.high),
                ]
                for row in rows.itertuples()
            ]
            title = run.named(f"The conditions that {method} chose most often", task)
            yield TextTable(["Measure", "Folds", "Median threshold (range)"], cells, title=title)
            yield Note("A condition that few folds chose may not be chosen on other people.")
    if "described" in run.tables:
        yield Note(
            "described.csv has each subject's mean over windows and recordings. For measures of "
            "whole recordings, run neurodx measure."
        )


def trees(run: Reading) -> Iterator[Block]:
    if "tree" in run.tables:
        path = tree.path(run) if "features" in run.tables else None
        yield Group([tree.tree(run), *([path] if path else [])])


def learning(run: Reading) -> Iterator[Block]:
    if len(rows := run.rows("learning")):
        yield (
            "The method was trained again on a part of its training subjects. Where the curve "
            "still rises at its right end, more people are likely to help."
        )
        cells = [
            [
                f"{row['subjects']:,.0f}",
                Score(row["balanced_accuracy"], row["low"], row["high"]).share(),
            ]
            for row in run.records("learning")
        ]
        table = TextTable(["Training subjects", "Balanced accuracy"], cells)
        yield Group([model.learning(run, rows), table])


def segments(run: Reading) -> Iterator[Block]:
    drawings = {"segments": model.boxes} if run.segmented else {}
    if "history" in run.tables:  # a network
        drawings |= {"passes": model.passes, "history": model.history}
    if pictures := [draw(run) for table, draw in drawings.items() if table in run.tables]:
        yield Group(pictures)


def _thresholds(low: float, median: float, high: float) -> str:
    if math.isnan(median):
        return ""
    return f"{figure(median)} ({figure(low)} to {figure(high)})" if low < high else figure(median)
