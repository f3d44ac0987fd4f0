"""How well repeated measurements of the same people agree. Any leading axes run over measures."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import fdtri

from neurodx.stats.intervals import TAIL, Interval, Z


class Agreement(NamedTuple):
    icc: Interval
    sem: Any  # the standard error of measurement
    people: Any  # who were measured at least twice

    @property
    def mdc(self) -> Any:
        """The minimal detectable change: 95% of unchanged people differ by less."""
        return Z * np.sqrt(2) * self.sem


class Limits(NamedTuple):
    """Bland and Altman's: the mean difference, and the range of 95% of single differences."""

    bias: Any
    low: Any
    high: Any


class _MeanSquare(NamedTuple):
    """Of people or of occasions, adjusted for the other."""

    value: np.ndarray
    trace: np.ndarray  # of the factor's information matrix
    square_trace: np.ndarray  # of that matrix squared
    rank: np.ndarray

    @property
    def size(self) -> np.ndarray:
        """The expected mean square is the error's variance plus this many times the factor's."""
        return self.trace / self.rank

    def freedom(self, error: np.ndarray) -> np.ndarray:
        """Satterthwaite's: the rank where all have equal numbers, and less where they do not."""
        own = np.maximum(self.value - error, 0) / self.size
        spread = self.rank * error**2 + 2 * error * own * self.trace + own**2 * self.square_trace
        return np.where(own > 0, (self.rank * self.value) ** 2 / spread, self.rank)


def agreement(values: np.ndarray, weights: np.ndarray | float = 1.0) -> Agreement:
    """The ICC for absolute agreement of single measurements, from … × person × occasion.

    That is Shrout and Fleiss's ICC(2,1), with McGraw and Wong's interval. NaN marks an occasion
    that a person lacks, and the mean squares are then those of Henderson's third method. A person
    counts as often as `weights` says, and not at all with one value only. A constant has no ICC.
    """
    known = ~np.isnan(values)
    known &= known.sum(axis=-1, keepdims=True) > 1
    weights = weights * known.any(axis=-1)
    with np.errstate(all="ignore"):
        people, occasions, error, freedom = _two_way(values, known, weights)
        within = error + (occasions.value - error) / occasions.size

        def icc(mean_square: np.ndarray) -> np.ndarray:
            between = (mean_square - error) / people.size
            return between / (between + within)

        # The people's mean square is set against a blend of the other two.
        odds = np.maximum(people.value - error, 0) / within
        shift = odds * occasions.value / occasions.size
        noise = error + odds * error * (1 - 1 / occasions.size)
        blend = (shift + noise) ** 2 / (shift**2 / occasions.freedom(error) + noise**2 / freedom)
        ratios = (fdtri(people.freedom(error), blend, tail) for tail in (1 - TAIL, TAIL))
        low, high = (np.where(within > 0, icc(people.value / each), 1) for each in ratios)
        value = icc(people.value)
        found = (np.where(np.isnan(value), np.nan, each)[()] for each in (value, low, high))
        return Agreement(Interval(*found), np.sqrt(within), weights.sum(axis=-1))


def _two_way(
    values: np.ndarray, known: np.ndarray, weights: np.ndarray
) -> tuple[_MeanSquare, _MeanSquare, np.ndarray, np.ndarray]:
    """The mean squares of people, occasions and error, and the error's degrees of freedom."""
    # Taking off a member first leaves a constant exactly constant.
    top = np.max(values, axis=(-2, -1), where=known, initial=-np.inf, keepdims=True)
    values = np.where(known, values - top, 0)
    cells = known * weights[..., None]
    each_person, each_occasion = np.maximum(known.sum(axis=-1), 1), cells.sum(axis=-2)
    people, count = weights.sum(axis=-1), each_occasion.sum(axis=-1)

    def centred(means: np.ndarray) -> np.ndarray:
        return (values - np.nan_to_num(means)) * known

    within = centred((values.sum(axis=-1) / each_person)[..., None])
    across = centred(((cells * values).sum(axis=-2) / each_occasion)[..., None, :])
    within_squares, across_squares = ((cells * x**2).sum(axis=(-2, -1)) for x in (within, across))

    # People are many and occasions few, so the people's effects are the ones taken out.
    information = np.eye(known.shape[-1]) * each_occasion[..., None]
    information = information - cells.mT @ (known / each_person[..., None])
    sizes, directions = np.linalg.eigh(information)
    used = sizes > 1e-9 * count[..., None]
    totals = ((cells * within).sum(axis=-2, keepdims=True) @ directions)[..., 0, :]
    shifts = np.where(used, totals**2 / sizes, 0).sum(axis=-1)
    rank, held = used.sum(axis=-1), (each_occasion > 0).sum(axis=-1)
    freedom = count - people - rank
    errors = np.where(freedom > 0, np.maximum(within_squares - shifts, 0), np.nan)

    shares = np.nan_to_num(cells.mT @ known / each_occasion[..., None])
    square_trace = (weights * each_person**2).sum(axis=-1) + (shares * shares.mT).sum((-2, -1))
    square_trace -= 2 * shares.sum(axis=(-2, -1))
    people_rank = people + rank - held
    between = np.maximum(across_squares - errors, 0) / people_rank
    return (
        _MeanSquare(between, count - held, square_trace, people_rank),
        _MeanSquare(shifts / rank, count - people, (sizes**2).sum(axis=-1), rank),
        errors / freedom,
        freedom,
    )


def limits_of_agreement(differences: np.ndarray, weights: np.ndarray | float = 1.0) -> Limits:
    """From … × pair, with NaN for a gap. `weights` lets a person's pairs count as one."""
    weights = weights * ~np.isnan(differences)
    differences = np.nan_to_num(differences)
    with np.errstate(all="ignore"):
        weights = weights / weights.sum(axis=-1, keepdims=True)
        bias = (weights * differences).sum(axis=-1)
        squares = (weights * (differences - bias[..., None]) ** 2).sum(axis=-1)
        margin = Z * np.sqrt(squares / (1 - (weights**2).sum(axis=-1)))
    return Limits(bias, bias - margin, bias + margin)
