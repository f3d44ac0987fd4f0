"""A text file's numbers, parsed as such: its head gives the layout, and Arrow reads the body.

That is several times quicker than to hold each cell as text first, and takes a third of the memory.
Whatever is not plain is left to the slower way, which can name a bad cell.
"""

import csv
import io
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from neurodx.data.files.delimited import (
    Dialect,
    as_utf8,
    bytes_of,
    dialect_of,
    grid_of,
    whole_lines,
)
from neurodx.data.files.exports import has_sections
from neurodx.data.files.formats import is_gzip
from neurodx.data.files.layout import HEAD, Layout, layout_of, plain_layout
from neurodx.data.files.names import GAPS, find, fitting
from neurodx.data.files.numbers import WIDE, ambiguous, decimal_marks
from neurodx.data.files.remarks import without_blank_rows, without_remarks, without_rows
from neurodx.data.threads import in_threads
from neurodx.errors import UserError

BLOCK = 2**21  # bytes that one thread parses at a time
_PLAIN = r" *[-+]?((0|[1-9]\d*)([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)? *"  # 007 is a name
# These are matched with cells that stand on lines of their own.
_NUMBER = r"(?:-?(?:0|[1-9][0-9]*+)(?:[.,][0-9]++)?+(?:[eE][-+]?[0-9]++)?+)?+"
_WORD = rf"(?!(?i:{'|'.join(map(re.escape, GAPS))}|true|false|inf)$)[^\W\d].*(?<![\s:])"
_NUMBERS, _WORDS = (re.compile(f"{each}(?:\n{each})*+", re.MULTILINE) for each in (_NUMBER, _WORD))
_FRACTION = re.compile(r"[.,](?![0-9]{3}$)|^-?(0|[0-9]{4,})[.,]", re.MULTILINE)  # unlike 1,234
_GAPS = sorted({" ", "NaN", *GAPS, *map(str.upper, GAPS), *map(str.title, GAPS)})
_TEXT = pd.StringDtype("pyarrow", np.nan)


class Form(NamedTuple):
    layout: Layout
    typed: list[int]  # the columns that hold plain numbers
    mark: str  # the decimal one; "" where the head does not show it


class Block(NamedTuple):
    offset: int  # in bytes
    size: int
    first: int  # the position of its first row in the body
    rows: int


def typed_rows(
    path: Path, expected: Sequence[str], worded: Sequence[str], stated: Layout | None = None
) -> tuple[Layout, pd.DataFrame] | None:
    """The layout and the rows of data; None if the file is not plain enough."""
    with io.BytesIO(bytes_of(path)) if is_gzip(path) else path.open("rb") as file:
        lines = list(islice(file, HEAD))
        data = b"".join(lines)
        if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or not data.strip():
            return None
        with suppress(UserError, pa.ArrowInvalid):
            data = as_utf8(data, path)
            dialect = dialect_of(data, path)
            if len(lines) < HEAD and dialect.width > max(len(lines), WIDE):
                return None  # which is quicker as one column of text
            form = None if stated else _at_a_glance(data.decode(), dialect, expected, worded)
            if not form:
                grid = grid_of(data, dialect, path)
                head = without_blank_rows(grid)
                if len(grid) != len(lines) or head.empty or has_sections(head):
                    return None
                form = _studied(head, stated or layout_of(head, expected), dialect, worded)
            if form:
                file.seek(sum(map(len, lines[: form.layout.start - 1])))
                return _Body(file, path, dialect, *form).read()
    return None


def _at_a_glance(
    head: str, dialect: Dialect, expected: Sequence[str], worded: Sequence[str]
) -> Form | None:
    """Most files are names above whole rows. To study one takes far longer than to parse it."""
    rows = list(csv.reader(io.StringIO(head, newline=""), delimiter=dialect.separator))
    lines, is_even = head.count("\n") + (head[-1] != "\n"), set(map(len, rows)) == {dialect.width}
    if not (is_even and len(rows) == lines > 2 and dialect.width > 1 and dialect.separator != " "):
        return None
    names, numbers = rows[0], dict[int, str]()
    if not _WORDS.fullmatch("\n".join(names).removeprefix("\n")):  # A saved index has no name.
        return None
    for at, cells in enumerate(zip(*rows[1:], strict=True)):
        if cells[0] and _NUMBERS.fullmatch(column := "\n".join(cells)) and (at or all(cells)):
            numbers[at] = column
        elif names[at] in cells or not _WORDS.fullmatch("\n".join(cells)):
            return None
    typed = [at for at in numbers if names[at] and not find(names[at], worded)]
    shown = "\n".join(numbers[at] for at in typed)
    usual = "." if dialect.separator == "," else ""
    mark = "".join(mark for mark in ".," if mark in shown) or usual
    if not typed or len(mark) > 1 or (mark != usual and not _FRACTION.search(shown)):
        return None
    return Form(plain_layout(rows, list(numbers), expected), typed, mark)


def _studied(
    head: pd.DataFrame, layout: Layout, dialect: Dialect, worded: Sequence[str]
) -> Form | None:
    names, rows = layout.names or [], head.loc[layout.start :]
    if rows.empty or any(names[dialect.width :]):
        return None
    if len(names) == dialect.width - 1:  # R's row numbers have no name
        names = ["", *names]
    kept = {at for at, name in enumerate(names) if not name or find(name, worded)}
    rows = without_remarks(rows, layout, "", ends=False)[0].reindex(columns=range(dialect.width))
    cells = pd.concat([column for _, column in rows.items()], ignore_index=True).astype("str")
    is_plain = fitting(cells, _PLAIN).reshape(dialect.width, -1)
    is_gap = cells.isin(_GAPS).to_numpy().reshape(dialect.width, -1)
    typed = (is_plain | is_gap).all(axis=1) & is_plain.any(axis=1)
    typed[[at for at in kept if at < dialect.width]] = False
    in_typed = np.repeat(typed, len(rows))
    others = cells[~in_typed & ~np.repeat(np.isin(range(dialect.width), list(kept)), len(rows))]
    marks = decimal_marks(cells[in_typed]) or ({"."} if dialect.separator == "," else set())
    # It takes the text of the other columns to tell what 1,234 is.
    if len(marks) > 1 or fitting(others, f"{ambiguous('.')}|{ambiguous(',')}").any():
        return None
    return Form(layout, np.flatnonzero(typed).tolist(), "".join(marks)) if typed.any() else None


@dataclass
class _Body:
    file: BinaryIO
    path: Path
    dialect: Dialect
    layout: Layout
    typed: list[int]
    mark: str

    def read(self) -> tuple[Layout, pd.DataFrame]:
        """Each block goes straight to its place, so that the numbers are held but once."""
        blocks, turn, notes = self._blocks(), Lock(), dict[str, None]()
        rows, blank = blocks[-1].first + blocks[-1].rows, list[int]()
        numbers = np.empty((len(self.typed), rows))
        others = [at for at in range(self.dialect.width) if at not in self.typed]

        def parse(block: Block) -> list[pa.ChunkedArray]:
            with turn:
                self.file.seek(block.offset)
                data = self.file.read(block.size)
            try:
                columns = self._parsed(data)
            except pa.ArrowInvalid:
                data, said = self._without_remarks(data, ends=block is blocks[-1])
                columns = self._parsed(data)
                notes.update(dict.fromkeys(said))
            if len(columns[0]) != block.rows:
                raise pa.ArrowInvalid("a cell holds a line break")
            for room, at in zip(numbers, self.typed, strict=True):
                room[block.first : block.first + block.rows] = columns[at].to_numpy()
            if all(columns[at].null_count for at in self.typed):  # n/a, n/a is a lost sample
                padding = f' \t"{self.dialect.separator}'.encode()
                lines = enumerate(data.splitlines(), block.first)
                blank.extend(at for at, line in lines if not line.strip(padding))
            return [columns[at] for at in others]

        texts = in_threads(parse, blocks)
        columns = dict(zip(self.typed, numbers, strict=True))
        for at, parts in zip(others, zip(*texts, strict=True), strict=True):
            chunks = [chunk for part in parts for chunk in part.chunks]
            columns[at] = _TEXT.__from_arrow__(pa.chunked_array(chunks))
        index = pd.RangeIndex(self.layout.start, self.layout.start + rows)
        body = pd.DataFrame(dict(sorted(columns.items())), index, copy=False)
        layout = replace(self.layout, notes=(*self.layout.notes, *notes))
        return layout, without_rows(body, np.sort(blank))

    def _blocks(self) -> list[Block]:
        blocks, first, offset = [], 0, self.file.tell()
        while data := self.file.read(BLOCK):
            rest = b"" if data.endswith(b"\n") else self.file.readline()
            ends = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
            blocks.append(Block(offset, len(data) + len(rest), first, ends + (data[-1:] != b"\n")))
            first, offset = first + blocks[-1].rows, offset + blocks[-1].size
        return blocks

    def _types(self) -> dict[str, pa.DataType]:
        number = pa.float64() if self.mark else pa.int64()
        types = dict.fromkeys(map(str, range(self.dialect.width)), pa.large_string())
        return types | dict.fromkeys(map(str, self.typed), number)

    def _parsed(self, data: bytes) -> list[pa.ChunkedArray]:
        data, types = whole_lines(data, self.dialect), self._types()
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=list(types), use_threads=False, block_size=len(data)
            ),
            pyarrow.csv.ParseOptions(delimiter=self.dialect.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=types, null_values=_GAPS, decimal_point=self.mark or "."
            ),
        ).columns

    def _without_remarks(self, data: bytes, ends: bool) -> tuple[bytes, list[str]]:
        """With blank rows in their place; and notes."""
        grid = grid_of(as_utf8(data, self.path), self.dialect, self.path)
        rows, notes = without_remarks(without_blank_rows(grid), self.layout, self.path, ends)
        own, beyond = rows.iloc[:, : self.dialect.width], rows.iloc[:, self.dialect.width :]
        if own.isna().any(axis=None) or (beyond.fillna("") != "").any(axis=None):
            raise pa.ArrowInvalid("rows of another length")
        blanked = own.reindex(grid.index, fill_value="")
        text = blanked.to_csv(sep=self.dialect.separator, header=False, index=False)
        return text.encode(), notes
