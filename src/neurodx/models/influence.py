"""For a model that has no rules to show: which features carry its answer."""

from collections.abc import Callable
from typing import Any

import numpy as np

from neurodx.models.protocols import Selective, Swapping, has_probabilities
from neurodx.models.swaps import Swaps

LEAST = 0.005  # a fall in support that is worth a sentence
MOST_TRIED = 64  # features, one by one
ALIKE = 0.9  # a correlation from which two features say the same
CELLS_AT_ONCE = 4_000_000


def log_odds(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    own = probabilities[np.arange(len(classes)), classes]
    return np.log((own + 1e-3) / (1 + 1e-3 - own))


def influential(
    model: Any,
    X: np.ndarray,
    others: np.ndarray,
    answers: np.ndarray,
    most: int,
    support: Callable[[np.ndarray, np.ndarray], np.ndarray] = log_odds,
) -> list[list[int]]:
    """For each row, the columns whose value in `others` would most lower its answer's support.

    `support` is given the model's probabilities or, where it has none, its estimates.
    """
    ask = model.predict_proba if has_probabilities(model) else model.predict

    def swapped(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The support of each of these rows, with its group of columns from `others`."""
        values = others[rows[:, None], columns]
        if isinstance(model, Swapping) and columns.shape[1] == 1:
            asked, places = np.unique(rows, return_inverse=True)
            swaps = Swaps(places, columns[:, 0], values[:, 0])
            return support(model.predict_swapped(X[asked], swaps), answers[rows])
        changed = X[rows]
        np.put_along_axis(changed, columns, values, axis=1)
        return support(ask(changed), answers[rows])

    def falls(groups: np.ndarray) -> np.ndarray:
        """Row × group × column numbers in; the fall for each row and group out."""
        rows, columns = np.repeat(np.arange(len(X)), groups.shape[1]), np.concatenate(groups)
        after, at_once = before[rows], max(CELLS_AT_ONCE // X.shape[1], 1)
        changing = np.flatnonzero(differs[rows[:, None], columns].any(axis=1))
        for start in range(0, len(changing), at_once):
            part = changing[start : start + at_once]
            after[part] = swapped(rows[part], columns[part])
        return (before[rows] - after).reshape(len(X), -1).round(4)

    before, differs = support(ask(X), answers), np.not_equal(X, others)
    tried = np.tile(np.arange(X.shape[1]), (len(X), 1))
    selective = model if isinstance(model, Selective) else None
    if selective is not None:
        tried = model.leading_features(X, MOST_TRIED)
    elif X.shape[1] > MOST_TRIED:
        # Kindred features lie side by side, so blocks of them show where to look.
        size = round((X.shape[1] / most) ** 0.5)
        blocks = np.pad(tried, [(0, 0), (0, -X.shape[1] % size)], "edge").reshape(len(X), -1, size)
        best = np.argsort(-falls(blocks), kind="stable")[:, :most]
        tried = blocks[0][best].reshape(len(X), -1)
    found = []
    for columns, fall in zip(tried, falls(tried[..., None]), strict=True):
        order = np.argsort(-fall, kind="stable")
        found.append(_distinct(selective, columns[order][fall[order] > LEAST], most))
    return found


def _distinct(model: Selective | None, columns: np.ndarray, most: int) -> list[int]:
    """The first few, without any that repeats an earlier one, as a median does a mean."""
    alike = columns[:, None] == columns
    if model is not None:
        alike |= abs(model.correlations(columns)) > ALIKE
    kept: list[int] = []
    for at, others in enumerate(alike):
        if len(kept) < most and not others[kept].any():
            kept.append(at)
    return columns[kept].tolist()
