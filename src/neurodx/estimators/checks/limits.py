"""What is usual in a channel, and what is still plausible, by one rule for every trait.

Each stratum has a middle, and edges that leave out its extremes: one broken recording must not
switch the check off. The usual ends as far past the outermost edge as that is from its middle, and
the plausible twice as far. So heavy tails and the sickest people widen the limits by themselves.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from neurodx.data.files.codes import USUAL_CODES
from neurodx.estimators.checks.profile import Profile
from neurodx.stats.summaries import bulk, median, present

TAIL = 0.02  # of a stratum's subjects, or of a subject's values: too few to count
FACTOR = 5  # nothing within it of an edge is implausible; units mostly differ by 10 or more
FEWEST = 5  # values, to tell their spread
CODES = USUAL_CODES[np.abs(USUAL_CODES) >= 99]
TRAITS = (  # what it means to pass the limit of each
    "far outside the training values (check the units)",
    "far larger or smaller than in training (check the units)",
    "far flatter or wider than in training (check the sensor and the units)",
    "repeating its values",
    "clipped from below",
    "clipped from above",
    "clipped",
)
SPREAD, TIES = 2, slice(3, None)


@dataclass(frozen=True)
class Scale:
    """For each channel, a scale on which another unit is a step of one size."""

    size: np.ndarray  # with the sign of most values
    one_sided: np.ndarray  # the other sign is impossible
    logged: np.ndarray  # and so is zero

    @classmethod
    def of(cls, training: Profile) -> Self:
        level = median(training.level.T)
        size = np.copysign(median(training.peak.T), level)
        least, most = (bulk(end, training.strata, TAIL) for end in (training.least, training.most))
        low, middle, high = np.sort([least[0], level, most[1]] / size, axis=0)
        clear_of_zero, skewed = low > (middle - low) / 2, high - middle > 1.5 * (middle - low)
        steps = np.diff(np.sort(training.least / size, axis=0), axis=0, prepend=np.nan)
        step = np.nan_to_num(np.fmin.reduce(np.where(steps > 0, steps, np.nan)))
        from_zero = low <= 1.5 * step  # as a count is, even if nobody had less than 1
        one_sided = (low >= 0) & (clear_of_zero | skewed | from_zero)
        return cls(size, one_sided, one_sided & ~from_zero)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        x = values / self.size
        return np.where(self.logged, np.log(x.clip(1e-300)), np.arcsinh(x)) * np.sign(self.size)

    def traits(self, people: Profile) -> np.ndarray:
        """Subject × TRAITS × channel."""
        peak, spread = np.log([people.peak, people.spread] / np.abs(self.size) + 1e-9)
        # A shift of all channels shows, even where each one alone varies too much to tell.
        common = np.where(present(peak) > max(len(self.size) / 2, 2), median(peak), np.nan)
        sizes = self(people.level), common[:, None], np.where(people.known < FEWEST, np.nan, spread)
        ties = (np.moveaxis(people.ties, 1, 0) - 2).clip(0) / people.known  # Two may be chance.
        odds = np.log((ties + TAIL) / (1 - ties + TAIL))
        return np.stack(np.broadcast_arrays(*sizes, *odds), axis=1)


@dataclass(frozen=True)
class Limits:
    scale: Scale
    traits: np.ndarray  # (usual, plausible) × (lowest, highest) × TRAITS × channel
    values: np.ndarray  # the same for single values, on the scale
    longest: np.ndarray  # plausible run of equal values, per channel
    gaps: np.ndarray  # the largest share that a training subject has, per channel
    short: float  # the segments of a short training recording

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, training: Profile) -> Self:
        scale, strata = Scale.of(training), training.strata
        traits = _limits(scale.traits(training), strata)
        traits[:, 0, TIES] = -np.inf
        # Most subjects have no tie at all, which leaves no way from middle to edge.
        traits[0, 1, TIES] = np.fmax(traits[0, 1, TIES], traits[1, 1, TIES] - np.log(FACTOR) / 2)
        ends = _limits(scale(np.stack([training.least, training.most], axis=1)), strata)
        values = ends[:, [0, 1], [0, 1]]
        longest = np.exp(_limits(np.log(training.longest), strata)[1, 1])
        short = bulk(training.counts[:, None], strata, TAIL)[0, 0]
        return cls(scale, traits, values, longest, training.gaps.max(axis=0), short)

    @np.errstate(all="ignore")
    def impossible(self, values: np.ndarray) -> np.ndarray:
        """A mask of single values: far too large or small, of the wrong sign, or a code."""
        unusual, implausible = _outside(self.scale(values), self.values)
        wrong_sign = self.scale.one_sided & (values / self.scale.size < 0)
        return implausible | wrong_sign | (unusual & np.isin(values, CODES))

    @np.errstate(all="ignore")
    def passed(self, people: Profile) -> list[np.ndarray]:
        """What is unusual, and what is implausible: each is subject × TRAITS × channel."""
        traits, (low, _) = self.scale.traits(people), self.traits[0, :, SPREAD]
        # A few values may well lie close together.
        traits[:, SPREAD] = traits[:, SPREAD].clip(
            np.where(people.known < 2 * FEWEST, low, -np.inf)
        )
        return _outside(traits, self.traits)


def _limits(traits: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """(usual, plausible) × (lowest, highest) × the axes that follow the subjects'."""
    columns, outwards = traits.reshape(len(traits), -1), np.array([[-1], [1]])
    edges = bulk(columns, strata, TAIL)
    way = np.abs(edges - bulk(columns, strata, 0.5))
    margins = np.array([way, np.maximum(2 * way, np.log(FACTOR))])
    return (edges + outwards * margins).reshape(2, 2, *traits.shape[1:])


def _outside(values: np.ndarray, limits: np.ndarray) -> list[np.ndarray]:
    return [(values < low) | (values > high) for low, high in limits]
