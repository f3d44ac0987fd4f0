"""PS-Merge over a few conditions, chosen so that they hold for people not yet seen.

Among a few dozen subjects, some threshold always parts the classes by luck. So conditions are
judged on many synthetic samples that resemble the real ones, labelled by the ensemble. These only
choose the conditions: the rules themselves are merged from the real training subjects alone.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from neurodx.errors import UserError, require_count
from neurodx.models.ensemble import EnsembleClassifier
from neurodx.models.ensemble.scaler import Scaler
from neurodx.models.psmerge import RuleClassifier
from neurodx.models.psmerge.thresholds import chi_square

MOST_CONDITIONS = 8  # the search takes four times as long with each
SYNTHETIC = 1000  # samples
NOVELTY = 0.9  # of a synthetic sample: 0 copies a row, 1 keeps only the mean of its class
SHORTLIST = 24  # features
PLACES = np.linspace(0.06, 0.94, 23)  # the quantiles near which a threshold may lie
PRICE = 0.003  # the balanced accuracy that a further condition must bring


class FewRulesClassifier(RuleClassifier):
    """For descriptions. conditions: the most (feature, threshold) pairs that it may use."""

    def __init__(self, conditions: int = 6, random_state: int | None = None) -> None:
        self.conditions = conditions
        self.random_state = random_state

    thresholds, bins, encoding, select = "learned", 2, "thermometer", None
    ties, class_weight = "nearest", "balanced"

    def _conditions(
        self, X: np.ndarray, votes: np.ndarray, groups: ArrayLike | None
    ) -> tuple[np.ndarray, np.ndarray]:
        require_count("model.conditions", self.conditions)
        if self.conditions > MOST_CONDITIONS:
            raise UserError(
                f"model.conditions={self.conditions}: give {MOST_CONDITIONS} or fewer, "
                "or use model=psmerge."
            )
        scaler, y = Scaler.of(X), votes.argmax(axis=1)
        if not len(scaler.columns):
            return np.array([0]), X[0, :1]
        scaled = scaler(X)
        teacher = EnsembleClassifier(5, 10, self.random_state).fit(scaled, y, groups)
        synthetic = _synthetic_samples(scaled, y, check_random_state(self.random_state))
        beliefs = teacher.predict_proba(synthetic) / SYNTHETIC

        columns, thresholds, synthetic_bits = _candidates(X, scaler, synthetic, beliefs)
        real = _Sample((X[:, columns] > thresholds).astype(np.float32), votes)
        chosen = _search(real, _Sample(synthetic_bits.astype(np.float32), beliefs), self.conditions)
        return columns[chosen], thresholds[chosen]


def _synthetic_samples(X: np.ndarray, y: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """As many of each class, with the classes' means and their common covariance."""
    sizes = np.bincount(y)
    class_means = np.eye(len(sizes))[y].T @ X / sizes[:, None]
    residuals = X - class_means[y]

    # The classes take turns, and so do the rows of each, in random order.
    turns, classes = np.divmod(np.arange(SYNTHETIC), len(sizes))
    by_class = np.lexsort((random.random(len(y)), y))
    firsts = sizes.cumsum() - sizes
    originals = by_class[firsts[classes] + turns % sizes[classes]]

    freedom = max(len(y) - len(sizes), 1)
    mixtures = random.normal(size=(SYNTHETIC, len(y))) / np.sqrt(freedom)
    kept = np.sqrt(1 - NOVELTY**2) * residuals[originals]
    return class_means[classes] + kept + NOVELTY * mixtures @ residuals


def _candidates(
    X: np.ndarray, scaler: Scaler, synthetic: np.ndarray, beliefs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Conditions on the most telling features: columns, thresholds, and the synthetic bits."""
    merit = np.max([chi_square(synthetic > z, beliefs) for z in (-0.7, 0, 0.7)], axis=0)
    shortlist = np.argsort(-merit, kind="stable")[:SHORTLIST]  # among the scaled columns
    columns = scaler.columns[shortlist]
    # The synthetic samples are scaled, so the thresholds go through the scaler as rows.
    grid = np.repeat(X[:1], len(PLACES), axis=0)
    for column in columns:
        grid[:, column] = _thresholds(X[:, column])
    bits = synthetic[:, None, shortlist] > scaler(grid)[:, shortlist]
    return np.tile(columns, len(PLACES)), grid[:, columns].ravel(), bits.reshape(SYNTHETIC, -1)


def _thresholds(values: np.ndarray) -> np.ndarray:
    """Each lies midway between two neighbouring values."""
    distinct = np.unique(values)
    above = np.searchsorted(distinct, np.quantile(values, PLACES), side="right")
    above = above.clip(1, len(distinct) - 1)
    return (distinct[above - 1] + distinct[above]) / 2


@dataclass(frozen=True)
class _Sample:
    bits: np.ndarray  # row × candidate condition
    weights: np.ndarray  # row × class

    def tables(self, chosen: list[int]) -> np.ndarray:
        """Pattern × class × candidate: the weights, were the candidate added to those chosen."""
        rows, classes = self.weights.shape
        patterns = self.bits[:, chosen].astype(int) @ 2 ** np.arange(len(chosen))
        by_pattern = np.zeros((rows, 2 ** len(chosen), classes), dtype=np.float32)
        by_pattern[np.arange(rows), patterns] = self.weights
        high = np.tensordot(by_pattern, self.bits, (0, 0))
        low = by_pattern.sum(axis=0)[..., None] - high
        return np.concatenate([low, high])


def _search(real: _Sample, synthetic: _Sample, most: int) -> list[int]:
    """Add the best condition, then choose each again given the others; stop after two duds."""
    chosen: list[int] = []
    best, best_worth = chosen, -np.inf
    while len(chosen) < min(most, len(best) + 2):
        chosen, accuracy = _extended(real, synthetic, chosen)
        for _ in chosen[1:]:
            chosen, accuracy = _extended(real, synthetic, chosen[1:])
        if (worth := accuracy - PRICE * len(chosen)) > best_worth:
            best, best_worth = chosen, worth
    return best


def _extended(real: _Sample, synthetic: _Sample, chosen: list[int]) -> tuple[list[int], float]:
    """The conditions with one more, and how well the real rows' rules then do on the synthetic."""
    patterns = np.arange(2 ** (len(chosen) + 1))
    nearness = 1e-3 ** np.bitwise_count(patterns[:, None] ^ patterns)  # as the back-off does
    support = np.tensordot(nearness, real.tables(chosen).round(3), 1)
    answers = support == support.max(axis=1, keepdims=True)  # Tied classes share a pattern.
    right = (synthetic.tables(chosen) * answers).sum(axis=1) / answers.sum(axis=1)
    accuracy = right.sum(axis=0)
    return [*chosen, int(accuracy.argmax())], accuracy.max()
