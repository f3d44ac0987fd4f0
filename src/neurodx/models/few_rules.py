"""PS-Merge over a few conditions, chosen so that they hold for people not yet seen.

Among a few dozen subjects, some threshold always parts the classes by luck. So the conditions are
those that best follow ridges' smooth scores, on many blends of two training rows. The blends only
choose the conditions: the rules themselves are merged from the real training subjects alone.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils import check_random_state

from neurodx.errors import UserError, require_count
from neurodx.models.cross_fitting import Subjects
from neurodx.models.ensemble.ridges import Ridges, f_statistic
from neurodx.models.ensemble.scaler import Scaler
from neurodx.models.psmerge import RuleClassifier
from neurodx.models.weights import balanced_by_subject
from neurodx.stats.summaries import quantiles

MOST_CONDITIONS = 8
SHORTLIST = 32, 100  # the fewest and the most features; between them, an eighth of all
PLACES = np.linspace(0.2, 0.8, 5)  # the quantiles near which a threshold may lie
ENOUGH_ROWS = 50  # to tell a column's outer tenths
BLENDS = 1000
SHARPNESS = 4  # from the ridges' scores to logits
PRICE = 0.01  # the share of the scores' variance that a further condition must explain
RARITY = 0.02  # holds back a condition that differs from those chosen in only a few rows
MOST_NEARNESS = 0.4


class FewRulesClassifier(RuleClassifier):
    """For descriptions. conditions: the most (feature, threshold) pairs that it may use."""

    def __init__(self, conditions: int = 6, random_state: int | None = None) -> None:
        self.conditions = conditions
        self.random_state = random_state

    thresholds, bins, encoding, select = "learned", 2, "thermometer", None
    ties, class_weight = "nearest", "balanced"

    def _nearness(self, subjects: int) -> float:
        """Six conditions make 64 patterns, so few people must also speak for similar ones."""
        # With more classes, a neighbouring pattern is more often another class's own.
        return min(MOST_NEARNESS, 4 / subjects**0.5) / max(len(self.classes_) - 1, 1)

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
        scaled, subjects = scaler(values), Subjects.of(y, groups, None, random)
        alike = np.full((1, scaled.shape[1]), 1 / scaled.shape[1])
        ridges = Ridges.solve(subjects.means(scaled), subjects.labels, alike)
        weights = balanced_by_subject(y, subjects.owners)
        pairs = random.choice(len(X), (2, BLENDS), p=weights / weights.sum())
        share = random.random((BLENDS, 1), dtype=np.float32)

        def blended(rows: np.ndarray) -> np.ndarray:
            return share * rows[pairs[0]] + (1 - share) * rows[pairs[1]]

        grid = _thresholds(values, y)
        met = (
            blended(scaled.astype(np.float32))[:, None] > scaler(grid).astype(np.float32)
        ).reshape(BLENDS, -1)
        targets = softmax(SHARPNESS * blended(ridges.scores(scaled).mean(axis=0)), axis=1)
        places, columns = np.divmod(
            _forward_selection(met, targets, self.conditions), scaled.shape[1]
        )
        columns = scaler.columns[columns]
        return shortlist[columns], grid[places, columns]


def _shortlist(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The columns that part the classes best, with their outer tenths pulled in."""
    low, high = quantiles(X[:: max(len(X) // ENOUGH_ROWS, 1)].T, [0.1, 0.9])
    is_rare = low == high  # such as a flag that few have
    low[is_rare], high[is_rare] = X[:, is_rare].min(axis=0), X[:, is_rare].max(axis=0)
    scaled = X.clip(low, high)
    scaled -= low
    scaled *= 3 / np.where(high > low, high - low, 1)
    return np.argsort(-f_statistic(scaled, y), kind="stable")[: np.clip(len(low) // 8, *SHORTLIST)]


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


def _forward_selection(met: np.ndarray, targets: np.ndarray, most: int) -> list[int]:
    """The columns of `met` that explain most of the targets by least squares, one after another."""
    bits = met.astype(np.float32)
    shares, left = bits.mean(axis=0), targets - targets.mean(axis=0)
    variances, least = shares * (1 - shares), PRICE * (left * left).sum() / len(bits)
    covariances = left.T.astype(np.float32) @ bits / len(bits)  # class × column
    chosen: list[int] = []
    loadings = np.zeros((0, len(shares)), dtype=np.float32)
    while len(chosen) < most:
        gains = (covariances**2).sum(axis=0) / (variances + RARITY)
        best = int(gains.argmax())
        if chosen and gains[best] <= least:
            break
        chosen.append(best)
        # Take what this column explains out of the others, as in Cholesky's method.
        shared = bits[:, best] @ bits / len(bits) - shares[best] * shares
        root = np.sqrt(variances[best] + 1e-9)
        loading = (shared - loadings[:, best] @ loadings) / root
        covariances = covariances - np.outer(covariances[:, best] / root, loading)
        variances, loadings = (variances - loading**2).clip(0), np.vstack([loadings, loading])
    return chosen
