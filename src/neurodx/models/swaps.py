"""Rows that differ from given ones in one value each, as the search for reasons asks of a model."""

from typing import NamedTuple

import numpy as np


class Swaps(NamedTuple):
    """Swap n is row `rows[n]` with `values[n]` in column `columns[n]`. No cell is named twice."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    def applied(self, X: np.ndarray) -> np.ndarray:
        changed = X[self.rows]
        changed[np.arange(len(changed)), self.columns] = self.values
        return changed
