"""PS-Merge over a few conditions, chosen so that they hold for people not yet seen.

Among a few dozen subjects, some threshold always parts the classes by luck. So conditions are
judged on many synthetic samples that resemble each class. These only choose the conditions: the
rules themselves are merged from the real training subjects alone.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from neurodx.errors import UserError, require_count
from neurodx.models.ensemble.ridges import f_statistic
from neurodx.models.ensemble.scaler import Scaler
from neurodx.models.psmerge import RuleClassifier
from neurodx.views.measures import quantiles

MOST_CONDITIONS = 8  # the search takes four times as long with each
SYNTHETIC = 1000  # samples
NOVELTY = 0.6  # of a synthetic sample: 0 copies a row, 1 keeps only the mean of its class
POOLED = 0.5  # the share of a class's covariance that is taken from all classes
SHRINKAGE = 2.0  # in multiples of the F statistic of noise
SHORTLIST = 24  # features
PLACES = np.linspace(0.2, 0.8, 7)  # the quantiles near which a threshold may lie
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
        y = votes.argmax(axis=1)
        shortlist = _shortlist(X, y)
        values = X[:, shortlist]
        scaler = Scaler.of(values)
        if not len(scaler.columns):
            return np.array([0]), X[0, :1]
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        synthetic, classes = _synthetic_samples(scaler(values), y, random)

        # Place × feature. The synthetic samples are scaled, so these go through the scaler too.
        grid = _thresholds(values, y)
        real_bits = (values[:, None] > grid)[..., scaler.columns]
        synthetic_bits = synthetic[:, None] > scaler(grid)
        truth = np.eye(votes.shape[1])[classes] / SYNTHETIC
        real, made_up = _Sample.of(real_bits, votes), _Sample.of(synthetic_bits, truth)
        places, columns = np.divmod(_search(real, made_up, self.conditions), len(scaler.columns))
        columns = scaler.columns[columns]
        return shortlist[columns], grid[places, columns]


def _shortlist(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The columns that part the classes best, with their outer tenths pulled in."""
    low, high = quantiles(X.T, [0.1, 0.9])
    is_rare = low == high  # such as a flag that few have
    low[is_rare], high[is_rare] = X[:, is_rare].min(axis=0), X[:, is_rare].max(axis=0)
    scaled = 3 * (X.clip(low, high) - low) / np.where(high > low, high - low, 1)
    return np.argsort(-f_statistic(scaled, y), kind="stable")[:SHORTLIST]


def _synthetic_samples(
    X: np.ndarray, y: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Samples and their classes: as many of each, with its mean and its covariance."""
    sizes = np.bincount(y)
    class_means = np.eye(len(sizes))[y].T @ X / sizes[:, None]
    residuals = X - class_means[y]
    classes = np.arange(SYNTHETIC) % len(sizes)
    # The shortlist's differences are partly luck, so the faint ones are shrunk.
    differences = class_means - X.mean(axis=0)
    luck = SHRINKAGE * (len(sizes) - 1) / f_statistic(X, y)
    samples = (class_means - differences * luck.clip(max=1))[classes]
    for code, size in enumerate(sizes):
        own, count = y == code, np.sum(classes == code)
        weights = POOLED / max(len(y) - len(sizes), 1) + (1 - POOLED) * own / max(size - 1, 1)
        root = np.linalg.qr(residuals * np.sqrt(weights)[:, None], mode="r")
        novel = NOVELTY * random.normal(size=(count, len(root))) @ root
        kept = np.sqrt(1 - NOVELTY**2) * residuals[own][random.integers(size, size=count)]
        samples[classes == code] += kept + novel
    return samples, classes


def _thresholds(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Place × column. Each lies midway between two neighbouring values."""
    sizes = np.bincount(y)
    ascending = np.argsort(np.eye(len(sizes))[y].T @ X / sizes[:, None], axis=0)
    # Where one class would end and the next begin, if the column parted them cleanly.
    borders = np.take_along_axis(np.sort(X, axis=0), sizes[ascending].cumsum(axis=0)[:-1] - 1, 0)
    near, top = np.vstack([borders, quantiles(X.T, PLACES.tolist())]), X.max(axis=0)
    is_above = (near[:, None] < X) | (top == X)
    below = np.where(is_above, X.min(axis=0), X).max(axis=1)
    return (below + np.where(is_above, X, top).min(axis=1)) / 2


@dataclass(frozen=True)
class _Sample:
    bits: np.ndarray  # row × candidate condition
    weights: np.ndarray  # row × class

    @classmethod
    def of(cls, bits: np.ndarray, weights: np.ndarray) -> "_Sample":
        return cls(bits.reshape(len(bits), -1).astype(np.float32), weights)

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
