"""Who took part, and what became of them."""

from collections.abc import Iterator
from math import floor, log10
from typing import Any

import pandas as pd

from neurodx.reporting.blocks import Block, Bullets, Details, Group
from neurodx.reporting.figures import cohort
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading
from neurodx.reporting.table import TextTable

STAGES = {
    "read": "Read",
    "left out": "Left out",
    "analysed": "Analysed, after cleaning",
    "not tested": "Used for training only",
    "cleaned": "Of these, with a recording that cleaning changed",
    "scored": "Scored as test subjects",
    "undecided": "Given no answer",
    "answered": "Given an answer",
}
FEWEST_SEGMENTS = 10  # a subject; fewer make no signal to look at


def took_part(run: Reading) -> Iterator[Block]:
    data = run.summary["data"]
    if "participants" in run.tables:
        yield participants(run)
    if rows := run.records("flow"):
        cells = [[_stage(row), f"{row['subjects']:,}"] for row in rows]
        yield TextTable(["", "Subjects"], cells, title="The flow of participants")
    if data["notes"]:
        yield Bullets("What reading and cleaning found", data["notes"])
    has_signals = data["waveform"] or data["segments"] >= FEWEST_SEGMENTS * data["subjects"]
    if has_signals and run.summary["target"] == "class":
        drawings = {"examples": cohort.examples} | ({} if run.external else {"split": cohort.split})
        if pictures := [draw(run) for table, draw in drawings.items() if table in run.tables]:
            title = "The recordings" if run.external else "The recordings, and the split"
            yield Details([Group(pictures)], title)


def participants(run: Reading) -> TextTable:
    """A column for each class, as in the first table of a clinical paper."""
    lines: dict[str, dict[str, str]] = {}
    means = run.tables["participants"].groupby("characteristic")["mean"]
    largest = means.agg(lambda own: own.abs().max())
    single = {name for name, own in means if own.eq(1).all()}  # as one recording a person
    for row in run.records("participants"):
        if row["characteristic"] in single:
            continue
        for line, cell in _cells(row, largest[row["characteristic"]]):
            lines.setdefault(line, {})[row["label"]] = cell
    labels = list(dict.fromkeys(run.tables["participants"]["label"]))
    rows = [[line, *(cells.get(label, "") for label in labels)] for line, cells in lines.items()]
    return TextTable(["", *labels], rows, title="The participants")


def _cells(row: dict[str, Any], largest: float) -> Iterator[tuple[str, str]]:
    name = row["characteristic"]
    if pd.notna(row["level"]) and row["level"] != "":
        yield f"{name}: {row['level']}", f"{row['subjects']:,.0f} ({percent(row['share'], 0)})"
    elif pd.notna(row["mean"]):
        mean, sd, median, q1, q3 = (
            _number(row[n], largest) for n in ("mean", "sd", "median", "q1", "q3")
        )
        yield f"{name}, mean (SD)", f"{mean} ({sd})"
        yield f"{name}, median (quartiles)", f"{median} ({q1} to {q3})"
    elif name == "subjects":
        yield name, f"{row['subjects']:,.0f}"


def _number(value: float, largest: float) -> str:
    """With the decimals that give the largest mean of its row three digits."""
    decimals = max(0, 2 - floor(log10(largest or 100)))
    return "–" if pd.isna(value) else f"{value:,.{decimals}f}"


def _stage(row: dict[str, Any]) -> str:
    stage, reason = STAGES.get(row["stage"], row["stage"]), row["reason"]
    return f"{stage}: {reason}" if isinstance(reason, str) and reason else stage
