"""A score as a sum that a clinician can do by hand: a start, and a few measures' points."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neurodx.errors import require_count
from neurodx.explanation import Condition, Reason, Words
from neurodx.models.regression.pooling import PoolingRegressor, pooled, squared_correlations
from neurodx.stats.summaries import quantiles
from neurodx.text.wording import figure

TAIL = 0.05  # of the training values at each end, beyond which a measure adds no more
PENALTY = 2.0  # on the slopes of standardised measures, in people


class FewMeasuresRegressor(PoolingRegressor):
    """Forward selection, with as many measures as inner folds of whole people bear out.

    measures: the most that it may use.
    """

    def __init__(self, measures: int = 4, random_state: int | None = None) -> None:
        self.measures = measures
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
        recordings: ArrayLike | None = None,
    ) -> Self:
        require_count("model.measures", self.measures)
        values, scored, _ = self._validated(X, y, groups, clusters, recordings)
        means, most = pooled(values, scored.owners), min(self.measures, values.shape[1])
        low, typical, high = quantiles(means.T, [TAIL, 0.5, 1 - TAIL])
        centred = means.clip(low, high) - typical
        spreads = np.where(high > low, centred.std(axis=0), np.inf)
        scaled, scores, weights = centred / spreads, scored.scores, scored.weights
        outputs = np.full((most, len(means)), scores.mean())
        for out in scored.folds:
            columns, lines = _forward(scaled[~out], scores[~out], weights[~out], most)
            outputs[:, out] = lines[:, :1] + lines[:, 1:] @ scaled[out][:, columns].T
        size = 1 + int(scored.error(outputs).argmin())
        self.columns_, lines = _forward(scaled, scores, weights, size)
        self.start_, self.slopes_ = lines[-1, 0], lines[-1, 1:] / spreads[self.columns_]
        self.low_, self.typical_, self.high_ = (e[self.columns_] for e in (low, typical, high))
        return self._shrink(outputs[size - 1], scored)

    def rules(self, words: Words) -> pd.DataFrame:
        start = {"measure": "start", "points": float(self.shrinkage_(self.start_))}
        rows = [
            {
                "measure": words.features[column],
                "points": self.shrinkage_.slope * self.slopes_[at],
                "for each": words.units[column] or "unit",
                "above": self.typical_[at],
                "from": self.low_[at],
                "up to": self.high_[at],
            }
            for at, column in enumerate(self.columns_)
            if self.shrinkage_.slope * self.slopes_[at]
        ]
        return pd.DataFrame([start, *rows])

    def explain(self, X: np.ndarray, words: Words) -> list[Reason]:
        start = (
            f"A person with typical values gets {figure(float(self.shrinkage_(self.start_)), 3)}."
        )
        reasons = []
        for row, points in zip(X, self.shrinkage_.slope * self._points(X), strict=True):
            order = [at for at in np.argsort(-abs(points), kind="stable") if points[at]]
            sentences = [
                f"The {words.features[c]} is {words.amount(c, row[c])}, where "
                f"{words.amount(c, self.typical_[at])} is typical: that "
                f"{'adds' if points[at] > 0 else 'takes off'} {figure(abs(points[at]), 2)}."
                for at, c in zip(order, self.columns_[order], strict=True)
            ]
            conditions = tuple(map(Condition, self.columns_[order].tolist()))
            reasons.append(Reason((start, *sentences), conditions))
        return reasons

    def _points(self, means: np.ndarray) -> np.ndarray:
        return (means[:, self.columns_].clip(self.low_, self.high_) - self.typical_) * self.slopes_

    def _outputs(self, values: np.ndarray, owners: np.ndarray) -> np.ndarray:
        return self.start_ + self._points(pooled(values, owners)).sum(axis=1)


def _forward(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """The columns in the order of their choice, and the line after each: its start and slopes."""
    columns: list[int] = []
    lines, left = np.zeros((most, most + 1)), y
    for size in range(1, most + 1):
        merits = squared_correlations(X, left, weights)
        merits[columns] = -1
        columns.append(int(merits.argmax()))
        design = np.column_stack([np.ones(len(X)), X[:, columns]])
        system = design.T * weights @ design + np.diag([0, *[PENALTY] * size])
        line = np.linalg.solve(system, design.T * weights @ y)
        lines[size - 1, : size + 1], left = line, y - design @ line
    return np.array(columns), lines
