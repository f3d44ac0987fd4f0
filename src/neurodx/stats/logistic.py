"""Logistic regression for the checks: hundreds of tiny fits at once, which is slow one by one."""

import numpy as np

STEPS, TOLERANCE = 50, 1e-4


def logistic(
    X: np.ndarray, truth: np.ndarray, weights: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """The coefficients, … × input × class but the first, by Newton's method.

    `X` is … × subject × input, `truth` subject × class and `weights` … × subject. Each input has
    its ridge penalty, which is the same for every class.
    """
    inputs, free = X.shape[-1], truth.shape[1] - 1
    ridge = np.kron(np.eye(free) - 1 / (free + 1), np.diag(penalties + 1e-9))
    same_class = np.kron(np.eye(free), np.ones((inputs, inputs)))
    weighted = (weights[..., None] * X).swapaxes(-1, -2)
    batch = weighted.shape[:-2]
    flat = np.zeros((*batch, free * inputs, 1))
    for _ in range(STEPS):
        fitted = probabilities(X, flat.reshape(*batch, free, inputs).swapaxes(-1, -2))[..., 1:]
        gradient = (weighted @ (truth[:, 1:] - fitted)).swapaxes(-1, -2).reshape(flat.shape)
        spread = (fitted[..., None] * X[..., None, :]).reshape(*batch, len(truth), -1)
        curvature = np.tile(weighted @ spread, (free, 1)) * same_class
        curvature -= (weights[..., None] * spread).swapaxes(-1, -2) @ spread
        step = np.linalg.solve(curvature + ridge, gradient - ridge @ flat)
        flat += step
        if np.abs(step).max() < TOLERANCE:
            break
    return flat.reshape(*batch, free, inputs).swapaxes(-1, -2)


def probabilities(X: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """… × subject × class."""
    odds = np.exp(np.clip(X @ coefficients, -30, 30))
    odds = np.concatenate([np.ones((*odds.shape[:-1], 1)), odds], axis=-1)
    return odds / (odds @ np.ones((odds.shape[-1], 1)))


class Ranks:
    """Columns as ranks among training subjects, from -1 to 1, so that no outlier or unit matters.

    A gap is 0, and so is a column that never varies.
    """

    def __init__(self, values: np.ndarray) -> None:
        self.known, self.order = ~np.isnan(values.T), np.argsort(values.T, axis=1)
        ordered = np.take_along_axis(values.T, self.order, axis=1)
        starts = np.arange(values.shape[1])[:, None] * (len(values) + 1)
        pairs = list(zip(ordered, values.T, strict=True))
        # Where each value's run of ties starts and ends in the running counts of `among`.
        self.before = starts + [row.searchsorted(each) for row, each in pairs]
        self.after = starts + [row.searchsorted(each, "right") for row, each in pairs]
        self.end = starts + self.known.sum(axis=1, keepdims=True)

    def among(self, train: np.ndarray) -> np.ndarray:
        """Fold × column × subject, from fold × subject."""
        counts = np.zeros((len(train), len(self.order), train.shape[1] + 1), dtype=np.float32)
        np.cumsum(train[:, self.order], axis=2, out=counts[..., 1:])
        counts = counts.reshape(len(train), -1)
        before, after, total = (counts.take(at, 1) for at in (self.before, self.after, self.end))
        return (before + after - total) / np.maximum(total, 1) * self.known


def curved(ranks: np.ndarray) -> np.ndarray:
    """… × subject × input: a constant, the ranks, and their squares, for a class between others."""
    ones = np.ones((*ranks.shape[:-2], 1, ranks.shape[-1]))
    return np.concatenate([ones, ranks, ranks**2], axis=-2).swapaxes(-1, -2)
