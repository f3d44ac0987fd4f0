"""Tables of text, made once and shown on a page or in the console."""

import textwrap
from dataclasses import dataclass, field

import pandas as pd

from neurodx.reporting.reading import shortened

WIDTH = 100


@dataclass
class Table:
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)  # a row of one cell is a heading
    words: int = 1  # this many columns hold words, and the rest hold numbers
    title: str = ""
    note: str = ""

    def without_empty_columns(self) -> "Table":
        full = [row for row in self.rows if len(row) > 1]
        used = [n for n in range(len(self.header)) if any(row[n] for row in full)]
        rows = [[row[n] for n in used] if len(row) > 1 else row for row in self.rows]
        return Table([self.header[n] for n in used], rows, self.words, self.title, self.note)

    def text(self) -> str:
        """For the console. Headers wrap to the width of their columns."""
        rows = [[shortened(c, 48 if len(row) > 1 else WIDTH) for c in row] for row in self.rows]
        header = [[shortened(word, 14) for word in name.split()] for name in self.header]
        columns = zip(*(row for row in rows if len(row) > 1), strict=True)
        widths = [
            max(map(len, [*name, *cells])) for name, cells in zip(header, columns, strict=True)
        ]
        heads = [textwrap.wrap(" ".join(n), max(w, 1)) for n, w in zip(header, widths, strict=True)]
        height = max(map(len, heads))
        top = zip(*([""] * (height - len(head)) + head for head in heads), strict=True)

        gap = "  " if sum(widths) + 2 * len(widths) <= WIDTH else " "

        def line(cells: list[str]) -> str:
            padded = (
                cell.ljust(width) if number < self.words else cell.rjust(width)
                for number, (cell, width) in enumerate(zip(cells, widths, strict=True))
            )
            return gap + gap.join(padded).rstrip()

        body = [line(row) if len(row) > 1 else row[0] for row in rows]
        return "\n".join([*(line(list(cells)) for cells in top), *body])


def points(share: float, digits: int = 1) -> str:
    """A share in per cent, without the sign; nothing where there is no share."""
    return "" if pd.isna(share) else f"{100 * share:.{digits}f}"


def span(low: float, high: float) -> str:
    return "" if pd.isna(low) else f"{points(low)} to {points(high)}"
