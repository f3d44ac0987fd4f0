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
    rows = max(CELLS_AT_ONCE // X.shape[1] ** 2, 1)
    return [
        reason
        for start in range(0, len(X), rows)
        for reason in _influences(model, X[start : start + rows], words, typical)
    ]


def _influences(model: Any, X: np.ndarray, words: Words, typical: np.ndarray) -> list[Reason]:
    rows, columns = X.shape
    probabilities = model.predict_proba(X)
    one_made_typical = np.where(np.eye(columns, dtype=bool), typical, X[:, None, :])
    after = model.predict_proba(one_made_typical.reshape(-1, columns)).reshape(rows, columns, -1)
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
