"""Delimited text to a grid of cells."""

import csv
import gzip
import io
import logging
import re
from collections import Counter
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from bs4 import UnicodeDammit

from neurodx.data.files.formats import MOST_BYTES, decoding, is_gzip, refuse_oversize
from neurodx.data.files.layout import HEAD
from neurodx.data.files.numbers import is_number
from neurodx.errors import UserError

MOST_COLUMNS = 20_000

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it remarks on bytes that are no text


class Dialect(NamedTuple):
    separator: str
    width: int  # of most rows


def delimited_grid(path: Path) -> pd.DataFrame:
    """Every cell as text, indexed by row from 1. Cells that a short row lacks are NaN."""
    data = utf8_of(path)
    if not data or data.isspace():
        return pd.DataFrame()
    return grid_of(data, dialect_of(data, path), path)


def dialect_of(data: bytes, path: Path) -> Dialect:
    lines = _first_lines(data)
    separator = _separator(lines)
    lines = [" ".join(line.split()) for line in lines] if separator == " " else lines
    width = _usual_width(_split(lines, separator))[0]
    _refuse_width(width, path)
    return Dialect(separator, width)


def grid_of(data: bytes, dialect: Dialect, path: Path) -> pd.DataFrame:
    data = whole_lines(data, dialect)
    grid = _parse(data, *dialect, path)
    if b'"' in data and len(grid) < data.count(b"\n"):
        _refuse_open_quote(grid, *dialect, path)
    return grid


def whole_lines(data: bytes, dialect: Dialect) -> bytes:
    """Each with its end, and with single spaces where those part the cells."""
    if dialect.separator == " ":
        lines = re.sub(rb"(?m)^# +", b"#", data).splitlines()  # so that the # is no cell
        return b"".join(b" ".join(line.split()) + b"\n" for line in lines)
    return data if data.endswith(b"\n") else data + b"\n"


def bytes_of(path: Path) -> bytes:
    if not is_gzip(path):
        return path.read_bytes()
    with decoding(path, "gzip"), gzip.open(path) as file:
        data = file.read(MOST_BYTES + 1)
    refuse_oversize(len(data), path)
    return data


def utf8_of(path: Path) -> bytes:
    return as_utf8(bytes_of(path), path)


def as_utf8(data: bytes, path: Path) -> bytes:
    """GENEActiv pads its titles with zero bytes."""
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or ("\0" in text and re.search(r"[\1-\b]|\0.\0.\0[^\0]\0[^\0]", text)):
        raise UserError(f"{path}: not a text table. Save it as CSV (UTF-8), xlsx or Parquet.")
    return text.replace("\0", " ").encode()


def _first_lines(data: bytes) -> list[str]:
    """Enough to reach past any title. A wide table has no long one."""
    stream = filter(str.strip, io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))
    lines = list(islice(stream, HEAD // 4))
    return lines if sum(map(len, lines)) > 2**16 else [*lines, *islice(stream, HEAD - len(lines))]


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    return max(Counter(map(len, rows)).items(), key=lambda each: each[::-1], default=(1, 0))


def _separator(lines: list[str]) -> str:
    """The mark that splits most lines. Of several, the one that sets the most numbers free."""

    def merit(mark: str) -> tuple[int, int]:
        rows = _split(lines, mark)
        return sum(is_number(cell) for row in rows[-5:] for cell in row), _usual_width(rows)[1]

    marks = [mark for mark in "\t;|," if 2 * sum(mark in line for line in lines) >= len(lines)]
    if marks == [","] and not re.search(r"\D,|,\D", lines[len(lines) // 2]):
        marks.append(" ")  # all its commas may be decimal ones
    if len(marks) > 1:
        return max(marks, key=merit)
    return marks[0] if marks else next((mark for mark in "\t;|," if mark in lines[-1]), " ")


def _parse(data: bytes, separator: str, width: int, path: Path) -> pd.DataFrame:
    """Arrow reads the rows of the usual width, and hands over the few others."""
    names = [str(position) for position in range(width)]
    reading = pyarrow.csv.ReadOptions(column_names=names, block_size=min(len(data), 2**23))
    parsing = pyarrow.csv.ParseOptions(
        delimiter=separator, newlines_in_values=b'"' in data, ignore_empty_lines=False
    )
    types = dict.fromkeys(names, pa.large_string())
    options = reading, parsing, pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False)
    odd: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number] = row.text
        return "skip"

    try:
        table = pyarrow.csv.read_csv(pa.BufferReader(data), *options)
    except pa.ArrowInvalid:  # Arrow knows the number of a row only on one thread
        reading.use_threads, parsing.invalid_row_handler = False, set_aside
        table = pyarrow.csv.read_csv(pa.BufferReader(data), *options)
    rows = np.delete(np.arange(len(table) + len(odd) + 1), [0, *odd])
    text = pd.StringDtype("pyarrow", np.nan)
    columns = {at: text.__from_arrow__(cells) for at, cells in enumerate(table.columns)}
    grid = pd.DataFrame(columns, index=rows, copy=False)
    if not odd:
        return grid
    others = [_split([line], separator)[0] for line in odd.values()]
    _refuse_width(max(map(len, others)), path)
    padded = pd.DataFrame(dict(enumerate(zip_longest(*others))), index=list(odd), dtype=text)
    return pd.concat([grid, padded]).sort_index()


def _refuse_width(width: int, path: Path) -> None:
    if width > MOST_COLUMNS:
        raise UserError(f"{path}: {width:,} columns, and the limit is {MOST_COLUMNS:,}.")


def _refuse_open_quote(grid: pd.DataFrame, separator: str, width: int, path: Path) -> None:
    """A quote that is never closed swallows the rows below it."""
    for _, cells in grid.items():
        for row, cell in cells[cells.str.contains("\n", regex=False)].items():
            if any(line.count(separator) >= max(width - 1, 1) for line in cell.split("\n")[1:]):
                raise UserError(f'{path}, row {row}: a quote (") is not closed. Remove it.')
