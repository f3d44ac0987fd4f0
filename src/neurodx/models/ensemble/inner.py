"""The cross-validation inside a fit, which turns scores into probabilities."""

import numpy as np
from scipy.special import log_softmax

SHARPNESSES = np.geomspace(0.5, 20, 16)  # from scores to logits


def balance(y: np.ndarray) -> np.ndarray:
    """Weights under which all classes count the same."""
    sizes = np.bincount(y)
    return (sizes.mean() / sizes)[y]


def left_out(y: np.ndarray, folds: int) -> np.ndarray:
    """Fold × row, stratified. The rows come in random order; a class's only one stays in."""
    places = np.argsort(np.argsort(y, kind="stable"))
    return (places % folds == np.arange(folds)[:, None]) & (np.bincount(y)[y] > 1)


def calibrate(scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For out-of-fold scores (… × row × class), the best sharpness and its log-likelihood.

    As in Platt scaling the targets fall short of 1, so a few subjects never make for certainty.
    """
    classes = scores.shape[-1]
    targets = (np.eye(classes)[y] * len(y) + 1 / classes) / (len(y) + 1) * balance(y)[:, None]
    fits = np.array([np.tensordot(log_softmax(s * scores, axis=-1), targets) for s in SHARPNESSES])
    return SHARPNESSES[fits.round(9).argmax(axis=0)], fits.max(axis=0)
