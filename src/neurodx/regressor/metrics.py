"""Scores of estimates, each with an interval over people. A person counts once.

Every metric is a function of weighted sums, so leaving out each person in turn is cheap. That
jackknife is taken on a scale where the error is about normal: a logarithm, or Fisher's z.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from neurodx.estimators.target import HeldOut
from neurodx.regressor.scale import grades
from neurodx.stats.intervals import Estimate, Interval, Sample

Means = dict[str, np.ndarray]
TINY = 1e-12
# What the jackknife's variance lacks, as a share of it. Under cross-validation people train each
# other's models, which is most felt against guessing and where there is no clear signal. These and
# each metric's skew come from simulations, and benchmarks/severity_intervals.py checks them.
FROZEN, TRAINED, WITHOUT_SIGNAL = 0.2, 0.4, 1.7
CLEAR = 12  # people × the squared correlation, from which a signal is more clear than not


@dataclass(frozen=True, kw_only=True)
class HeldOutScores(HeldOut):
    """A row for each recording. A withheld estimate is NaN."""

    recordings: np.ndarray
    targets: np.ndarray
    estimates: np.ndarray
    low: np.ndarray
    high: np.ndarray
    guesses: np.ndarray  # the median of the fold's training subjects
    uncertainty: np.ndarray
    segments: np.ndarray


class Metric(NamedTuple):
    """A value on its normal scale, and the way back."""

    of: Callable[[Means], np.ndarray]
    back: Callable[[np.ndarray], np.ndarray]
    against_guessing: bool = True
    skew: float = 0  # few people often lack the largest errors, so the upper end reaches further


def _log_ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.log((top + TINY) / np.where(bottom > TINY, bottom, np.nan))


def _variance(m: Means, x: str) -> np.ndarray:
    return m[x + x] - m[x] ** 2


def _fisher(covariance: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Estimates that never vary go with nothing."""
    return np.arctanh(np.clip(covariance / np.maximum(scale, TINY), -1 + 1e-9, 1 - 1e-9))


def _correlation(m: Means, x: str, y: str) -> np.ndarray:
    spread = np.sqrt(np.maximum(_variance(m, x) * _variance(m, y), 0))
    return _fisher(m[x + y] - m[x] * m[y], spread)


def _agreement(m: Means, x: str, y: str, people: np.ndarray | float = np.inf) -> np.ndarray:
    """McGraw and Wong's ICC(A,1); for infinitely many people, kappa with quadratic weights."""
    covariance, total = m[x + y] - m[x] * m[y], _variance(m, x) + _variance(m, y)
    bias = (m[x] - m[y]) ** 2 * (1 - 1 / people) - (total - 2 * covariance) / people
    return _fisher(2 * covariance, total + bias)


def _one_less(logarithm: np.ndarray) -> np.ndarray:
    return 1 - np.exp(logarithm)


# x is the estimate and y the score; r and s are their ranks, and g the estimate's grade.
METRICS = {
    "mae": Metric(lambda m: np.log(m["error"] + TINY), np.exp, False, skew=2.5),
    "mae_guess": Metric(lambda m: np.log(m["guess"] + TINY), np.exp, False, skew=2.5),
    "saving": Metric(lambda m: _log_ratio(m["error"], m["guess"]), _one_less),
    "rmse": Metric(lambda m: np.log(m["square"] + TINY) / 2, np.exp, False, skew=7),
    "r2": Metric(lambda m: _log_ratio(m["square"], _variance(m, "y")), _one_less),
    "spearman": Metric(lambda m: _correlation(m, "r", "s"), np.tanh),
    "icc": Metric(lambda m: _agreement(m, "x", "y", m["people"]), np.tanh),
    "kappa": Metric(lambda m: _agreement(m, "g", "y"), np.tanh),
    "bias": Metric(lambda m: m["x"] - m["y"], np.asarray, False),
}


@dataclass(frozen=True, eq=False)
class Estimated:
    """One method's held-out estimates. A withheld one counts as the guess."""

    sample: Sample
    people: np.ndarray  # for each recording, its place in the sample
    targets: np.ndarray
    estimates: np.ndarray  # repeat × recording
    guesses: np.ndarray
    low: np.ndarray
    high: np.ndarray
    withheld: np.ndarray

    @classmethod
    def of(cls, held_out: Sequence[HeldOutScores], sample: Sample) -> Self:
        """Each repeat tests the same recordings, and has a person's in one order."""
        index, repeats = pd.Index(sample.subjects), sorted({each.repeat for each in held_out})

        def column(name: str) -> np.ndarray:
            rows = []
            for repeat in repeats:
                parts = [each for each in held_out if each.repeat == repeat]
                people = index.get_indexer(np.concatenate([each.subjects for each in parts]))
                values = np.concatenate([getattr(each, name) for each in parts])
                rows.append(values[np.argsort(people, kind="stable")])
            return np.array(rows)

        estimates, guesses = column("estimates"), column("guesses")
        withheld = np.isnan(estimates)
        return cls(
            sample,
            people=index.get_indexer(column("subjects")[0]),
            targets=column("targets")[0],
            estimates=np.where(withheld, guesses, estimates),
            guesses=guesses,
            low=column("low"),
            high=column("high"),
            withheld=withheld,
        )

    def only(self, chosen: np.ndarray) -> Self:
        """Some recordings."""
        arrays = {each.name: getattr(self, each.name)[..., chosen] for each in fields(self)[1:]}
        return replace(self, **arrays)

    @cached_property
    def weights(self) -> np.ndarray:
        return 1 / np.bincount(self.people)[self.people]

    @cached_property
    def person_weights(self) -> np.ndarray:
        """1 for those of the sample who have a recording here."""
        return np.bincount(self.people, self.weights, len(self.sample.subjects)).round()

    def by_person(self, values: np.ndarray) -> np.ndarray:
        """… × person of the sample, from … × recording: the mean, or 0 for one without any."""
        shape = len(self.people), len(self.sample.subjects)
        means = csr_array((self.weights, (np.arange(len(self.people)), self.people)), shape)
        return values @ means

    def estimate(self, metric: Metric) -> Estimate:
        """On the metric's normal scale."""
        whole, without = self._means
        with np.errstate(all="ignore"):
            values, left_out = metric.of(whole), metric.of(without).mean(axis=0)
        inside, people = self.person_weights, self.person_weights.sum()
        errors = np.nan_to_num(left_out[inside > 0].mean() - left_out) * inside * (1 - 1 / people)
        return Estimate(values, errors, inside / people, self._widening(metric))

    def interval(self, name: str) -> Interval:
        metric = METRICS[name]
        score = self.estimate(metric)
        middle, *ends = self.sample.of_number(score)
        ends[1] += (ends[1] - middle) * metric.skew / np.sqrt(self.person_weights.sum())
        value = float(metric.back(score.repeats).mean())
        low, high = sorted(metric.back(np.array(ends)) + value - metric.back(middle))
        return Interval(value, low, high)

    def repeats(self, name: str) -> np.ndarray:
        with np.errstate(all="ignore"):
            return METRICS[name].back(METRICS[name].of(self._means[0]))

    def coverage(self) -> Estimate | None:
        """The share of a person's recordings whose interval holds the score. Withheld is a miss."""
        if np.isnan(self.low).all():
            return None
        held = (self.low <= self.targets + 1e-9) & (self.targets <= self.high + 1e-9)
        return Estimate.share(self.by_person(held.astype(float)), self.person_weights)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """For each repeat, over the recordings that have a value."""
        weights = self.weights * ~np.isnan(values)
        return (np.nan_to_num(values) * weights).sum(axis=-1) / weights.sum(axis=-1).clip(TINY)

    def _widening(self, metric: Metric) -> float:
        if not self.sample.trained:
            return FROZEN
        if not metric.against_guessing:
            return TRAINED
        skill = float(np.clip(self.repeats("spearman").mean(), 0, 1))
        clearness = self.person_weights.sum() * skill**2 / CLEAR
        return TRAINED + (WITHOUT_SIGNAL - TRAINED) / (1 + clearness**2)

    @cached_property
    def _means(self) -> tuple[Means, Means]:
        """For each repeat; and repeat × person, without that person."""
        centre = self.targets.mean()  # Sums of squares would lose a small spread.
        x, y = self.estimates - centre, np.broadcast_to(self.targets - centre, self.estimates.shape)
        columns = {"x": x, "y": y, "g": grades(self.estimates) - centre}
        columns |= {"r": self._ranks(x), "s": self._ranks(y)}
        pairs = ("xx", "yy", "xy", "gg", "gy", "rr", "ss", "rs")
        columns |= {a + b: columns[a] * columns[b] for a, b in map(tuple, pairs)}
        columns |= {"error": abs(x - y), "square": (x - y) ** 2}
        columns["guess"] = abs(self.guesses - self.targets)
        people, others = self.person_weights.sum(), self.person_weights.sum() - self.person_weights
        whole, without = {"people": people}, {"people": others}
        for name, values in columns.items():
            own = self.by_person(values)
            whole[name] = own.sum(axis=1) / people
            without[name] = (own.sum(axis=1, keepdims=True) - own) / others.clip(TINY)
        return whole, without

    def _ranks(self, values: np.ndarray) -> np.ndarray:
        """The weight of those below, and half of that of the equal ones, for each repeat."""
        ranks = []
        for row in values:
            _, places = np.unique(row.round(12), return_inverse=True)
            weights = np.bincount(places, self.weights) / self.weights.sum()
            ranks.append((weights.cumsum() - weights / 2 - 0.5)[places])
        return np.array(ranks)
