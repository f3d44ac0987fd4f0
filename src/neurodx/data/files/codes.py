"""Marks for a missing value: those that `data.missing` names, and codes that nobody declared."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from neurodx.data.files.names import key
from neurodx.data.files.numbers import place_of
from neurodx.errors import UserError
from neurodx.text.wording import counted, listed

_PLAIN = r"[-+]?[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?"
_NINES = [9, 99, 999, 9999, 99999, 999999, 99.9, 99.99, 999.9, 999.99, 9999.9]
_OTHERS = [77, 88, 97, 98, 777, 888, 997, 998, 7777, 8888, 9997, 9998]
USUAL_CODES = np.array([sign * code for code in (*_NINES, *_OTHERS) for sign in (1, -1)])


def without_marks(table: pd.DataFrame, marks: Sequence[str]) -> pd.DataFrame:
    """With an empty cell for each mark. One such as `speed:99` holds in that column alone."""
    if not marks:
        return table
    parted = [mark.rpartition(":") for mark in marks]
    columns = []
    for name, cells in table.items():
        own = [mark for column, _, mark in parted if not column or key(column) == key(str(name))]
        columns.append(_emptied(cells, own) if own else cells)
    return pd.concat(columns, axis=1)


def _emptied(cells: pd.Series, marks: list[str]) -> pd.Series:
    """A number is a mark by its value, so that -999 also stands for -999,00."""
    numbers = _values(pd.Series(marks, dtype="str")).dropna()
    if cells.dtype.kind in "iuf":
        return cells.mask(cells.isin(numbers))
    text = cells.astype("str").str.strip().str.lower()
    words = [mark.strip().lower() for mark in marks]
    return cells.mask(text.isin(words) | _values(text).isin(numbers), "")


def _values(text: pd.Series) -> pd.Series:
    plain = text.str.replace(",", ".").str.replace("−", "-")
    return plain.where(plain.str.fullmatch(_PLAIN)).astype("float64[pyarrow]").astype(float)


def refuse_codes(columns: Mapping[str, np.ndarray], table: pd.DataFrame, otherwise: str) -> None:
    """`otherwise` is the remedy if the value is real."""
    for name, values in columns.items():
        if codes := codes_in(values):
            coded = np.isin(values, codes)
            raise UserError(
                f"{place_of(table, np.argmax(coded))}: {listed(map(_written, codes))} in column "
                f"'{name}' ({counted(coded.sum(), 'cell')}) looks like a code, for the others run "
                f"from {np.nanmin(values[~coded]):.4g} to {np.nanmax(values[~coded]):.4g}. "
                f"If it means missing, add {_setting(name, codes, columns.values())}; "
                f"if it is real, {otherwise}."
            )


def _setting(name: str, codes: list[float], columns: Iterable[np.ndarray]) -> str:
    """For this column alone where the code, such as 99, is a real value in another."""
    real = any(set(each[np.isin(each, codes)]) - set(codes_in(each)) for each in columns)
    marks = [f'"{name}:{_written(code)}"' if real else _written(code) for code in codes]
    return f"'data.missing=[{','.join(marks)}]'"


def _written(code: float) -> str:
    return np.format_float_positional(code, trim="-")


def codes_in(values: np.ndarray) -> list[float]:
    """Whole numbers at an end of the column, far from all the rest."""
    ends = [np.fmin.reduce(values), np.fmax.reduce(values)]
    suspects = [end for end in ends if end in USUAL_CODES or (end % 1 == 0 and end != 0)]
    if not suspects:
        return []
    known = values[~np.isnan(values)]
    distinct, counts = np.unique(known, return_counts=True)
    usual = np.isin(distinct, USUAL_CODES)
    found = set()
    for end in suspects:
        rest = distinct[~usual & (distinct != end)]
        if len(rest) < (2 if end in USUAL_CODES else 5):
            continue
        for at in np.flatnonzero(usual | (distinct == end)):
            if _is_code(distinct[at], counts[at], rest):
                found.add(float(distinct[at]))
    return sorted(found)


def _is_round(value: float) -> bool:
    """As people choose a number (1000, 555), or as a device ends its range (255, 32767)."""
    whole = int(abs(value))
    return len(set(str(whole).rstrip("0"))) == 1 or whole & (whole + 1) == 0


def _is_code(value: float, count: int, rest: np.ndarray) -> bool:
    """The less it looks like a code, the further off it must lie, and the more often."""
    low, high = rest[0], rest[-1]
    ranges_away = max(low - value, value - high) / (high - low)
    if 0 < value < 1.5 * high or 1.5 * low < value < 0:
        return False  # 99 is no code among percentages near it
    if value not in USUAL_CODES:
        alone_below_zero = value < 0 < low and ranges_away > 1
        return count >= 3 and (alone_below_zero or (_is_round(value) and ranges_away > 10))
    if abs(value) < 10:
        among_scores = (rest % 1 == 0).all()  # for 9 among seconds may be a long pause
        return count >= 3 and ranges_away > 1 and (value < 0 or among_scores)
    return value < 0 <= low or ranges_away > (1 if count > 1 else 3)
