"""Cells to numbers, with a decimal point or a decimal comma."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from neurodx.data.files.names import GAPS, as_text, fitting
from neurodx.data.threads import in_threads
from neurodx.errors import UserError

NUMBER = r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
UNIT = "[mµ]?s|sec|min|%|°|deg|[cm]?m|k?g|Hz|N|[mµ]?V|(?:c?m|°|deg)/s"
WIDE = 100  # columns
_COMMON_GAPS = ["", "NA", "N/A"]
_SPACES = "\u00a0\u2009\u202f"
_TYPED_NUMBER = (
    rf"""['"(]?[-+−–]?(?:[0-9]{{1,3}}(?:[.,'’ {_SPACES}][0-9]{{3}})+(?:[.,][0-9]+)?|{NUMBER})"""
    rf"""[ {_SPACES}]?(?:{UNIT}|[")])?"""
)
_MARKS = {"point": ".", "comma": ","}
_OTHER = {".": ",", ",": "."}
# A notes column may hold a stray number. Past this share, it is the text that is astray.
_STRAY_NUMBERS = 0.1
_WORTH_THREADS = 20_000  # cells


def is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell.strip().replace("−", "-").rstrip("% ")) is not None


def counts_rows(cells: pd.Series) -> bool:
    """Consecutive integers, in any order. 001, 002, … are names."""
    text = as_text(cells).str.strip()
    if not text.str.fullmatch(r"0|[1-9][0-9]{0,17}").all():
        return False
    return bool((np.diff(np.sort(pc.cast(pa.array(text.array), pa.int64()))) == 1).all())


def require_decimal(decimal: str | None) -> None:
    if decimal not in (None, *_MARKS):
        raise UserError(f"data.decimal is '{decimal}'. Set it to point or comma.")


def place_of(cells: pd.Series | pd.DataFrame, position: int | np.integer) -> str:
    """Where a row came from. Tables are indexed by file and row."""
    return "{}, row {}".format(*cells.index[position])


def number_columns(
    table: pd.DataFrame, decimal: str | None = None, strict: bool = False
) -> dict[str, np.ndarray]:
    """The columns that hold numbers, with NaN for gaps. With `strict`, all of them have to."""
    if is_wide(table) and decimal != "comma" and (block := _plain_block(table)) is not None:
        return dict(zip(table, block, strict=True))
    read = partial(_numbers, decimal=decimal, strict=strict)
    each = in_threads if table.size > _WORTH_THREADS else map
    found = zip(table, each(read, [cells for _, cells in table.items()]), strict=True)
    columns = {name: values for name, values in found if values is not None}
    typed = [as_text(table[name]) for name in columns if table[name].dtype.kind not in "iuf"]
    if decimal is None and any(may_hold(cells, ",") for cells in typed):
        _refuse_ambiguous(typed)
    return columns


def is_wide(table: pd.DataFrame) -> bool:
    """Whether work on all its cells at once is quicker than work on each column."""
    return table.shape[1] > max(len(table), WIDE)


def _plain_block(table: pd.DataFrame) -> np.ndarray | None:
    """Column × row, if all is text and each cell is empty or a finite number with no comma."""
    if not all(isinstance(kind, pd.StringDtype) for kind in table.dtypes):
        return None
    cells = as_text(pd.Series(table.to_numpy().T.ravel(), dtype="str"))
    values = None if may_hold(cells, ",") else _cast(cells, _COMMON_GAPS)
    return None if values is None or np.isinf(values).any() else values.reshape(table.shape[::-1])


def number_block(cells: pd.DataFrame, place: str) -> np.ndarray:
    """A wide table that is all numbers. It is read as one column, which is far quicker."""
    flat = cells.to_numpy().ravel()
    rows = np.repeat(cells.index, cells.shape[1])
    if len(short := np.flatnonzero(pd.isna(flat))) and (cells.dtypes == "str").all():
        raise UserError(f"{place}, row {rows[short[0]]}: fewer cells than other rows. Complete it.")
    index = pd.MultiIndex.from_product([[place], rows])
    column = pd.DataFrame({"": flat}, index=index)
    return number_columns(column, strict=True)[""].reshape(cells.shape)


def _numbers(cells: pd.Series, decimal: str | None, strict: bool) -> np.ndarray | None:
    """None for a column of text. The quicker ways come first."""
    values: np.ndarray | None
    if cells.dtype.kind in "iuf":
        values = cells.to_numpy(dtype=np.float64, na_value=np.nan)
    else:
        text = as_text(cells)
        thousands = _OTHER[_MARKS[decimal]] if decimal else ""
        # The setting is saved with a model, and a later file may plainly use the other mark.
        if thousands and may_hold(text, thousands) and thousands not in decimal_marks(text):
            text = _ungroup(text.str.strip(), thousands, "{1,}", "?")
        if (values := _cast(text)) is None and (values := _cast(text, _COMMON_GAPS)) is None:
            values = _spelled(text.str.strip(), strict)
    if values is not None:
        _refuse(cells, np.isinf(values), "is not a finite number. Correct or empty the cell")
    return values


def _cast(cells: pd.Series, gaps: list[str] | None = None) -> np.ndarray | None:
    """For numbers as programs write them, with a point or a comma."""
    text = pa.array(cells.array)
    if gaps:
        text = pc.if_else(pc.is_in(text, pa.array(gaps, text.type)), None, text)
    if may_hold(cells, ","):
        text = pc.replace_substring(text, ",", ".")
    try:
        pc.cast(text[:64], pa.float64())  # Arrow goes on to the end after a failure, and slowly
        return np.asarray(pc.cast(text, pa.float64()))
    except pa.ArrowInvalid:
        return None


def plain_numbers(cells: pd.Series) -> np.ndarray | None:
    """As a device writes them. None if a cell is anything else."""
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(dtype=np.float64, na_value=np.nan)
    text = as_text(cells).str.strip()
    return _cast(text.mask(text.str.lower().isin(GAPS)))


def _spelled(cells: pd.Series, strict: bool) -> np.ndarray | None:
    """For numbers as people type them."""
    lower = cells.str.lower()
    gaps = lower.isin(GAPS)
    text = cells.mask(gaps)
    if (values := _cast(text)) is not None:
        return values
    if (gaps | lower.isin(["true", "false", "1", "0"])).all():
        return np.where(gaps, np.nan, lower.isin(["true", "1"]))
    shaped = cells.str.fullmatch(_TYPED_NUMBER)
    if not strict and shaped.sum() <= _STRAY_NUMBERS * (~gaps).sum():
        return None
    text = text.str.replace("[−–]", "-", regex=True).str.strip(f"'\"% {_SPACES}")
    text = text.str.replace(f"[ '’{_SPACES}]([0-9]{{3}})", r"\1", regex=True)
    for mark in _OTHER:  # sure to group thousands: it comes twice, or the other mark follows it
        text = _ungroup(_ungroup(text, mark, "{2,}", "?"), mark, "{1,}", "")
    remedy = "" if strict else ", or drop the column with data.ignore"
    wrong = ~(text.str.fullmatch(NUMBER) | gaps)
    if wrong.any() and re.fullmatch(r"<?([^\W\d]|[. /]){1,20}", word := cells[wrong].iloc[0]):
        remedy += f"""; if it means missing, add 'data.missing=["{word}"]'"""
    _refuse(cells, wrong, f"is not a plain number. Correct or empty the cell{remedy}")
    return _cast(text)


def _ungroup(text: pd.Series, mark: str, groups: str, fraction: str) -> pd.Series:
    shape = rf"[-+]?[1-9][0-9]{{0,2}}(?:\{mark}[0-9]{{3}}){groups}(?:\{_OTHER[mark]}[0-9]+)"
    grouped = text.str.fullmatch(shape + fraction)
    return text.mask(grouped, text.str.replace(mark, "", regex=False)) if grouped.any() else text


def may_hold(cells: pd.Series, mark: str) -> bool:
    """Looks through the bytes behind the cells, which is many times quicker than cell by cell."""
    buffers = (chunk.buffers()[2] for chunk in pa.chunked_array(pa.array(cells.array)).chunks)
    return any(mark.encode() in bytes(buffer or b"") for buffer in buffers)


def _refuse_ambiguous(columns: list[pd.Series]) -> None:
    """1,234 was read as a fraction. Its column, or else the table, has to bear that out."""
    shown = [decimal_marks(cells) for cells in columns]
    in_table = set().union(*shown)
    if "," not in in_table and not any(cells.str.contains(",").any() for cells in columns):
        return
    for cells, marks in zip(columns, shown, strict=True):
        for mark in _OTHER:
            if (marks or in_table) != {mark} and may_hold(cells, mark):
                cause = "may be a fraction or thousands. Name the file's decimal mark: "
                cause += "data.decimal=point or data.decimal=comma"
                _refuse(cells, cells.str.fullmatch(ambiguous(mark)), cause)


def ambiguous(mark: str) -> str:
    return rf"\s*[-+−]?[1-9][0-9]{{0,2}}\{mark}[0-9]{{3}}[\s%]*"


def decimal_marks(cells: pd.Series) -> set[str]:
    """The marks that a sample of the column uses in a way that cannot group thousands."""
    sample = cells.iloc[:: len(cells) // 5000 + 1]
    return {
        mark
        for mark in _OTHER
        if may_hold(sample, mark)
        and (
            fitting(sample, rf"[^\{mark}]*\{mark}[0-9][^.,]*") & ~fitting(sample, ambiguous(mark))
        ).any()
    }


def _refuse(cells: pd.Series, wrong: np.ndarray | pd.Series, cause: str) -> None:
    if wrong.any():
        first = np.argmax(wrong)
        shown = " ".join(str(cells.iloc[first]).split())[:40]
        column = "" if cells.name == "" else f" in column '{cells.name}'"
        raise UserError(f"{place_of(cells, first)}: '{shown}'{column} {cause}.")
