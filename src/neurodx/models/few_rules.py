"""PS-Merge over a few conditions, chosen so that they hold for people not yet seen.

Among a few dozen subjects, some threshold always parts the classes by luck. So a teacher, of ridges
and extra trees, labels many blends of two training rows, and the conditions are those whose rules
most often answer as it does. The blends only choose the conditions: the rules themselves are merged
from the real training subjects alone.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csc_array
from scipy.special import softmax

from neurodx.errors import UserError, require_count
from neurodx.models.cross_fitting import Subjects, generator
from neurodx.models.ensemble.forest import FlatForest
from neurodx.models.ensemble.ridges import Ridges, f_statistic
from neurodx.models.ensemble.scaler import Scaler
from neurodx.models.psmerge import RuleClassifier
from neurodx.models.weights import balanced_by_subject
from neurodx.stats.summaries import quantiles

MOST_CONDITIONS = 8
SHORTLIST = 32, 100  # the fewest and the most features; between them, an eighth of all
CANDIDATES, FEWEST_PLACES = 256, 5  # conditions in all, and thresholds for each feature
ENOUGH_ROWS = 50  # to tell a column's outer tenths
BLENDS = 1000
OVERSHOOT = 0.25  # how far a blend may lie beyond its rows, so that blends vary as people do
TREES, TRIES, LEAF = 32, 8, 5
SHARPNESS = 4  # from the ridges' scores and the trees' votes to logits
TREES_SHARE = 0.75  # of the teacher's answer
MOST_NEARNESS = 0.4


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
        random = generator(self.random_state)
        subjects, shortlist = Subjects.of(y, groups, None, random), _shortlist(X, y)
        values = X[:, shortlist]
        self.nearness_ = _nearness(values, subjects)
        scaler = Scaler.of(values)
        if not len(scaler.columns):
            return np.array([0]), X[0, :1]
        grid = _thresholds(values, y)
        scaled, cuts = scaler(values).astype(np.float32), scaler(grid).astype(np.float32)
        blends, answers = _taught_blends(scaled, subjects, random)
        real = _Rows.of(values[:, scaler.columns], grid[:, scaler.columns], votes)
        search = _Search(real, _Rows.of(blends, cuts, answers / BLENDS), self.nearness_)
        places, columns = np.divmod(search.best(self.conditions), scaled.shape[1])
        columns = scaler.columns[columns]
        return shortlist[columns], grid[places, columns]


def _nearness(X: np.ndarray, subjects: Subjects) -> float:
    """Six conditions make 64 patterns, so few rows must also speak for similar ones."""
    distinct = len(set(zip(subjects.owners.tolist(), X.sum(axis=1).tolist(), strict=True)))
    # With more classes, a neighbouring pattern is more often another class's own.
    return min(MOST_NEARNESS, 4 / distinct**0.5) / max(int(subjects.labels.max()), 1)


def _shortlist(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The columns that best part each class from the rest, with their outer tenths pulled in."""
    low, high = quantiles(X[:: max(len(X) // ENOUGH_ROWS, 1)].T, [0.1, 0.9])
    is_rare = low == high  # such as a flag that few have
    low[is_rare], high[is_rare] = X[:, is_rare].min(axis=0), X[:, is_rare].max(axis=0)
    scaled = X.clip(low, high)
    scaled -= low
    scaled *= 3 / np.where(high > low, high - low, 1)
    merits = np.array([f_statistic(scaled, (y == code) * 1) for code in range(y.max() + 1)])
    in_turn = pd.unique(np.argsort(-merits, kind="stable").ravel(order="F"))
    return in_turn[: np.clip(len(low) // 8, *SHORTLIST)]


def _thresholds(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Place × column. Each lies midway between two neighbouring values."""
    sizes, ordered = np.bincount(y), np.sort(X, axis=0)
    ascending = np.argsort(np.eye(len(sizes))[y].T @ X / sizes[:, None], axis=0)
    # Where one class would end and the next begin, if the column parted them cleanly.
    borders = np.take_along_axis(ordered, sizes[ascending].cumsum(axis=0)[:-1] - 1, 0)
    shares = np.linspace(0.1, 0.9, max(CANDIDATES // X.shape[1], FEWEST_PLACES))
    near = np.vstack([borders, ordered[(shares * (len(X) - 1)).astype(int)]])
    above = ((ordered <= near[:, None]) & (ordered < ordered[-1])).sum(axis=1)
    return (np.take_along_axis(ordered, above - 1, 0) + np.take_along_axis(ordered, above, 0)) / 2


def _taught_blends(
    X: np.ndarray, subjects: Subjects, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Blend × feature, and the teacher's probabilities for them."""
    y = subjects.labels[subjects.owners]
    weights = balanced_by_subject(y, subjects.owners)
    first, second = random.choice(len(X), (2, BLENDS), p=weights / weights.sum())
    share = random.uniform(-OVERSHOOT, 1 + OVERSHOOT, (BLENDS, 1)).astype(np.float32)
    blends = share * X[first] + (1 - share) * X[second]
    alike = np.full((1, X.shape[1]), 1 / X.shape[1])
    scores = Ridges.solve(subjects.means(X), subjects.labels, alike).scores(X).mean(axis=0)
    by_ridges = share * scores[first] + (1 - share) * scores[second]
    by_trees = _trees_votes(X, subjects, blends, random)
    by_ridges, by_trees = softmax(SHARPNESS * np.array([by_ridges, by_trees]), axis=2)
    return blends, (1 - TREES_SHARE) * by_ridges + TREES_SHARE * by_trees


def _trees_votes(
    X: np.ndarray, subjects: Subjects, blends: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Blend × class. Trees see what ridges miss: a measure that matters only beside another."""
    y, chances = subjects.labels[subjects.owners], subjects.chances
    seen = random.random((TREES, len(X)), dtype=np.float32) < chances
    # Larger leaves keep the time linear in the rows; the smallest class must still fill one.
    leaf = min(max(LEAF, len(X) // 200), np.bincount(y).min())
    forest = FlatForest.grow(X, y, seen, TRIES, leaf, random, conditions=512)
    trees, rows = np.indices((TREES, len(blends))).reshape(2, -1)
    votes = forest.leaves(blends, rows, trees).reshape(TREES, len(blends), -1).sum(axis=0)
    votes = votes / np.bincount(y, chances)
    return votes / votes.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class _Rows:
    met: np.ndarray  # row × candidate condition, as 0 and 1
    weights: np.ndarray  # row × class

    @classmethod
    def of(cls, X: np.ndarray, grid: np.ndarray, weights: np.ndarray) -> "_Rows":
        met = np.tile(X, len(grid)) > grid.ravel()
        return cls(met.astype(np.float32, "C"), weights.astype(np.float32))

    def tables(self, chosen: list[int]) -> np.ndarray:
        """Pattern × class × candidate: the rows' weights, were it added to the chosen."""
        rows, classes = self.weights.shape
        patterns = self.met[:, chosen].astype(int) @ 2 ** np.arange(len(chosen))
        cells, size = (patterns[:, None] * classes + np.arange(classes)).ravel(), 2 ** len(chosen)
        weights, starts = self.weights.ravel(), np.arange(rows + 1) * classes
        high = csc_array((weights, cells, starts), (size * classes, rows)) @ self.met
        low = np.bincount(cells, weights, size * classes).astype(np.float32)[:, None] - high
        return np.concatenate([low * (low > 0), high]).reshape(2 * size, classes, -1)


@dataclass(frozen=True, eq=False)
class _Search:
    real: _Rows
    blends: _Rows
    nearness: float

    def best(self, most: int) -> list[int]:
        """Add the best condition while one helps, then choose each again given the others."""
        chosen: list[int] = []
        record = 0.0
        while len(chosen) < most and (agreements := self.agreements(chosen)).max() > record:
            chosen, record = [*chosen, int(agreements.argmax())], agreements.max()
        for _ in chosen[1:]:
            chosen = [*chosen[1:], int(self.agreements(chosen[1:]).argmax())]
        return chosen

    def agreements(self, chosen: list[int]) -> np.ndarray:
        """For each further condition, how often the real rows' rules answer as the teacher does."""
        counted = self.real.tables(chosen)
        patterns = np.arange(len(counted))
        shares = np.float32(self.nearness) ** np.bitwise_count(patterns[:, None] ^ patterns)
        support = np.tensordot(shares, counted, 1)
        support /= support.sum(axis=1, keepdims=True)
        # Cubed, so that a clear lead counts as an answer, and a narrow one as nearly a draw.
        answers = support * support * support
        agreed = (answers * self.blends.tables(chosen)).sum(axis=1) / answers.sum(axis=1)
        agreements = agreed.sum(axis=0)
        agreements[chosen] = 0
        return agreements
