"""Tables of text, made once and shown on a page or in the console."""

import textwrap
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from tabulate import tabulate

from neurodx.reporting.reading import shortened

WIDTH = 100


@dataclass
class TextTable:
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)  # a row of one cell is a heading
    words: int = 1  # this many columns hold words, and the rest hold numbers
    title: str = ""
    note: str = ""

    def without_empty_columns(self) -> "TextTable":
        full = [row for row in self.rows if len(row) > 1]
        used = [n for n in range(len(self.header)) if any(row[n] for row in full)]
        rows = [[row[n] for n in used] if len(row) > 1 else row for row in self.rows]
        return TextTable([self.header[n] for n in used], rows, self.words, self.title, self.note)

    def text(self) -> str:
        """For the console. A header wraps to the width of its column."""
        indent = "  " * any(len(row) == 1 for row in self.rows)
        rows = [
            [shortened(cell, 40) for cell in ([indent + row[0], *row[1:]] if len(row) > 1 else row)]
            for row in self.rows
        ]
        header = []
        for number, name in enumerate(self.header):
            words = [shortened(word, 14) for word in name.split()]
            cells = [row[number] for row in rows if len(row) > number]
            header.append(textwrap.fill(" ".join(words), max(map(len, [" ", *words, *cells]))))
        sides = ["left"] * self.words + ["right"] * (len(header) - self.words)
        options: dict[str, Any] = {"disable_numparse": True, "preserve_whitespace": True}
        # As a first row the header gets no padding, which a wide table has no room for.
        text = tabulate([header, *rows], (), "plain", colalign=sides, **options)
        return "\n".join(line.rstrip() for line in text.splitlines())


def points(share: float, digits: int = 1) -> str:
    """A share in per cent, without the sign; nothing where there is no share."""
    return "" if pd.isna(share) else f"{100 * share:.{digits}f}"


def span(low: float, high: float) -> str:
    return "" if pd.isna(low) else f"{points(low)} to {points(high)}"
