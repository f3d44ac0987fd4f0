"""How large, how variable and how complete each subject's channels are. It learns nothing."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.stats.summaries import median, present, quantiles

SHARES = (0, 0.05, 0.25, 0.5, 0.75, 0.95, 1)


@dataclass(frozen=True)
class Profile:
    """What the input check reads of a cohort. Each of the first seven is subject × channel."""

    size: np.ndarray  # the log of the median magnitude, zeros aside
    level: np.ndarray  # the median
    spread: np.ndarray  # from the 5th to the 95th percentile
    core: np.ndarray  # from the 25th to the 75th
    least: np.ndarray
    most: np.ndarray
    gaps: np.ndarray  # the share of values that are missing
    counts: np.ndarray
    strata: np.ndarray
    features: tuple[str, ...]
    segment: str
    waveform: bool

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        traits = [_traits(rows, cohort.waveform) for rows in cohort.by_subject()]
        size, level, spread, core, least, most, gaps = np.stack(traits, axis=1)
        about = cohort.counts, cohort.strata, cohort.features, cohort.segment, cohort.waveform
        return cls(size, level, spread, core, least, most, gaps, *about)

    @property
    def measured(self) -> np.ndarray:
        """A mask of the subjects who have any value at all."""
        return self.gaps.min(axis=1) < 1

    def take(self, chosen: np.ndarray) -> Self:
        arrays = {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **{name: each[chosen] for name, each in arrays.items()})


def _traits(rows: np.ndarray, waveform: bool) -> list[np.ndarray]:
    channels = np.ascontiguousarray(rows.T)
    least, low, lower, level, upper, high, most = quantiles(channels, SHARES)
    spread, core = high - low, upper - lower
    if waveform:  # It varies along the row.
        bottom, top = quantiles(rows, [0, 1])
        spread = core = np.full_like(level, median(top - bottom))
    size = np.log(median(np.where(channels == 0, np.nan, np.abs(channels))))
    return [size, level, spread, core, least, most, 1 - present(channels) / len(rows)]
