"""The guard against input unlike the training data: other units, a dead channel, too little of it.

Its limits are wide, for the sickest people are outliers and must still get an answer. They come
from each class apart and leave out its extremes: one broken recording must not switch them off.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.errors import listed
from neurodx.views.measures import median, present, quantiles

SCALE = np.log(5)  # the least margin around the usual sizes; units mostly differ by 10 or more
LEVEL = 5  # the margin around the training subjects' levels, as a multiple of their range
FLAT = 50  # a channel is flat if it varies this many times less than is usual
ENOUGH = 5  # values, to tell that a channel is flat or missing
ODD = 0.025  # the share of training subjects that may lie outside the limits on size


class Traits(NamedTuple):
    """Each is subject × channel."""

    size: np.ndarray  # the log of the median magnitude, zeros aside
    level: np.ndarray
    spread: np.ndarray  # from the 5th to the 95th percentile
    core: np.ndarray  # from the 25th to the 75th
    gaps: np.ndarray  # the share of values that are missing


@dataclass(frozen=True)
class Guard:
    fewest: int
    usual: np.ndarray  # each channel's size
    sizes: np.ndarray  # (lowest, highest) × each channel, and then all of them together
    levels: np.ndarray  # (lowest, highest) × channel
    least_spread: np.ndarray
    may_be_missing: np.ndarray  # each channel, and then all of them together

    @classmethod
    def around(cls, training: Cohort) -> Self:
        traits, labels = _traits(training), training.labels
        usual = median(traits.size.T)
        sizes = _pooled(traits.size, usual)
        low, high = _bulk(sizes, labels, 0.1)
        lowest, highest = quantiles(traits.level.T, [0, 1])
        widths = np.maximum(2 * np.abs([low, high] - median(sizes.T)), SCALE / 2)
        if training.waveform:  # A peak may come at any sample, and a sample may lie at zero.
            low[:-1], high[:-1] = -np.inf, np.fmax.reduce(high[:-1])
            widths[:, :-1] = widths[:, -1:]
        elif np.median(training.counts) < ENOUGH:  # So may a lone value of either sign.
            low[:-1][(lowest <= 0) & (highest >= 0)] = -np.inf
        below, above = map(_margin, (low - sizes, sizes - high), widths)
        few = int(_bulk(training.counts[:, None], labels, 0.05)[0, 0])
        return cls(
            fewest=max(min(int(training.counts.min()), 3), few // 5),
            usual=usual,
            sizes=np.array([low - below, high + above]),
            levels=_levels(lowest, highest, median(traits.spread.T), (high - low)[:-1]),
            least_spread=_bulk(traits.core, labels, 0.05)[0] / FLAT,
            may_be_missing=_bulk(_with_mean(traits.gaps), labels, 0.01)[1] > 0.25,
        )

    def objections(self, cohort: Cohort) -> list[str]:
        """For each subject, why it gets no diagnosis; "" where nothing speaks against one."""
        traits = _traits(cohort)
        enough = (cohort.counts >= ENOUGH)[:, None]
        sizes = _pooled(traits.size, self.usual)
        flat = (traits.spread < self.least_spread) & (enough | cohort.waveform)
        missing = (_with_mean(traits.gaps) > 0.5) & ~self.may_be_missing
        missing[:, :-1] &= enough & (not cohort.waveform)
        large, small = sizes > self.sizes[1], sizes < self.sizes[0]
        shifted = (traits.level < self.levels[0]) | (traits.level > self.levels[1])
        far = "The values of {} are far %s than in the training data: check the units."
        faults = {
            "Most values of {} are missing.": missing,
            "The values of {} are flat: check the sensor.": flat,
            far % "larger": large,
            far % "smaller": small,
            "The values of {} lie far outside the training data: check the units.": shifted
            & ~(large | small)[:, :-1]
            & ~flat,
        }
        objections: list[list[str]] = [[] for _ in cohort.counts]
        for subject in np.flatnonzero(cohort.counts < self.fewest):
            objections[subject].append(
                f"Too few {cohort.segment}s: {cohort.counts[subject]}, "
                f"where the model needs {self.fewest}."
            )
        for sentence, found in faults.items():
            for subject in np.flatnonzero(found.any(axis=1)):
                objections[subject].append(sentence.format(_named(cohort, found[subject])))
        return [" ".join(sentences) for sentences in objections]


def _named(cohort: Cohort, found: np.ndarray) -> str:
    names = [name for name, hit in zip(cohort.features, found, strict=False) if hit]
    whole = not names or (cohort.waveform and len(names) > 3)
    return "the recording" if whole else listed(names)


def _traits(cohort: Cohort) -> Traits:
    found = []
    for rows in cohort.by_subject():
        channels = np.ascontiguousarray(rows.T)
        low, lower, level, upper, high = quantiles(channels, [0.05, 0.25, 0.5, 0.75, 0.95])
        spread, core = high - low, upper - lower
        if cohort.waveform:  # It varies along the row.
            spread = core = np.full_like(level, median(np.diff(quantiles(rows, [0, 1]), axis=0))[0])
        size = np.log(median(np.where(channels == 0, np.nan, np.abs(channels))))
        found.append([size, level, spread, core, 1 - present(channels) / len(rows)])
    return Traits(*np.stack(found, axis=1))


def _bulk(values: np.ndarray, labels: np.ndarray, tail: float) -> np.ndarray:
    """(lowest, highest) × column over all classes, each without its tails and its two extremes."""
    ends = []
    for name in set(labels):
        own = values[labels == name]
        share = min(max(tail, 1 / max(len(own) - 1, 1)), 0.5)
        ends.append(quantiles(own.T.astype(float), [share, 1 - share]))
    return np.array([np.fmin.reduce(ends)[0], np.fmax.reduce(ends)[1]])


def _margin(beyond: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Many channels or heavy tails put someone far out by chance, so the margin grows to suit."""
    worst = np.sort(np.where(beyond > SCALE, beyond / widths, 0).max(axis=1))
    needed = worst[-min(2 + int(ODD * len(worst)), len(worst))]
    return np.maximum(SCALE, 1.5 * max(1, needed) * widths)


def _levels(
    lowest: np.ndarray, highest: np.ndarray, spread: np.ndarray, size_range: np.ndarray
) -> np.ndarray:
    """Limits that catch another zero point or sign. Only a channel of steady size has them."""
    reach = LEVEL * np.fmax(highest - lowest, spread)
    below = np.where(lowest > spread, np.minimum(reach, lowest), reach)
    above = np.where(highest < -spread, np.minimum(reach, -highest), reach)
    steady = (reach > 0) & (size_range < SCALE / 2)
    return np.where(steady, [lowest - below, highest + above], np.nan)


def _pooled(sizes: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """A shift of all channels shows, even where each one alone varies too much to tell."""
    shifts = sizes - usual
    return np.column_stack([sizes, np.where(present(shifts) >= 3, median(shifts), np.nan)])


def _with_mean(shares: np.ndarray) -> np.ndarray:
    return np.column_stack([shares, shares.mean(axis=1)])
