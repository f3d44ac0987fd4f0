"""Joining what the folds add to a result table. Until then, rows stay plain arrays."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from neurodx.estimators.target import HeldOut, Rows, Tables
from neurodx.splitter import FINAL, Fold


def table_of(parts: Sequence[Rows]) -> pd.DataFrame:
    """The parts one below the other. A column that one lacks is empty there."""
    sizes = [max(len(each) for each in part.values() if np.ndim(each)) for part in parts]

    def whole(value: Any, size: int) -> np.ndarray:
        return np.full(size, value, dtype=object if isinstance(value, str) else None)

    names = list(dict.fromkeys(name for part in parts for name in part))
    names.sort(key=lambda name: name == "fold")  # It comes last.
    return pd.DataFrame(
        {
            name: np.concatenate(
                [whole(part.get(name, np.nan), n) for part, n in zip(parts, sizes, strict=True)]
            )
            for name in names
        }
    )


def tables_of(found: Iterable[tuple[Fold, str, Rows]]) -> Tables:
    """From the rows that each fold adds to each named table."""
    parts: dict[str, list[Rows]] = defaultdict(list)
    for fold, name, rows in found:
        keys = {"task": rows["task"], "method": rows["method"], "repeat": fold.repeat}
        parts[name].append({**keys, **rows, "fold": fold.number})
    return {name: table_of(rows) for name, rows in parts.items()}


def subjects_table(answers: Sequence[HeldOut], columns: Mapping[str, str]) -> pd.DataFrame:
    """`subjects.csv`. `columns` has those of one target, each with the field that it shows."""
    parts = []
    for each in answers:
        rows: Rows = {"task": each.task, "method": each.method, "repeat": each.repeat}
        rows |= {column: getattr(each, name) for column, name in columns.items()}
        if each.groups is not None:
            rows["group"] = each.groups
        parts.append(rows | {"fold": each.fold})
    return table_of(parts)


def held_out_fields(subjects: pd.DataFrame, columns: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """The reverse, for each task, method and repeat."""
    for (task, method, repeat), rows in subjects.groupby(["task", "method", "repeat"], sort=False):
        yield {
            "task": task,
            "method": method,
            "repeat": repeat,
            "fold": rows["fold"].to_numpy(),
            "groups": rows["group"].to_numpy() if "group" in rows else None,
            **{name: rows[column].to_numpy() for column, name in columns.items()},
        }


def pooled(table: pd.DataFrame, sums: list[str]) -> pd.DataFrame:
    """With these columns summed over the folds."""
    keys = [name for name in table if name not in (*sums, "fold")]
    return table.groupby(keys, sort=False, as_index=False)[sums].sum()


def last_fit(rows: pd.DataFrame) -> int:
    """The repeat of the fit on all subjects, if these rows have one, and else the first."""
    return FINAL if rows["repeat"].eq(FINAL).any() else 0


def of_history(history: dict[str, list[float]]) -> Rows:
    curves = {name: np.array(values) for name, values in history.items()}
    return {"epoch": np.arange(len(curves["train/loss"])), **curves}


def of_table(table: pd.DataFrame) -> Rows:
    return {str(name): column.to_numpy() for name, column in table.items()}
