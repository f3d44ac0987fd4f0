"""Intervals, from each subject's part in a score's error. Repeats and segments add no people."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

LEVEL = 0.95
TAIL = (1 - LEVEL) / 2
Z = float(ndtri(1 - TAIL))
LEAST_FREEDOM = 12
FEWEST_GROUPS = 3  # two sites do not show how sites vary
SITE_SIZE = 5  # smaller groups, if there are as many, are families


class Interval(NamedTuple):
    """Numbers, or arrays along a curve."""

    value: Any
    low: Any = np.nan
    high: Any = np.nan

    def complement(self) -> "Interval":
        return Interval(1 - self.value, 1 - self.high, 1 - self.low)

    def named(self, name: str) -> dict[str, float]:
        return dict(zip((name, f"{name}_low", f"{name}_high"), map(float, self), strict=True))


@dataclass(frozen=True)
class Estimate:
    """A score with its influence function. Any leading axes run along a curve."""

    repeats: np.ndarray  # … × repeat
    errors: np.ndarray  # … × subject: the score's error is close to their sum
    weights: np.ndarray  # each subject's share in the score
    training: float = 0.0  # the variance that training adds, as a share of that of testing

    @property
    def value(self) -> Any:
        return self.repeats.mean(axis=-1)

    @classmethod
    def share(cls, hits: np.ndarray, weights: np.ndarray, training: float = 0.0) -> Self:
        """The weighted mean of … × repeat × subject."""
        repeats = np.minimum(hits @ weights.astype(float) / weights.sum(), 1)
        weights = weights / weights.sum()
        deviations = hits.mean(axis=-2) - repeats.mean(axis=-1, keepdims=True)
        return cls(repeats, deviations * weights, weights, training)

    @classmethod
    def area(
        cls, risks: np.ndarray, cases: np.ndarray, others: np.ndarray, training: float
    ) -> Self:
        """Under the ROC curve of repeat × subject, with DeLong's errors. NaN takes no part."""
        areas, errors = [], np.zeros(len(cases))
        for own in risks:
            high, low = cases & ~np.isnan(own), others & ~np.isnan(own)
            beaten = _share_below(own[high], own[low])
            beating = 1 - _share_below(own[low], own[high])
            areas.append(beaten.mean())
            errors[high] += (beaten - areas[-1]) / len(beaten)
            errors[low] += (beating - areas[-1]) / len(beating)
        weights = (cases / cases.sum() + others / others.sum()) / 2
        return cls(np.array(areas), errors / len(areas), weights, training)

    @classmethod
    def mean(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.mean([part.repeats for part in parts], axis=0),
            np.mean([part.errors for part in parts], axis=0),
            np.mean([part.weights for part in parts], axis=0),
            sum(part.training for part in parts) / len(parts),
        )


@dataclass(frozen=True, eq=False)
class Sample:
    """The scored subjects, and how they came to be scored."""

    subjects: np.ndarray
    groups: np.ndarray | None = None  # a number for each subject's family or site
    trained: bool = True  # they trained each other's models; not so in a hold-out or externally
    redealt: bool = False  # each repeat has other folds
    new_site: bool = False  # intervals allow for how sites differ, however few they are

    @cached_property
    def few_sites(self) -> bool:
        """So few tell little of other sites, and that would hide what is known of these."""
        if self.groups is None:
            return False
        return are_sites(self.groups) and len(set(self.groups)) <= LEAST_FREEDOM

    @property
    def clusters(self) -> np.ndarray | None:
        """The groups, where they count as drawn from many."""
        return None if self.few_sites and not self.new_site else self.groups

    def elsewhere(self) -> "Sample | None":
        """For what to expect at a new site, where the intervals are for these sites only."""
        if self.groups is None or not self.few_sites or len(set(self.groups)) < FEWEST_GROUPS:
            return None
        return replace(self, new_site=True)

    def independent(self) -> "Sample":
        """The same people without groups, before a frozen model."""
        return Sample(self.subjects, trained=False)

    def effective_size(self, score: Estimate) -> Any:
        """How many independent people would give a share as surely."""
        people, binomial = 1 / (score.weights**2).sum(), score.value * (1 - score.value)
        # A share all but tells its own variance, so Student's factor has little to add.
        freedom = LEAST_FREEDOM if self.trained else np.inf
        # One imagined person keeps a perfect score, which has no variance, from being certain.
        found = [
            (people * binomial + 1) / (people * variance + 1 / people) / widening
            for variance, widening in self._variances(score, freedom)
        ]
        return np.min(found, axis=0)

    def of_share(self, score: Estimate) -> Interval:
        """For a frozen model Clopper and Pearson's interval; else Wilson's, as that is widened."""
        value, people = score.value, self.effective_size(score)
        bounds = wilson(value, people) if self.trained else clopper_pearson(value, people)
        return Interval(value, np.clip(bounds[0], 0, value)[()], np.clip(bounds[1], value, 1)[()])

    def of_number(self, score: Estimate) -> Interval:
        margin = Z * np.sqrt(max(each * widening for each, widening in self._variances(score)))
        return Interval(score.value, score.value - margin, score.value + margin)

    def of_difference(self, first: Estimate, second: Estimate) -> Interval:
        """By how much the first share is the higher, on the same subjects."""
        errors, apart = first.errors - second.errors, (first.errors**2 + second.errors**2).sum()
        # The more two methods agree, the more of what training adds is common to both, and cancels.
        unlike = min(np.sqrt((errors**2).sum() / apart), 1) if apart else 0
        training = unlike * max(first.training, second.training)
        gain = Estimate(np.array([first.value - second.value]), errors, first.weights, training)
        # Two imagined people who disagree keep equal answers from being a certain tie.
        imagined = 2 * (first.weights**2).sum() ** 2
        plain = self._variances(replace(gain, training=0))
        variances = [each * widening for each, widening in self._variances(gain)]
        margin = Z * np.sqrt(max(*variances, *((each + imagined) * few for each, few in plain)))
        return Interval(gain.value, max(gain.value - margin, -1), min(gain.value + margin, 1))

    def _variances(self, score: Estimate, freedom: float = 2) -> Iterator[tuple[Any, float]]:
        """Over subjects, then over groups: the variance, and the factor that widens it."""
        yield (score.errors**2).sum(axis=-1), _few(score.weights, freedom) * (1 + score.training)
        if (groups := self.clusters) is None:
            return
        shares = np.bincount(groups, score.weights)
        if np.count_nonzero(shares) >= FEWEST_GROUPS:
            sums = np.zeros((len(shares), *score.errors.shape[:-1]))
            np.add.at(sums, groups, score.errors.T)
            # For a few sites Student's factor is large, and too much for training's part.
            few = _few(shares, FEWEST_GROUPS - 1)
            yield (sums**2).sum(axis=0), few + np.sqrt(few) * score.training


def are_sites(groups: np.ndarray) -> bool:
    count = len(set(groups))
    return count < SITE_SIZE or len(groups) >= SITE_SIZE * count


def _few(weights: np.ndarray, least: float) -> float:
    """Bessel's factor and Student's, on the variance, with Satterthwaite's degrees of freedom."""
    freedom = max((weights**2).sum() ** 2 / (weights**4).sum() - 1, least)
    return (1 + 1 / freedom) * (stdtrit(freedom, 1 - TAIL) / Z) ** 2


def clopper_pearson(share: Any, people: Any) -> tuple[Any, Any]:
    hits, misses = share * people, (1 - share) * people
    low, high = betaincinv(hits, misses + 1, TAIL), betaincinv(hits + 1, misses, 1 - TAIL)
    return np.where(hits > 1e-9, low, 0), np.where(misses > 1e-9, high, 1)


def wilson(share: Any, people: Any, z: Any = Z) -> tuple[Any, Any]:
    pull = z**2 / people
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (share + pull / 2 - margin) / (1 + pull), (share + pull / 2 + margin) / (1 + pull)


def ratio(top: Interval, bottom: Interval) -> Interval:
    """Of two independent shares, by Donner and Zou's recovery of variances. It may be infinite."""

    def low(top: Interval, bottom: Interval) -> np.float64:
        product = top.value * bottom.value
        above = top.low * (2 * top.value - top.low)
        below = bottom.high * (2 * bottom.value - bottom.high)
        return above / (product + np.sqrt(product**2 - above * below)) if above else np.float64(0)

    with np.errstate(divide="ignore", invalid="ignore"):
        return Interval(np.divide(top.value, bottom.value), low(top, bottom), 1 / low(bottom, top))


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A tie counts half."""
    others = np.sort(others)
    return (others.searchsorted(values) + others.searchsorted(values, "right")) / (2 * len(others))
