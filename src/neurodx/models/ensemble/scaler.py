"""Columns of any unit and skew, brought to one footing without looking at the labels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neurodx.stats.summaries import quantiles

LIMIT = 3.0  # standard deviations
ENOUGH_ROWS = 256  # to tell a column's skew and spread


@dataclass(frozen=True, eq=False)
class Scaler:
    """A logarithm where it lessens the skew, then outliers pulled in, then z-scores."""

    columns: np.ndarray  # those that vary
    floors: np.ndarray  # the least value whose logarithm is taken; 0 where none is
    middles: np.ndarray
    widths: np.ndarray
    means: np.ndarray
    deviations: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray) -> Self:
        X = X[:: max(len(X) // ENOUGH_ROWS, 1)]
        columns = np.flatnonzero(np.ptp(X, axis=0) > 1e-12 * np.abs(X).max(axis=0))
        raw = X[:, columns]
        floors = raw.min(axis=0).clip(0) / 10
        floors[_skew(_logged(raw, floors)) > _skew(raw) - 1e-9] = 0
        values = _logged(raw, floors)
        lower, middles, upper = quantiles(values.T, [0.25, 0.5, 0.75])
        widths = 2 * np.maximum(upper - lower, np.ptp(values, axis=0) * 1e-6)
        scaler = cls(columns, floors, middles, widths, np.zeros(0), np.zeros(0))
        tamed = scaler._tamed(X)
        return replace(scaler, means=tamed.mean(axis=0), deviations=tamed.std(axis=0))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if not len(self.columns):
            return np.zeros((len(X), 1))
        return ((self._tamed(X) - self.means) / self.deviations).clip(-LIMIT, LIMIT)

    def _tamed(self, X: np.ndarray) -> np.ndarray:
        return np.arcsinh((_logged(X[:, self.columns], self.floors) - self.middles) / self.widths)


def _logged(values: np.ndarray, floors: np.ndarray) -> np.ndarray:
    return np.where(floors > 0, np.log(np.maximum(values, np.where(floors > 0, floors, 1))), values)


def _skew(values: np.ndarray) -> np.ndarray:
    centred = (values - values.mean(axis=0)) / np.ptp(values, axis=0)
    squares = centred * centred
    return np.abs((squares * centred).mean(axis=0)) / squares.mean(axis=0) ** 1.5
