"""Reasons for a classifier that has no rules to show: which features moved its answer most."""

from typing import Any

import numpy as np

from neurodx.explanation import Condition, Reason, Words

SHOWN = 4
LEAST = 0.001  # a fall in probability that is worth a sentence
CELLS_AT_ONCE = 4_000_000


def explain(model: Any, X: np.ndarray, words: Words, typical: np.ndarray) -> list[Reason]:
    """The model's own reasons, or else the features whose typical value would weaken its answer."""
    if hasattr(model, "explain"):
        return model.explain(X, words)
    typical = np.nan_to_num(typical)
    probabilities = model.predict_proba(X)
    after = np.repeat(probabilities[:, None], X.shape[1], axis=1)
    cells, at_once = np.argwhere(typical != X), max(CELLS_AT_ONCE // X.shape[1], 1)
    for start in range(0, len(cells), at_once):
        rows, columns = cells[start : start + at_once].T
        one_made_typical = X[rows]
        one_made_typical[np.arange(len(rows)), columns] = typical[columns]
        after[rows, columns] = model.predict_proba(one_made_typical)
    reasons = []
    for row, answer in enumerate(probabilities.argmax(axis=1)):
        sure, without = probabilities[row, answer], after[row, :, answer]
        ranked = np.argsort(without.round(6), kind="stable")[:SHOWN]
        shown = [int(column) for column in ranked if without[column] < sure - LEAST]
        sentences = [
            f"The {words.features[column]} is {words.amount(column, X[row, column])}, "
            f"{'above' if X[row, column] > typical[column] else 'below'} the training cohort's "
            f"middle value of {words.amount(column, typical[column])}. At that value, "
            f"{words.classes[answer]} would fall from {sure:.1%} to {without[column]:.1%}."
            for column in shown
        ]
        fallback = "No single feature carries this answer: it rests on many together."
        reasons.append(Reason(tuple(sentences or [fallback]), tuple(map(Condition, shown))))
    return reasons
