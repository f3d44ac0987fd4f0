"""The input check of formats 1 and 2, so that their models keep their answers. It sets nothing
aside: it withholds an answer, or doubts it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.stats.summaries import median, present, quantiles
from neurodx.text.wording import listed

ENOUGH = 5  # values, to tell that a channel is flat or missing
STRAY = 3  # ranges of all training values, past the last of them
LARGEST = 1e15  # that any model can take: its square still fits in single precision
BATCH = "this batch as a whole is unlike the training cohort in {}"
NINES = [9, 99, 999, 9999, 99999, 999999, 99.9, 99.99, 999.9, 999.99, 9999.9]
CODES = np.outer([1, -1], [*NINES, 77, 88, 97, 98, 777, 888, 997, 998, 7777, 8888, 9997, 9998])
# Sizes and gaps have a column for each channel, and a last one for all of them together.
CHANNELS = np.s_[..., :-1]


class _People:
    """Each trait is subject × channel."""

    def __init__(self, cohort: Cohort) -> None:
        traits = np.stack([_traits(rows, cohort.waveform) for rows in cohort.by_subject()], axis=1)
        self.size, self.level, self.spread, self.least, self.most, self.gaps = traits


@dataclass(frozen=True)
class MeasureCheck:
    levels: np.ndarray  # (lowest, highest) × channel, for a subject's median
    extremes: np.ndarray  # (lowest, highest) × channel, of all training values
    telling: np.ndarray  # each channel's share in telling the classes apart; all 0 if none does
    leading: np.ndarray  # a mask of channels

    def faults(self, people: _People, may_be_missing: np.ndarray) -> dict[str, np.ndarray]:
        """For each reason to give no answer, subject × channel: where it applies."""
        missing = (people.gaps == 1) & ~may_be_missing
        zero = (people.least == 0) & (people.most == 0) & self._far(people)
        # What is lost may be made up for, unless it is most of what tells the classes apart.
        decisive = ((missing | zero) @ self.telling >= 0.5)[:, None] & (self.telling > 0)
        below, above = self._beyond(people, 1)
        coded = below & np.isin(people.least, CODES) | above & np.isin(people.most, CODES)
        return {
            "The answer would rest on {}, which is missing.": missing & decisive,
            "The answer would rest on {}, which is 0, far from all training subjects: "
            "check that it was measured.": zero & decisive,
            "A value of {} looks like a code, such as -999: leave missing values empty.": coded,
        }

    def doubts(self, people: _People) -> dict[str, np.ndarray]:
        """The same for reasons to trust an answer less, if it rests on that channel."""
        far, stray = self._far(people), np.logical_or(*self._beyond(people, STRAY))
        return {
            "{} is missing": people.gaps > 0.5,
            "{} lies far outside all training subjects": far,
            "some values of {} lie far outside all training values": stray & ~far,
        }

    def _far(self, people: _People) -> np.ndarray:
        return (people.level < self.levels[0]) | (people.level > self.levels[1])

    def _beyond(self, people: _People, ranges: float) -> tuple[np.ndarray, np.ndarray]:
        low, high = self.extremes
        margin = ranges * (high - low)
        return people.least < low - margin, people.most > high + margin


@dataclass(frozen=True)
class InputCheck:
    """It has the two methods of today's."""

    fewest: int  # segments
    usual: np.ndarray  # each channel's size
    sizes: np.ndarray  # (lowest, highest) × column
    levels: np.ndarray  # (lowest, highest) × channel
    least_spread: np.ndarray  # per channel
    may_be_missing: np.ndarray  # per column
    measures: MeasureCheck | None = None  # None for waveforms, and in format 1

    def screened(
        self, cohort: Cohort, profile: Any, view: Any, shown: Cohort, chain: Any
    ) -> tuple[Cohort, list[str]]:
        people = _People(cohort)
        objections: list[list[str]] = [[] for _ in cohort.counts]
        for subject in np.flatnonzero(cohort.counts < self.fewest):
            objections[subject].append(
                f"Too few {cohort.segment}s: {cohort.counts[subject]}, "
                f"where the model needs {self.fewest}."
            )
        for sentence, found in self._faults(cohort, people).items():
            for subject in np.flatnonzero(found.any(axis=1)):
                objections[subject].append(sentence.format(_named(cohort, found[subject])))
        for subject in np.flatnonzero(people.gaps.min(axis=1) == 1):
            objections[subject] = [f"No {cohort.segment} was found, or none has any value."]
        if any(objections):
            shown = replace(shown, values=shown.values.clip(-LARGEST, LARGEST))
        return shown, [" ".join(sentences) for sentences in objections]

    def remarks(
        self,
        cohort: Cohort,
        profile: Any,
        shown: Cohort,
        chain: Any,
        shifted: np.ndarray,
        cited: np.ndarray,
    ) -> Iterator[tuple[list[str], list[str]]]:
        amiss = {}
        if self.measures is not None:
            for clause, found in self.measures.doubts(_People(cohort)).items():
                amiss[clause] = found & (self.measures.leading | cited)
            named = np.any(list(amiss.values()), axis=0)
            amiss[BATCH] = shifted & ((self.measures.telling > 0) | cited) & ~named
        for at in range(len(cohort)):
            own = {clause: found[at] for clause, found in amiss.items() if found[at].any()}
            yield [], [clause.format(_named(cohort, found)) for clause, found in own.items()]

    def _faults(self, cohort: Cohort, people: _People) -> dict[str, np.ndarray]:
        """For each sentence, subject × column: where it applies."""
        enough = (cohort.counts >= ENOUGH)[:, None]
        missing = (_with_mean(people.gaps) > 0.5) & ~self.may_be_missing
        missing[CHANNELS] &= enough & (not cohort.waveform)
        flat = (people.spread < self.least_spread) & (enough | cohort.waveform)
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


def _named(cohort: Cohort, found: np.ndarray) -> str:
    names = [name for name, hit in zip(cohort.features, found, strict=False) if hit]
    whole = not names or (cohort.waveform and len(names) > 3)
    return "the recording" if whole else listed(names)


def _with_common_shift(sizes: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """A shift of all channels shows, even where each one alone varies too much to tell."""
    shifts = sizes - usual
    return np.column_stack([sizes, np.where(present(shifts) >= 3, median(shifts), np.nan)])


def _with_mean(shares: np.ndarray) -> np.ndarray:
    return np.column_stack([shares, shares.mean(axis=1)])


def _traits(rows: np.ndarray, waveform: bool) -> list[np.ndarray]:
    channels = np.ascontiguousarray(rows.T)
    least, low, level, high, most = quantiles(channels, [0, 0.05, 0.5, 0.95, 1])
    spread = high - low
    if waveform:  # It varies along the row.
        bottom, top = quantiles(rows, [0, 1])
        spread = np.full_like(level, median(top - bottom))
    size = np.log(median(np.where(channels == 0, np.nan, np.abs(channels))))
    return [size, level, spread, least, most, 1 - present(channels) / len(rows)]
