"""Joining what the folds add to a result table. Until then, rows stay plain arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from neurodx.estimators.target import Rows


def table_of(parts: Sequence[Rows]) -> pd.DataFrame:
    """The parts one below the other. A column that one lacks is empty there."""
    sizes = [max(len(each) for each in part.values() if np.ndim(each)) for part in parts]

    def whole(value: Any, size: int) -> np.ndarray:
        return np.full(size, value, dtype=object if isinstance(value, str) else None)

    names = sorted(dict.fromkeys(name for part in parts for name in part), key="fold".__eq__)
    return pd.DataFrame(
        {
            name: np.concatenate(
                [whole(part.get(name, np.nan), n) for part, n in zip(parts, sizes, strict=True)]
            )
            for name in names
        }
    )


def pooled(table: pd.DataFrame, sums: list[str]) -> pd.DataFrame:
    """With these columns summed over the folds."""
    keys = [name for name in table if name not in (*sums, "fold")]
    return table.groupby(keys, sort=False, as_index=False)[sums].sum()


def of_history(history: dict[str, list[float]]) -> Rows:
    curves = {name: np.array(values) for name, values in history.items()}
    return {"epoch": np.arange(len(curves["train/loss"])), **curves}


def of_table(table: pd.DataFrame) -> Rows:
    return {str(name): column.to_numpy() for name, column in table.items()}
