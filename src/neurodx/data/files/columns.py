"""Columns of numbers that a reader asks for by name, and series of numbered columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.files.names import find, key
from neurodx.data.files.numbers import is_wide, number_columns, place_of
from neurodx.data.files.tables import Table
from neurodx.data.threads import blocks_of, in_threads
from neurodx.errors import UserError
from neurodx.text.wording import listed

_NUMBERED = re.compile(r"(\D*?)((?:^-)?\d+(?:[.,]\d+)?)(\D*)")


def numbered(columns: Iterable[str], like: str = "") -> list[str]:
    """A series such as t0, t1, … in the order of its numbers: the longest, or that of `like`."""
    series: dict[tuple[str, str], list[tuple[float, str]]] = defaultdict(list)
    for name in columns:
        if parts := _NUMBERED.fullmatch(key(name)):
            series[parts[1], parts[3]].append((float(parts[2].replace(",", ".")), name))
    longest = max(series.values(), key=len, default=[])
    if parts := _NUMBERED.fullmatch(key(like)):
        longest = series[parts[1], parts[3]]
    return [name for _, name in sorted(longest)] if len(longest) > 1 else []


def matching(wanted: Sequence[str], columns: Iterable[str]) -> set[str]:
    """The columns that these names stand for, with * for any text and ? for one character."""
    plain = set(map(key, wanted))
    wild = [_loose(name).replace("[", "[[]") for name in wanted if {"*", "?"} & set(name)]

    def fits(name: str) -> bool:
        return key(name) in plain or any(fnmatchcase(_loose(name), each) for each in wild)

    # A name that the header has twice stands for both columns.
    return {name for name in columns if fits(name) or fits(re.sub(r" \(\d+\)$", "", name))}


def _loose(name: str) -> str:
    return name.casefold().replace("_", " ")


def needed_columns(table: pd.DataFrame, names: Sequence[str], place: str) -> pd.DataFrame:
    """These columns, in this order and spelling."""
    spelling = {key(name): name for name in table}
    if missing := [name for name in names if key(name) not in spelling]:
        others = [name for name in table if not find(name, names)]
        close = get_close_matches(missing[0], others, n=1)
        hint = f"Rename '{close[0]}' if that is it." if close else f"The file has {listed(table)}."
        raise UserError(f"{place}: missing column {listed(missing)}, which the model needs. {hint}")
    return table[[spelling[key(name)] for name in names]].set_axis(list(names), axis=1)


def needed_numbers(
    table: pd.DataFrame, names: Sequence[str], place: str, decimal: str | None = None
) -> dict[str, np.ndarray]:
    return number_columns(needed_columns(table, names, place), decimal, strict=True)


def stacked(columns: Sequence[np.ndarray], order: np.ndarray | slice) -> np.ndarray:
    """Row × column, with the rows in this order."""
    values = np.empty((len(columns[0]), len(columns)))

    def fill(block: slice) -> None:
        rows = block if isinstance(order, slice) else order[block]
        values[block] = np.array([column[rows] for column in columns]).T

    in_threads(fill, blocks_of(*values.shape))
    return values


def require_in_each(files: Mapping[Path, Table], table: pd.DataFrame, names: Sequence[str]) -> None:
    """An empty cell is a gap. A cell that is not there may have shifted the others."""
    for path, own in files.items():
        held = set(map(key, own.cells))
        if missing := [name for name in names if key(name) not in held]:
            raise UserError(
                f"{path}: no column {listed(missing)}, which other files have. "
                "Add it, drop it with data.ignore, or move this file out of the folder."
            )
    if is_wide(table) and not pd.isna(table.to_numpy()).any():
        return
    wanted = set(map(key, names))
    for name, cells in table.items():
        if key(name) in wanted and cells.dtype == "str" and cells.hasnans:
            raise UserError(
                f"{place_of(table, np.argmax(cells.isna()))}: the row ends before "
                f"column '{name}'. Complete it, with an empty cell for each missing value."
            )


def gaps_note(columns: Mapping[str, np.ndarray]) -> list[str]:
    gaps = {name: np.count_nonzero(np.isnan(values)) for name, values in columns.items()}
    where = [f"{name} ({count:,})" for name, count in gaps.items() if count]
    return [f"Missing values: {sum(gaps.values()):,}, in {listed(where)}."] if where else []
