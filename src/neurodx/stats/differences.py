"""Differences of means in many measures at once, without assuming that groups vary alike."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, gammaln, stdtr, stdtrit

from neurodx.stats.intervals import TAIL, Interval
from neurodx.stats.summaries import mean, present, sample_deviation, standardised

FEWEST_PEOPLE = 3  # in a group; two say next to nothing of its spread
LEAST_OVERLAP = 0.1  # of the variance of who is in which group, that covariates must leave


class Effect(NamedTuple):
    """For each measure, an estimate whose error follows Student's t."""

    value: np.ndarray
    error: np.ndarray
    freedom: np.ndarray

    @property
    def p_value(self) -> np.ndarray:
        with np.errstate(all="ignore"):
            return 2 * stdtr(self.freedom, -np.abs(self.value / self.error))

    def interval(self, tail: float = TAIL) -> Interval:
        margin = np.where(self.error == 0, 0, stdtrit(self.freedom, 1 - tail) * self.error)
        return Interval(self.value, self.value - margin, self.value + margin)


class Spread(NamedTuple):
    """For each measure, a variance whose error follows chi-squared."""

    variance: np.ndarray
    freedom: np.ndarray


def mean_of(values: np.ndarray) -> Effect:
    """Along the last axis. Of each person's differences, it is the paired t-test."""
    count = present(values)
    with np.errstate(all="ignore"):
        return Effect(mean(values), sample_deviation(values) / np.sqrt(count), count - 1)


class Difference(NamedTuple):
    """For each measure, the first group's mean less the second's."""

    effect: Effect
    spread: Spread  # pooled within the groups
    freedom: np.ndarray  # of that, if the groups varied alike

    @property
    def g(self) -> Interval:
        """Hedges' g, with an interval for the true standardised difference."""
        half = np.maximum(self.freedom, 2) / 2
        unbiasing = np.exp(gammaln(half) - gammaln(half - 0.5)) / np.sqrt(half)
        size = in_deviations(self.effect, self.spread)
        return size._replace(value=size.value * unbiasing)


def difference(
    values: np.ndarray, in_first: np.ndarray, covariates: np.ndarray | None = None
) -> Difference:
    """Welch's test or, with covariates, an analysis of covariance with a variance for each group.

    `values` is measure × person, with NaN for a gap; `covariates` is person × input, without gaps.
    """
    inputs = np.empty((len(in_first), 0)) if covariates is None else covariates
    found = np.full((6, len(values)), np.nan)
    alike: dict[bytes, list[int]] = {}
    for at, gaps in enumerate(np.isnan(values)):
        alike.setdefault(gaps.tobytes(), []).append(at)
    for measures in alike.values():
        who = ~np.isnan(values[measures[0]])
        if design := Design.of(in_first[who], inputs[who]):
            effect, spread = design.fitted(values[measures][:, who])
            found[:5, measures] = [*effect, *spread]
            found[5, measures] = design.freedoms.sum()
    return Difference(Effect(*found[:3]), Spread(*found[3:5]), found[5])


class Design(NamedTuple):
    groups: np.ndarray  # 2 × person
    contrast: np.ndarray  # the weights of the people in the adjusted difference
    basis: np.ndarray  # person × input, orthonormal
    freedoms: np.ndarray  # what is left to each group's variance

    @staticmethod
    def of(in_first: np.ndarray, covariates: np.ndarray) -> "Design | None":
        """None where the covariates all but tell the groups, or leave them too few people."""
        groups = np.array([in_first, ~in_first], dtype=float)
        if groups.sum(axis=1).min() < FEWEST_PEOPLE:
            return None
        with np.errstate(all="ignore"):
            inputs = np.nan_to_num(standardised(covariates.T)[0]).T
        basis, sizes, _ = np.linalg.svd(np.c_[np.ones(len(inputs)), inputs], full_matrices=False)
        basis = basis[:, sizes > 1e-8 * sizes[0]]
        own = groups[0] - basis @ (groups[0] @ basis)
        if own @ own < LEAST_OVERLAP * len(own) * groups[0].var():
            return None
        basis = np.c_[basis, own / np.sqrt(own @ own)]
        freedoms = groups @ (1 - (basis**2).sum(axis=1))
        return Design(groups, own / (own @ own), basis, freedoms) if freedoms.min() > 1 else None

    def fitted(self, values: np.ndarray) -> tuple[Effect, Spread]:
        values = values - values[:, :1]
        residuals = values - values @ self.basis @ self.basis.T
        freedoms, squares = self.freedoms[:, None], self.groups @ residuals.T**2
        # What the groups and covariates fix has no spread, but for rounding.
        squares[:, squares.sum(axis=0) <= 1e-20 * (values**2).sum(axis=1)] = np.nan
        error = _summed(squares / freedoms * (self.groups @ self.contrast**2)[:, None], freedoms)
        effect = Effect(values @ self.contrast, np.sqrt(error.variance), error.freedom)
        # Heavy tails make a variance less certain than chi-squared says.
        sizes = self.groups.sum(axis=1, keepdims=True)
        with np.errstate(all="ignore"):
            kurtosis = sizes * (self.groups @ np.square(residuals.T**2)) / squares**2
        return effect, _summed(squares / freedoms.sum(), freedoms / np.fmax((kurtosis - 1) / 2, 1))


def _summed(variances: np.ndarray, freedoms: np.ndarray) -> Spread:
    """With Satterthwaite's degrees of freedom."""
    total = variances.sum(axis=0)
    return Spread(total, 1 / ((variances / total) ** 2 / freedoms).sum(axis=0))


def in_deviations(effect: Effect, spread: Spread, tail: float = TAIL) -> Interval:
    """An effect over a standard deviation, by Donner and Zou's recovery of variances.

    The interval leaves out 0 just where the effect's own does.
    """
    with np.errstate(all="ignore"):
        deviation = np.sqrt(np.where(spread.variance > 0, spread.variance, np.nan))
        margin = (effect.interval(tail).high - effect.value) / deviation
        size = np.abs(effect.value) / deviation
        # By which shares the true deviation may be smaller, and larger.
        below, above = (
            np.sqrt(spread.freedom / chdtri(spread.freedom, share)) - 1
            for share in (tail, 1 - tail)
        )

        def root(doubt: np.ndarray) -> np.ndarray:
            return np.sqrt(size**2 * doubt**2 + margin**2 * (1 - doubt**2))

        high = (size + root(below)) / (1 - below**2)
        near = (size**2 - margin**2) / (size + root(above))
        low = np.where(size > margin, near, (size - root(below)) / (1 - below**2))
    rises = effect.value >= 0
    return Interval(*np.where(rises, [size, low, high], [-size, -high, -low]))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Corrected so that the chance of any false finding among them is held. NaN is no test."""
    order = np.argsort(p_values)[: present(p_values)]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)
