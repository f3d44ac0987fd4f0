"""The check of single measures: are those that an answer rests on there, and within reach?

A fault too slight for the wide limits of the input check can still turn an answer, if it is in a
measure that tells the classes apart.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import rankdata

from neurodx.data.files.codes import USUAL_CODES
from neurodx.estimators.checks.profile import Profile
from neurodx.stats.summaries import bulk, median, quantiles

# A level is far outside if it lies so many standard deviations past both of these.
FROM_MEDIANS, FROM_ENDS = 3.5, 1.5  # of all classes; and of each, less its most extreme subject
STRAY = 3  # ranges of all training values, past the last of them
LEADING = 20  # so many measures, the most telling, may each turn an answer
CHANCE = 3  # a measure tells the classes apart if it does so this many times as well as noise


@dataclass(frozen=True)
class MeasureCheck:
    levels: np.ndarray  # (lowest, highest) × channel, for a subject's median
    extremes: np.ndarray  # (lowest, highest) × channel, of all training values
    telling: np.ndarray  # each channel's share in telling the classes apart; all 0 if none does
    leading: np.ndarray  # a mask of channels

    @classmethod
    def around(cls, training: Profile) -> Self:
        level, strata = training.level, training.strata
        outwards = np.outer([-1, 1], _deviation(level, strata))
        low, high = np.stack(
            [
                bulk(level, strata, 0.5) + FROM_MEDIANS * outwards,
                bulk(level, strata, 0) + FROM_ENDS * outwards,
            ],
            axis=1,
        )
        levels = np.array([low.min(axis=0), high.max(axis=0)])
        extremes = np.array([np.fmin.reduce(training.least), np.fmax.reduce(training.most)])
        separation = np.maximum(
            _separation(level, strata),
            _separation(training.core, strata),
        )
        clear = np.maximum(separation - CHANCE, 0) ** 2
        leading = rankdata(-separation, "ordinal") <= LEADING
        return cls(levels, extremes, clear / (clear.sum() or 1), leading)

    def faults(self, people: Profile, may_be_missing: np.ndarray) -> dict[str, np.ndarray]:
        """For each reason to give no answer, subject × channel: where it applies."""
        missing = (people.gaps == 1) & ~may_be_missing
        zero = (people.least == 0) & (people.most == 0) & self._far(people)
        # What is lost may be made up for, unless it is most of what tells the classes apart.
        decisive = ((missing | zero) @ self.telling >= 0.5)[:, None] & (self.telling > 0)
        below, above = self._beyond(people, 1)
        coded = below & np.isin(people.least, USUAL_CODES) | above & np.isin(
            people.most, USUAL_CODES
        )
        return {
            "The answer would rest on {}, which is missing.": missing & decisive,
            "The answer would rest on {}, which is 0, far from all training subjects: "
            "check that it was measured.": zero & decisive,
            "A value of {} looks like a code, such as -999: leave missing values empty.": coded,
        }

    def doubts(self, people: Profile) -> dict[str, np.ndarray]:
        """The same for reasons to trust an answer less, if it rests on that channel."""
        far, stray = self._far(people), np.logical_or(*self._beyond(people, STRAY))
        return {
            "{} is missing": people.gaps > 0.5,
            "{} lies far outside all training subjects": far,
            "some values of {} lie far outside all training values": stray & ~far,
        }

    def _far(self, people: Profile) -> np.ndarray:
        return (people.level < self.levels[0]) | (people.level > self.levels[1])

    def _beyond(self, people: Profile, ranges: float) -> tuple[np.ndarray, np.ndarray]:
        low, high = self.extremes
        margin = ranges * (high - low)
        return people.least < low - margin, people.most > high + margin


def _deviation(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Per column, the SD within a class, from quantiles: one broken recording does not move it."""
    deviations = []
    for name in sorted(set(strata)):
        low, high = quantiles(values[strata == name].T, [0.16, 0.84])
        deviations.append((high - low) / 2)
    within = np.mean(np.nan_to_num(deviations), axis=0)
    # Where most subjects have the same value, the few others say what is usual.
    return np.where(within > 0, within, np.ptp(quantiles(values.T, [0, 1]), axis=0) / FROM_MEDIANS)


def _separation(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Per column, Kruskal and Wallis's statistic for each degree of freedom: about 1 for noise."""
    middles = np.nan_to_num(median(values.T))
    ranks = rankdata(np.where(np.isnan(values), middles, values), axis=0)
    ranks -= ranks.mean(axis=0)
    members = strata == np.unique(strata)[:, None]  # class × subject
    between = ((members @ ranks) ** 2 / members.sum(axis=1)[:, None]).sum(axis=0)
    variance = np.maximum((ranks**2).mean(axis=0), 1e-12)
    return between / variance / max(len(members) - 1, 1)
