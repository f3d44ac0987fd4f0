"""The check for input unlike the training data: other units, a dead channel, too little of it.

Its limits are wide, for the sickest people are outliers and must still get an answer. They come
from each class apart and leave out its extremes: one broken recording must not switch them off.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from neurodx.estimators.checks.measure_check import MeasureCheck
from neurodx.estimators.checks.profile import Profile
from neurodx.stats.summaries import bulk, median, present, quantiles
from neurodx.text.wording import listed

SCALE = np.log(5)  # the least margin around the usual sizes; units mostly differ by 10 or more
LEVEL = 5  # the margin around the training subjects' levels, as a multiple of their range
FLAT = 50  # a channel is flat if it varies this many times less than is usual
ENOUGH = 5  # values, to tell that a channel is flat or missing
ODD = 0.025  # the share of training subjects that may lie outside the limits on size
BATCH = "this batch as a whole is unlike the training cohort in {}"
# Sizes and gaps have a column for each channel, and a last one for all of them together.
CHANNELS, TOGETHER = np.s_[..., :-1], np.s_[..., -1:]


@dataclass(frozen=True)
class InputCheck:
    fewest: int  # segments
    usual: np.ndarray  # each channel's size
    sizes: np.ndarray  # (lowest, highest) × column
    levels: np.ndarray  # (lowest, highest) × channel
    least_spread: np.ndarray  # per channel
    may_be_missing: np.ndarray  # per column
    measures: MeasureCheck | None = None  # None for waveforms, whose samples are no measures

    @classmethod
    def around(cls, training: Profile) -> Self:
        strata, usual = training.strata, median(training.size.T)
        sizes, size_range = _size_limits(training, usual)
        short = int(bulk(training.counts[:, None], strata, 0.05)[0, 0])
        most_gaps = bulk(_with_mean(training.gaps), strata, 0.01)[1]
        return cls(
            fewest=max(min(int(training.counts.min()), 3), short // 5),
            usual=usual,
            sizes=sizes,
            levels=_level_limits(training, steady=size_range < SCALE / 2),
            least_spread=bulk(training.core, strata, 0.05)[0] / FLAT,
            may_be_missing=most_gaps > 0.25,
            measures=None if training.waveform else MeasureCheck.around(training),
        )

    def objections(self, people: Profile) -> list[str]:
        """For each subject, why it gets no diagnosis; "" where nothing speaks against one."""
        objections: list[list[str]] = [[] for _ in people.counts]
        for subject in np.flatnonzero(people.counts < self.fewest):
            objections[subject].append(
                f"Too few {people.segment}s: {people.counts[subject]}, "
                f"where the model needs {self.fewest}."
            )
        for sentence, found in self._faults(people).items():
            for subject in np.flatnonzero(found.any(axis=1)):
                objections[subject].append(sentence.format(_named(people, found[subject])))
        for subject in np.flatnonzero(~people.measured):
            objections[subject] = [f"No {people.segment} was found, or none has any value."]
        return [" ".join(sentences) for sentences in objections]

    def doubts(self, people: Profile, cited: np.ndarray, shifted: np.ndarray) -> list[list[str]]:
        """For each subject, clauses that name what is amiss with the measures behind its answer.

        These are the leading ones, and those that its reason has `cited` (subject × channel).
        Another unit can pass for illness in one person, and shows in the batch as `shifted`.
        """
        doubts: list[list[str]] = [[] for _ in people.counts]
        if self.measures is None:
            return doubts
        own = {
            clause: found & (self.measures.leading | cited)
            for clause, found in self.measures.doubts(people).items()
        }
        batch = shifted & ((self.measures.telling > 0) | cited) & ~np.any([*own.values()], axis=0)
        for clause, found in (own | {BATCH: batch}).items():
            for subject in np.flatnonzero(found.any(axis=1)):
                doubts[subject].append(clause.format(_named(people, found[subject])))
        return doubts

    def _faults(self, people: Profile) -> dict[str, np.ndarray]:
        """For each sentence, subject × column: where it applies."""
        enough = (people.counts >= ENOUGH)[:, None]
        missing = (_with_mean(people.gaps) > 0.5) & ~self.may_be_missing
        missing[CHANNELS] &= enough & (not people.waveform)
        flat = (people.spread < self.least_spread) & (enough | people.waveform)
        sizes = _with_common_shift(people.size, self.usual)
        small, large = sizes < self.sizes[0], sizes > self.sizes[1]
        shifted = (people.level < self.levels[0]) | (people.level > self.levels[1])
        shifted &= ~flat & ~(small | large)[CHANNELS]
        faults = {
            "Most values of {} are missing.": missing,
            "The values of {} are flat: check the sensor.": flat,
            "The values of {} are far larger than in the training data: check the units.": large,
            "The values of {} are far smaller than in the training data: check the units.": small,
            "The values of {} lie far outside the training data: check the units.": shifted,
        }
        if self.measures is None:
            return faults
        named = (missing | small | large)[CHANNELS] | flat | shifted
        further = self.measures.faults(people, self.may_be_missing[CHANNELS])
        return faults | {sentence: found & ~named for sentence, found in further.items()}


def _named(people: Profile, found: np.ndarray) -> str:
    names = [name for name, hit in zip(people.features, found, strict=False) if hit]
    whole = not names or (people.waveform and len(names) > 3)
    return "the recording" if whole else listed(names)


def _size_limits(training: Profile, usual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The limits, and how widely each channel's size ranges among most subjects."""
    sizes = _with_common_shift(training.size, usual)
    low, high = bulk(sizes, training.strata, 0.1)
    widths = np.maximum(2 * np.abs([low, high] - median(sizes.T)), SCALE / 2)
    if training.waveform:  # A peak may come at any sample, and a sample may lie at zero.
        low[CHANNELS], high[CHANNELS] = -np.inf, np.fmax.reduce(high[CHANNELS])
        widths[CHANNELS] = widths[TOGETHER]
    elif np.median(training.counts) < ENOUGH:  # So may a lone value of either sign.
        lowest, highest = quantiles(training.level.T, [0, 1])
        low[CHANNELS][(lowest <= 0) & (highest >= 0)] = -np.inf
    below, above = _margin(low - sizes, widths[0]), _margin(sizes - high, widths[1])
    return np.array([low - below, high + above]), (high - low)[CHANNELS]


def _margin(beyond: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Many channels or heavy tails put someone far out by chance, so the margin grows to suit."""
    worst = np.sort(np.where(beyond > SCALE, beyond / widths, 0).max(axis=1))
    needed = worst[-min(2 + int(ODD * len(worst)), len(worst))]
    return np.maximum(SCALE, 1.5 * max(1, needed) * widths)


def _level_limits(training: Profile, steady: np.ndarray) -> np.ndarray:
    """Limits that catch another zero point or sign. Only a channel of steady size has them."""
    lowest, highest = quantiles(training.level.T, [0, 1])
    spread = median(training.spread.T)
    reach = LEVEL * np.fmax(highest - lowest, spread)
    # A channel that keeps well to one side of zero may not cross it.
    below = np.where(lowest > spread, np.minimum(reach, lowest), reach)
    above = np.where(highest < -spread, np.minimum(reach, -highest), reach)
    return np.where(steady & (reach > 0), [lowest - below, highest + above], np.nan)


def _with_common_shift(sizes: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """A shift of all channels shows, even where each one alone varies too much to tell."""
    shifts = sizes - usual
    return np.column_stack([sizes, np.where(present(shifts) >= 3, median(shifts), np.nan)])


def _with_mean(shares: np.ndarray) -> np.ndarray:
    return np.column_stack([shares, shares.mean(axis=1)])
