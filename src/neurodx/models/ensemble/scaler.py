"""Columns of any unit and skew, brought to one footing without looking at the labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from neurodx.models.swaps import Swaps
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
        positive = raw[:, floors > 0]
        floors[floors > 0] *= _skew(np.log(positive)) <= _skew(positive) - 1e-9
        values = _logged(raw, floors)
        lower, middles, upper = quantiles(values.T, [0.25, 0.5, 0.75])
        widths = 2 * np.maximum(upper - lower, np.ptp(values, axis=0) * 1e-6)
        tamed = np.arcsinh((values - middles) / widths)
        return cls(columns, floors, middles, widths, tamed.mean(axis=0), tamed.std(axis=0))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if not len(self.columns):
            return np.zeros((len(X), 1))
        values = _logged(X[:, self.columns], self.floors)
        values -= self.middles
        values /= self.widths
        np.arcsinh(values, out=values)
        values -= self.means
        values /= self.deviations
        return values.clip(-LIMIT, LIMIT, out=values)

    def swapped(self, swaps: Swaps) -> tuple[np.ndarray, Swaps]:
        """A mask of the swaps in its own columns, and those as swaps of what it gives."""
        own = np.isin(swaps.columns, self.columns)
        places = self.columns.searchsorted(swaps.columns[own])
        constants = self.floors, self.middles, self.widths, self.means, self.deviations
        one_row = Scaler(np.arange(len(places)), *(each[places] for each in constants))
        values = one_row(swaps.values[None, own])[0]
        return own, Swaps(swaps.rows[own], places, values)


def _logged(own: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """It may write over the array that it is given."""
    values, logged = own.astype(np.result_type(own, floors), copy=False), np.flatnonzero(floors)
    values[:, logged] = np.log(np.maximum(values[:, logged], floors[logged]))
    return values


def _skew(values: np.ndarray) -> np.ndarray:
    centred = (values - values.mean(axis=0)) / np.ptp(values, axis=0)
    squares = centred * centred
    return np.abs((squares * centred).mean(axis=0)) / squares.mean(axis=0) ** 1.5
