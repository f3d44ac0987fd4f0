"""Tables of text, made once and shown on a page or in the console."""

import textwrap
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import ClassVar

import pandas as pd
from tabulate import simple_separated_format, tabulate

from neurodx.text.wording import shortened

WIDTH, WIDEST_CELL = 100, 40  # letters in the console
LONG_WORD = 18  # On paper, a longer one may be broken.


@dataclass
class TextTable:
    kind: ClassVar[str] = "table"
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)  # a row of one cell is a heading
    words: int = 1  # this many columns hold words, and the rest hold numbers
    title: str = ""
    note: str = ""

    @property
    def letters(self) -> int:
        """How wide it is at the least, with a line for each word and gaps between the columns."""
        columns = zip(self.header, *(row for row in self.rows if len(row) > 1), strict=True)
        return sum(min(max(map(longest_word, cells)), LONG_WORD) + 2 for cells in columns)

    def without_empty_columns(self) -> "TextTable":
        full = [row for row in self.rows if len(row) > 1]
        used = [n for n in range(len(self.header)) if any(row[n] for row in full)]
        rows = [[row[n] for n in used] if len(row) > 1 else row for row in self.rows]
        words = sum(n < self.words for n in used)
        return replace(self, header=[self.header[n] for n in used], rows=rows, words=words)

    def text(self) -> str:
        """For the console. A header wraps to the width of its column."""
        rows = [[shortened(cell, WIDEST_CELL) for cell in row] for row in self.rows if len(row) > 1]
        header = []
        for name, cells in zip(self.header, zip(*rows, strict=True), strict=True):
            words = [shortened(word, 14) for word in name.split()]
            header.append(textwrap.wrap(" ".join(words), max(map(len, [" ", *words, *cells]))))
        # As first rows the header's lines get no padding, which a wide table has no room for.
        top = list(zip_longest(*map(reversed, header), fillvalue=""))[::-1]
        sides = ["left"] * self.words + ["right"] * (len(header) - self.words)
        for gap in "  ", " ":
            form = simple_separated_format(gap)
            text = tabulate([*top, *rows], (), form, colalign=sides, disable_numparse=True)
            lines = [f"{gap}{line}".rstrip() for line in text.splitlines()]
            if max(map(len, lines)) <= WIDTH:
                break
        for number, row in enumerate(self.rows, len(top)):
            if len(row) == 1:
                lines.insert(number, shortened(row[0], WIDTH))
        return "\n".join(lines)


def longest_word(text: object) -> int:
    """A no-break space is part of a word."""
    return max(map(len, str(text).split(" ")))


def points(share: float, digits: int = 1) -> str:
    """A share in per cent, without the sign; nothing where there is no share."""
    return "" if pd.isna(share) else f"{100 * share:.{digits}f}"


def span(low: float, high: float) -> str:
    return "" if pd.isna(low) else f"{points(low)} to {points(high)}"
