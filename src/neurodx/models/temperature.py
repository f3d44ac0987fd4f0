"""Temperature scaling, which turns out-of-fold scores into probabilities."""

import numpy as np

from neurodx.models.weights import balanced

INVERSE_TEMPERATURES = np.geomspace(0.5, 20, 16)  # from scores between 0 and 1 to logits


def inverse_temperature(
    scores: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    candidates: np.ndarray = INVERSE_TEMPERATURES,
) -> tuple[np.ndarray, np.ndarray]:
    """For scores (… × row × class), the best candidate and its log-likelihood.

    As in Platt scaling the targets fall short of 1, so a few subjects never make for certainty.
    Without `weights` for the rows, all classes count the same.
    """
    classes = scores.shape[-1]
    weights = balanced(y)[y] if weights is None else weights
    targets = (np.eye(classes)[y] * len(y) + 1 / classes) / (len(y) + 1) * weights[:, None]
    # Class first, for NumPy is slow along a short last axis.
    logits = np.moveaxis(scores - scores.max(axis=-1, keepdims=True), -1, 0).copy()
    right, totals = np.tensordot(np.moveaxis(logits, 0, -1), targets), targets.sum(axis=1)
    fits = np.array(
        [b * right - np.log(np.exp(b * logits).sum(axis=0)) @ totals for b in candidates]
    )
    return candidates[fits.round(9).argmax(axis=0)], fits.max(axis=0)
