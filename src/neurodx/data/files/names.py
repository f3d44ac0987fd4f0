"""Names of columns, subjects and classes: what counts as the same name, and how it is spelled."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from neurodx.errors import UserError
from neurodx.text.wording import suggest

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_WHOLE = re.compile(r"(-?[0-9]+)(?:\.0+|,00?)")
GAPS = ["", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "null", "none", "missing", "?", ".", "-"]
GAPS += ["--", "–", "—", "#n/a", "#div/0!", "#value!", "#num!", "#null!", "#ref!", "#name?"]
_NO_LABEL = set(GAPS) - {"none"}  # a grade, as in none, mild and severe


def tidy(name: str) -> str:
    """The name as it looks: without stray spaces, invisible marks or quotes around it."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name).translate(_INVISIBLE)
    name = " ".join(name.replace("\0", " ").split())
    quoted = name.endswith('"') and re.fullmatch(r'=?"([^"]*)"', name)
    return quoted[1].strip() if quoted else name


@lru_cache(maxsize=2**15)
def key(name: str) -> str:
    """What two spellings of a column share: `Left Stride`, `left_stride` and `left-stride`."""
    plain = unicodedata.normalize("NFKC", tidy(name)).casefold()
    return re.sub(r"[ _]|(?<=\w)-(?=[^\W\d])", "", plain)


def words_in(name: str) -> str:
    """So that amyloid holds no id, and caudate no date."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_|(?<=\w)(?=#)", " ", name).casefold()


def find(name: str, columns: Iterable[str]) -> str | None:
    wanted = key(name)
    return next((column for column in columns if key(column) == wanted), None)


def require(name: str, columns: Iterable[str], setting: str, place: object, also: str = "") -> str:
    if (column := find(name, columns)) is None:
        raise UserError(no_such_column(name, columns, setting, place, also))
    return column


def no_such_column(
    name: str, columns: Iterable[str], setting: str, place: object, also: str = ""
) -> str:
    return (
        f"{place}: no column '{name}'. {suggest(name, columns)} "
        f"Rename the column, or set data.{setting} to its name{also}."
    )


def names_in(setting: Iterable[object] | float | None) -> tuple[str, ...]:
    """A setting that lists columns may also be one name, or empty."""
    if isinstance(setting, str | int | float):
        return (str(setting),)
    return tuple(map(str, setting or ()))


def cell_text(cell: object) -> str:
    """A whole number has no decimals, so that subject 7 is not 7.0."""
    if (
        cell is None
        or cell is pd.NA
        or cell is pd.NaT
        or (isinstance(cell, float) and cell != cell)
    ):
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float | np.floating) else str(cell)


def as_text(cells: pd.Series) -> pd.Series:
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.astype("str").fillna("")
    return cells.astype(object).map(cell_text).astype("str")


def fitting(cells: pd.Series, pattern: str) -> np.ndarray:
    """Which cells of text it matches as a whole. pandas would study the pattern at each call."""
    found = pc.match_substring_regex(pa.array(cells.array), f"^(?:{pattern})$")
    return np.asarray(found.fill_null(False))


def as_names(cells: pd.Series) -> pd.Categorical:
    """Tidy names. Each distinct one is worked on once, however many rows hold it."""
    codes, found = pd.factorize(cells, use_na_sentinel=False)
    merged, names = pd.factorize(pd.Index([name_in(cell) for cell in found], dtype="str"))
    return pd.Categorical.from_codes(merged[codes], names)


def name_in(cell: object) -> str:
    """107.0 is 107, as a program wrote it. 1.10 is not 1.1, and 007 is not 7."""
    name = tidy(cell_text(cell))
    return whole[1] if (whole := _WHOLE.fullmatch(name)) else name


def first_rows(codes: np.ndarray) -> np.ndarray:
    """Where each code first stands. They are numbered in that order, as `as_names` does."""
    highest = np.maximum.accumulate(codes)
    return np.flatnonzero(np.append(True, highest[1:] > highest[:-1]))


def as_labels(cells: pd.Series) -> pd.Categorical:
    """Class names in one spelling each, and "" for no label.

    The spelling that two thirds of the rows use is kept. Failing that, lower case is preferred.
    """
    names = as_names(cells)
    spellings: dict[str, dict[str, int]] = defaultdict(dict)
    for name, count in names.value_counts().items():
        spellings[name.casefold()][name] = count
    usual = {folded: _usual(counts) for folded, counts in spellings.items()}
    usual.update(dict.fromkeys(_NO_LABEL, ""))
    merged, labels = pd.factorize(pd.Index([usual[name.casefold()] for name in names.categories]))
    return pd.Categorical.from_codes(merged[names.codes], labels)


def _usual(counts: dict[str, int]) -> str:
    most = 2 * sum(counts.values()) / 3
    return max(counts, key=lambda name: (counts[name] >= most, name.islower(), counts[name], name))
