"""How large, variable, repetitive and complete each subject's channels are. It learns nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.stats.summaries import median, present, quantiles

STILL = 1e-4  # of a channel's spread: a smaller step is the noise of a stuck sensor, or of a filter
CELLS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Profile:
    """Each of the first seven is subject × channel. A subject's waveforms are one channel."""

    least: np.ndarray
    level: np.ndarray  # the median
    most: np.ndarray
    spread: np.ndarray  # from the 5th to the 95th percentile
    longest: np.ndarray  # run of equal values
    known: np.ndarray  # how many values are there
    gaps: np.ndarray  # the share that is not
    # How many equal the one before, the least, the most and the commonest: subject × 4 × channel.
    ties: np.ndarray
    measures: np.ndarray  # subject × each feature's level, and then the logarithm of its spread
    counts: np.ndarray
    subjects: np.ndarray
    strata: np.ndarray
    features: tuple[str, ...]
    waveform: bool

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        channels = as_channels(cohort)
        least, level, most, spread, longest, known, *ties = _of_each(channels, _traits)
        levels, spreads = _of_each(cohort, _outline) if cohort.waveform else (level, spread)
        measures = np.hstack([levels, np.log(np.where(spreads > 0, spreads, np.nan))])
        gaps = 1 - known / channels.counts[:, None]
        traits = least, level, most, spread, longest, known, gaps, np.stack(ties, axis=1)
        about = cohort.counts, cohort.subjects, cohort.strata, cohort.features, cohort.waveform
        return cls(*traits, measures, *about)

    @property
    def measured(self) -> np.ndarray:
        """A mask of the subjects who have any value at all."""
        return self.gaps.min(axis=1) < 1

    @property
    def peak(self) -> np.ndarray:
        """The largest magnitude; NaN where there is none."""
        peak = np.fmax(self.most, -self.least)
        return np.where(peak > 0, peak, np.nan)

    def take(self, chosen: np.ndarray) -> Self:
        arrays = {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **{name: each[chosen] for name, each in arrays.items()})


def as_channels(cohort: Cohort) -> Cohort:
    """Waveforms end to end: a peak or a fault may come at any of their samples."""
    if not cohort.waveform:
        return cohort
    values, counts = cohort.values.reshape(-1, 1), cohort.counts * len(cohort.features)
    return replace(
        cohort, values=values, counts=counts, features=("the recording",), recordings=None
    )


def repeated(x: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Along the last axis, whether each value equals the one before."""
    return np.abs(np.diff(x, prepend=np.nan)) <= STILL * spread[..., None]


def run_lengths(continues: np.ndarray) -> np.ndarray:
    """For each place on the last axis, the length of its run. No first place continues one."""
    lengths = np.diff(np.flatnonzero(~continues), append=continues.size)
    return np.repeat(lengths, lengths).reshape(continues.shape)


def _traits(x: np.ndarray) -> list[np.ndarray]:
    ordered = np.sort(x)
    least, low, level, high, most = quantiles(ordered, [0, 0.05, 0.5, 0.95, 1])
    same = repeated(x, high - low)
    ties = [each.sum(axis=-1) for each in (same, x == least[..., None], x == most[..., None])]
    commonest = run_lengths(np.diff(ordered, prepend=np.nan) == 0).max(axis=-1)
    longest = run_lengths(same).max(axis=-1)
    return [least, level, most, high - low, longest, present(x), *ties, commonest]


def _outline(x: np.ndarray) -> list[np.ndarray]:
    """Each sample's level. A waveform varies along the row, so all have the one spread."""
    level = median(x)
    ranges = np.fmax.reduce(x, axis=1) - np.fmin.reduce(x, axis=1)
    return [level, np.broadcast_to(median(ranges)[:, None], level.shape)]


def _of_each(cohort: Cohort, measure: Callable[[np.ndarray], list[np.ndarray]]) -> np.ndarray:
    """Trait × subject × channel. Subjects of like length are padded with gaps, and go together."""
    order, found = np.argsort(cohort.counts), []
    counts = cohort.counts[order]
    batches = counts.cumsum() * len(cohort.features) // CELLS_AT_ONCE + np.log2(counts).astype(int)
    for some in np.split(order, np.flatnonzero(np.diff(batches)) + 1):
        steps = np.arange(cohort.counts[some[-1]])
        x = cohort.values.take(cohort.starts[some, None] + steps, axis=0, mode="clip")
        x[steps >= cohort.counts[some, None]] = np.nan
        found.append(measure(np.ascontiguousarray(x.swapaxes(1, 2))))
    return np.concatenate(found, axis=1)[:, np.argsort(order)]
