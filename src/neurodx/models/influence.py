"""Reasons for a classifier that has no rules to show: which features moved its answer most."""

from typing import Any

import numpy as np

from neurodx.explanation import Condition, Reason, Words
from neurodx.models.protocols import Explainer, PartlyReadable, Selective

SHOWN = 4
LEAST = 0.001  # a fall in probability that is worth a sentence
MOST_TRIED = 64  # features, one by one
CELLS_AT_ONCE = 4_000_000


def explain(model: Any, X: np.ndarray, words: Words, typical: np.ndarray) -> list[Reason]:
    """The model's own reasons, or else the features whose typical value would weaken its answer."""
    if isinstance(model, Explainer):
        return model.explain(X, words)
    typical = np.nan_to_num(typical)
    probabilities = model.predict_proba(X)
    answers, sureness = probabilities.argmax(axis=1), probabilities.max(axis=1)

    def weakened(groups: np.ndarray) -> np.ndarray:
        """Row × group × column numbers in; each answer's probability with a group made typical."""
        rows, flat = np.repeat(np.arange(len(X)), groups.shape[1]), np.concatenate(groups)
        found, at_once = np.empty(len(rows)), max(CELLS_AT_ONCE // X.shape[1], 1)
        for part in (slice(start, start + at_once) for start in range(0, len(rows), at_once)):
            changed = X[rows[part]]
            each = np.arange(len(changed))
            changed[each[:, None], flat[part]] = typical[flat[part]]
            found[part] = model.predict_proba(changed)[each, answers[rows[part]]]
        return found.reshape(len(X), -1)

    tried = np.tile(np.arange(X.shape[1]), (len(X), 1))
    if isinstance(model, Selective):
        tried = model.leading_features(X, MOST_TRIED)
    elif X.shape[1] > MOST_TRIED:
        # Kindred features lie side by side, so blocks of them show where to look.
        size = round((X.shape[1] / SHOWN) ** 0.5)
        blocks = np.pad(tried, [(0, 0), (0, -X.shape[1] % size)], "edge").reshape(len(X), -1, size)
        best = np.argsort(weakened(blocks).round(6), kind="stable")[:, :SHOWN]
        tried = blocks[0][best].reshape(len(X), -1)
    reasons = []
    for row, after in enumerate(weakened(tried[..., None])):
        answer, sure = answers[row], sureness[row]
        without = dict(zip(tried[row].tolist(), after, strict=True))
        ranked = sorted(without, key=lambda column: round(without[column], 6))[:SHOWN]
        shown = [column for column in ranked if without[column] < sure - LEAST]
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


def unreadable(model: Any, X: np.ndarray) -> tuple[str, ...]:
    """For one subject's segments, a sentence on what the reasons leave out, if anything."""
    share = model.unreadable_share(X) if isinstance(model, PartlyReadable) else 0
    sentence = (
        f"Of the support for this answer, {share:.0%} comes from fine patterns in the recording "
        "that cannot be put in words, and the rest from measures that have names."
    )
    return (sentence,) if round(share, 2) else ()
