"""The guard against input unlike the training data: other units, a dead channel, too little of it.

Its limits are wide on purpose. The sickest people are outliers, and must still get an answer.
"""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from neurodx.data.cohort import Cohort

SCALE_MARGIN = 4  # times the most extreme training subject; units mostly differ by 10 or more
LEVEL_MARGIN = 5  # times the range of the training subjects' levels, beyond either end
ENOUGH_TO_VARY = 5  # values


@dataclass(frozen=True)
class Guard:
    """Limits for each channel. All samples of a waveform count as one channel."""

    fewest: int
    sizes: np.ndarray  # (lowest, highest) × channel
    levels: np.ndarray  # (lowest, highest) × channel
    may_be_flat: np.ndarray
    may_be_missing: np.ndarray

    @classmethod
    def around(cls, training: Cohort) -> Self:
        size, level, spread, flat, missing = _traits(training)
        smallest = int(training.counts.min())
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty channels
            least, most = np.nanmin(size, axis=0), np.nanmax(size, axis=0)
            low, high = np.nanmin(level, axis=0), np.nanmax(level, axis=0)
            reach = LEVEL_MARGIN * np.maximum(high - low, np.nanmax(spread, axis=0))
            # Where subjects already differ manyfold, or lie near zero, size says little of units.
            margin = np.maximum(SCALE_MARGIN, most / least)
            sizes = np.array([least / margin, most * np.minimum(margin, SCALE_MARGIN**2)])
        sizes[0, ~(low > 0) & ~(high < 0) & (training.counts.min() < ENOUGH_TO_VARY)] = 0
        return cls(
            fewest=max(min(smallest, 3), smallest // 4),
            sizes=sizes,
            levels=np.array([low - reach, high + reach]),
            may_be_flat=flat.max(axis=0),
            may_be_missing=missing.max(axis=0),
        )

    def objections(self, cohort: Cohort) -> list[str]:
        """For each subject, why it gets no diagnosis; "" where nothing speaks against one."""
        size, level, _, flat, missing = _traits(cohort)
        names = np.array(["the signal"] if cohort.waveform else cohort.features, dtype=object)
        unlike = (size < self.sizes[0]) | (size > self.sizes[1])
        unlike |= (level < self.levels[0]) | (level > self.levels[1])
        faults = {
            "Most values are missing for {}.": missing & ~self.may_be_missing,
            "The values never change for {}: check the sensor.": flat & ~self.may_be_flat,
            "The values are far from any training subject's for {}: check the units.": unlike
            & ~flat,
        }
        objections = []
        for subject, count in enumerate(cohort.counts):
            sentences = [
                sentence.format(", ".join(names[found[subject]]))
                for sentence, found in faults.items()
                if found[subject].any()
            ]
            if count < self.fewest:
                sentences.insert(
                    0, f"Too few {cohort.segment}s: {count}, where {self.fewest} are needed."
                )
            objections.append(" ".join(sentences))
        return objections


def _traits(cohort: Cohort) -> tuple[np.ndarray, ...]:
    """Size, level, spread, flatness and absence, each as subject × channel."""
    traits = []
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty channels
        for recording in cohort.recordings():
            values = recording.reshape(-1, 1) if cohort.waveform else recording
            known = np.count_nonzero(~np.isnan(values), axis=0)
            quantile = np.quantile if known.min() == len(values) else np.nanquantile
            least, low, level, high, most = quantile(values, [0, 0.05, 0.5, 0.95, 1], axis=0)
            flat = (least == most) & (known >= ENOUGH_TO_VARY)
            missing = known < len(values) / 2 if len(values) >= ENOUGH_TO_VARY else known < 0
            traits.append([np.maximum(-low, high), level, high - low, flat, missing])
    size, level, spread, flat, missing = np.stack(traits, axis=1)
    return size, level, spread, flat > 0, missing > 0
