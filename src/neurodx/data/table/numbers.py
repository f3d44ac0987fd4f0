"""Cells to numbers, with a decimal point or a decimal comma."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from neurodx.data.table.names import as_text
from neurodx.errors import UserError

GAPS = ["", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "null", "none", "missing", "?", ".", "-"]
GAPS += ["--", "–", "—", "#n/a", "#div/0!", "#value!", "#num!", "#null!"]
_NUMBER = r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
_MARKS = {"point": ".", "comma": ","}
_OTHER = {".": ",", ",": "."}
# A notes column may hold a stray number. Past this share, it is the text that is astray.
_STRAY_NUMBERS = 0.1


def is_number(cell: str) -> bool:
    return re.fullmatch(_NUMBER, cell.strip().replace("−", "-").rstrip("% ")) is not None


def place_of(cells: pd.Series | pd.DataFrame, position: int | np.integer) -> str:
    """Where a row came from. Tables are indexed by file and row."""
    return "{}, row {}".format(*cells.index[position])


def number_columns(
    table: pd.DataFrame, decimal: str | None = None, strict: bool = False
) -> dict[str, np.ndarray]:
    """The columns that hold numbers, with NaN for gaps. With `strict`, all of them have to."""
    columns, wordy = {}, {}
    for name, cells in table.items():
        if (values := _plain(cells)) is None or (
            decimal == "comma" and cells.dtype.kind not in "iuf"
        ):
            wordy[name] = as_text(cells).str.strip()
            values = _spelled(wordy[name], decimal, strict)
        if values is not None:
            _refuse(cells, np.isinf(values), "is not a finite number. Correct or empty the cell")
            columns[name] = values
    if decimal is None and any(_with(wordy[name], ",").size for name in wordy.keys() & columns):
        texts = [wordy.get(name, table[name]) for name in columns]
        _refuse_ambiguous([as_text(cells) for cells in texts if cells.dtype.kind not in "iuf"])
    return columns


def number_block(cells: pd.DataFrame, place: str) -> np.ndarray:
    """A wide table that is all numbers. It is read as one column, which is far quicker."""
    flat = cells.to_numpy().ravel()
    rows = np.repeat(cells.index, cells.shape[1])
    if len(short := np.flatnonzero(pd.isna(flat))) and (cells.dtypes == "str").all():
        raise UserError(f"{place}, row {rows[short[0]]}: fewer cells than other rows. Complete it.")
    index = pd.MultiIndex.from_product([[place], rows])
    column = pd.DataFrame({"": flat}, index=index)
    return number_columns(column, strict=True)[""].reshape(cells.shape)


def _plain(cells: pd.Series) -> np.ndarray | None:
    """The quick way, for a column of nothing but numbers as programs write them."""
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(dtype=np.float64, na_value=np.nan)
    if cells.dtype == object:
        return None
    text = pa.array(cells)
    try:
        pc.cast(text[:64], pa.float64())  # Arrow goes on to the end after a failure, and slowly
        return np.asarray(pc.cast(text, pa.float64()))
    except pa.ArrowInvalid:
        return None


def _spelled(cells: pd.Series, decimal: str | None, strict: bool) -> np.ndarray | None:
    gaps = cells.str.lower().isin(GAPS)
    text = cells.mask(gaps)
    if decimal and _with(text, thousands := _OTHER[_MARKS[decimal]]).size:
        text = _ungroup(text, thousands, "{1,}", "?")
    if (values := _plain(text.str.replace(",", ".", regex=False))) is not None:
        return values
    text = text.str.replace("[−–]", "-", regex=True).str.strip("'\"% ")
    text = text.str.replace("([0-9])[ '’\u00a0\u2009\u202f]([0-9]{3})", r"\1\2", regex=True)
    for mark in _OTHER:  # sure to group thousands: it comes twice, or the other mark follows it
        text = _ungroup(_ungroup(text, mark, "{2,}", "?"), mark, "{1,}", "")
    numbers = text.str.fullmatch(_NUMBER)
    if not strict and numbers.sum() <= _STRAY_NUMBERS * (~gaps).sum():
        return None
    remedy = "" if strict else ", or drop the column with data.ignore"
    _refuse(cells, ~(numbers | gaps), f"is not a number. Correct or empty the cell{remedy}")
    return _plain(text.str.replace(",", ".", regex=False))


def _ungroup(text: pd.Series, mark: str, groups: str, fraction: str) -> pd.Series:
    shape = rf"[-+]?[1-9][0-9]{{0,2}}(?:\{mark}[0-9]{{3}}){groups}(?:\{_OTHER[mark]}[0-9]+)"
    grouped = text.str.fullmatch(shape + fraction)
    return text.mask(grouped, text.str.replace(mark, "", regex=False)) if grouped.any() else text


def _with(cells: pd.Series, mark: str) -> pd.Series:
    return cells[cells.str.contains(mark, regex=False)]


def _refuse_ambiguous(columns: list[pd.Series]) -> None:
    """1,234 was read as a fraction. Its column, or else the table, has to bear that out."""
    shown = [_decimal_marks(cells) for cells in columns]
    in_table = set().union(*shown)
    for cells, marks in zip(columns, shown, strict=True):
        for mark in _OTHER:
            if (marks or in_table) != {mark}:
                cause = "may be a fraction or thousands. Name the file's decimal mark: "
                cause += "data.decimal=point or data.decimal=comma"
                _refuse(cells, cells.str.fullmatch(_ambiguous(mark)), cause)


def _ambiguous(mark: str) -> str:
    return rf"[-+−]?[1-9][0-9]{{0,2}}\{mark}[0-9]{{3}} ?%?"


def _decimal_marks(cells: pd.Series) -> set[str]:
    """The marks that a sample of the column uses in a way that cannot group thousands."""
    sample = cells.iloc[:: len(cells) // 5000 + 1]
    return {
        mark
        for mark in _OTHER
        if (
            sample.str.fullmatch(rf"[^\{mark}]*\{mark}[0-9][^.,]*")
            & ~sample.str.fullmatch(_ambiguous(mark))
        ).any()
    }


def _refuse(cells: pd.Series, wrong: np.ndarray | pd.Series, cause: str) -> None:
    if wrong.any():
        first = np.argmax(wrong)
        shown = " ".join(str(cells.iloc[first]).split())[:40]
        column = "" if cells.name == "" else f" in column '{cells.name}'"
        raise UserError(f"{place_of(cells, first)}: '{shown}'{column} {cause}.")
