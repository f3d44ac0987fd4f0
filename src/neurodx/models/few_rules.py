"""PS-Merge over a few conditions, chosen so that they hold for people not yet seen.

Among a few dozen subjects, some threshold always parts the classes by luck. So conditions are
judged on many made-up subjects who resemble the real ones, labelled by the ensemble. These only
choose the conditions: the rules themselves are merged from the real training subjects alone.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import check_random_state

from neurodx.errors import UserError, require_count
from neurodx.models.ensemble import EnsembleClassifier
from neurodx.models.ensemble.scales import Scales
from neurodx.models.psmerge import RuleClassifier
from neurodx.models.psmerge.thresholds import chi_square

MOST_CONDITIONS = 8  # the search takes four times as long with each
LOOKALIKES = 1000
NOVELTY = 0.9  # of a lookalike: 0 copies a subject, 1 keeps only the mean of its class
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

    def _conditions(self, X: np.ndarray, votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        require_count("model.conditions", self.conditions)
        if self.conditions > MOST_CONDITIONS:
            raise UserError(
                f"model.conditions={self.conditions}: give {MOST_CONDITIONS} or fewer, "
                "or use model=psmerge."
            )
        scales, y = Scales.of(X), votes.argmax(axis=1)
        if not len(scales.columns):
            return np.array([0]), X[0, :1]
        scaled = scales(X)
        teacher = EnsembleClassifier(5, 10, self.random_state).fit(scaled, y)
        lookalikes = _lookalikes(scaled, y, check_random_state(self.random_state))
        beliefs = teacher.predict_proba(lookalikes) / LOOKALIKES

        merit = np.max([chi_square(lookalikes > z, beliefs) for z in (-0.7, 0, 0.7)], axis=0)
        shortlist = np.argsort(-merit, kind="stable")[:SHORTLIST]
        grid = np.repeat(X[:1], len(PLACES), axis=0)
        for column in scales.columns[shortlist]:
            grid[:, column] = _thresholds(X[:, column])
        columns = np.tile(scales.columns[shortlist], len(PLACES))
        thresholds = grid[:, scales.columns[shortlist]].ravel()
        made_up = lookalikes[:, None, shortlist] > scales(grid)[:, shortlist]
        chosen = _search(
            _Crowd((X[:, columns] > thresholds).astype(np.float32), votes),
            _Crowd(made_up.reshape(LOOKALIKES, -1).astype(np.float32), beliefs),
            self.conditions,
        )
        return columns[chosen], thresholds[chosen]


@dataclass(frozen=True)
class _Crowd:
    bits: np.ndarray  # row × candidate condition
    weights: np.ndarray  # row × class

    def tables(self, chosen: list[int]) -> np.ndarray:
        """Pattern × class × candidate: the weights, were the candidate added to those chosen."""
        rows, classes = self.weights.shape
        patterns = self.bits[:, chosen].astype(int) @ 2 ** np.arange(len(chosen))
        spread = np.zeros((rows, 2 ** len(chosen), classes), dtype=np.float32)
        spread[np.arange(rows), patterns] = self.weights
        high = np.tensordot(spread, self.bits, (0, 0))
        return np.concatenate([spread.sum(axis=0)[..., None] - high, high])


def _search(real: _Crowd, made_up: _Crowd, most: int) -> list[int]:
    """Add the best condition, then choose each again given the others; stop after two duds."""
    chosen: list[int] = []
    best, record = chosen, -np.inf
    while len(chosen) < min(most, len(best) + 2):
        chosen, accuracy = _extended(real, made_up, chosen)
        for _ in chosen[1:]:
            chosen, accuracy = _extended(real, made_up, chosen[1:])
        if (worth := accuracy - PRICE * len(chosen)) > record:
            best, record = chosen, worth
    return best


def _extended(real: _Crowd, made_up: _Crowd, chosen: list[int]) -> tuple[list[int], float]:
    """The conditions with one more, and how well the real subjects' rules then do on the others."""
    patterns = np.arange(2 ** (len(chosen) + 1))
    nearness = 1e-3 ** np.bitwise_count(patterns[:, None] ^ patterns)  # as the back-off does
    support = np.tensordot(nearness, real.tables(chosen).round(3), 1)
    answers = support == support.max(axis=1, keepdims=True)
    accuracy = ((made_up.tables(chosen) * answers).sum(axis=1) / answers.sum(axis=1)).sum(axis=0)
    return [*chosen, int(accuracy.argmax())], accuracy.max()


def _lookalikes(X: np.ndarray, y: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """As many of each class, with the classes' means and their common covariance."""
    sizes = np.bincount(y)
    means = (np.eye(len(sizes))[y].T @ X / sizes[:, None])[y]
    residuals, kinds = X - means, np.arange(LOOKALIKES) % len(sizes)
    within = np.arange(LOOKALIKES) // len(sizes) % sizes[kinds]
    models = np.lexsort((random.random(len(y)), y))[(sizes.cumsum() - sizes)[kinds] + within]
    mixes = random.normal(size=(LOOKALIKES, len(y))) / np.sqrt(max(len(y) - len(sizes), 1))
    return means[models] + np.sqrt(1 - NOVELTY**2) * residuals[models] + NOVELTY * mixes @ residuals


def _thresholds(values: np.ndarray) -> np.ndarray:
    """Each lies midway between two neighbouring values."""
    distinct = np.unique(values)
    above = np.searchsorted(distinct, np.quantile(values, PLACES), side="right")
    above = above.clip(1, len(distinct) - 1)
    return (distinct[above - 1] + distinct[above]) / 2
