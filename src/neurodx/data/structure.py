"""What a column's values show, whatever it is called and in whatever order its rows lie.

Each rule asks for a pattern that a measurement would hardly have by chance.
"""

from dataclasses import dataclass
from functools import cached_property
from math import comb, log

import numpy as np
import pandas as pd

CHANCE = 0.001
FEW = 10  # coincidences, each as likely as not, which together are beyond that chance
SLIPS = 0.05  # of the people may have a birthday, a new dose or a typing error
LONG = 20  # rows, from which a running total is taken for a clock
REGULAR = 0.75  # local variation; typing has about 0.5, and chance 1
UNIX_TIMES = (1e9, 1e12, 1e15, 1e18)  # in s, ms, µs and ns
SAMPLE = 20_000  # rows, of whole recordings, in which clocks are looked for


@dataclass(frozen=True)
class Units:
    """The rows of each person, or of each recording."""

    order: np.ndarray
    counts: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        return self.counts.cumsum() - self.counts

    @cached_property
    def order_or_all(self) -> np.ndarray | slice:
        """Most tables are in order already, and need no copy."""
        return slice(None) if (self.order[1:] > self.order[:-1]).all() else self.order

    def rows(self, unit: int) -> np.ndarray:
        return self.order[self.starts[unit] :][: self.counts[unit]]

    def spans(self, values: np.ndarray) -> "Spans":
        values = values[self.order_or_all]
        low, high = (end.reduceat(values, self.starts) for end in (np.fmin, np.fmax))
        gaps = np.searchsorted(np.flatnonzero(np.isnan(values)), self.counts.cumsum())
        return Spans(low, high, self.counts - np.diff(gaps, prepend=0), self.counts)

    @cached_property
    def _sample(self) -> np.ndarray:
        """Unit × place: the rows of some units that have several, and then -1."""
        several, longest = np.flatnonzero(self.counts > 1), self.counts.max()
        some = several[:: len(several) * longest // SAMPLE + 1]
        places = np.arange(self.counts[some].max(initial=0))
        rows = self.order.take(self.starts[some, None] + places, mode="clip")
        return np.where(places < self.counts[some, None], rows, -1)

    def sorted(self, values: np.ndarray) -> np.ndarray:
        """Unit × rank, for some units, with NaN past the end of each."""
        return np.sort(np.where(self._sample < 0, np.nan, values[self._sample]), axis=1)


@dataclass(frozen=True)
class Spans:
    """Of one column, in each unit."""

    low: np.ndarray
    high: np.ndarray
    known: np.ndarray  # rows with a value
    rows: np.ndarray

    @property
    def changing(self) -> int:
        return int(np.sum(self.low < self.high))

    @property
    def is_constant(self) -> bool:
        """In the whole of a table that is large enough to tell."""
        return self.rows.sum() >= FEW and np.fmin.reduce(self.low) == np.fmax.reduce(self.high)

    @property
    def is_fixed(self) -> bool:
        """The same in all rows of a unit. A rare event is that too, but only by chance."""
        if not self.changing and np.mean(self.rows > 1) >= 0.5:
            return True
        repeated = self.known > 1
        if self.changing > SLIPS * repeated.sum():
            return False
        _, values, counts = np.unique(self.low, return_inverse=True, return_counts=True)
        shares = counts[values] / len(values)  # the chance of meeting each unit's value again
        agreeing = np.log(shares[repeated & (self.low == self.high)]).sum()
        return bool(agreeing + log(comb(repeated.sum(), self.changing)) < 2 * log(CHANCE))

    def chance_of_one_value(self, members: np.ndarray) -> float:
        """That these units all have one value or none, given how many do. 1 if they do not."""
        value = np.fmin.reduce(self.low[members])
        alike = (self.known == 0) | ((self.low == value) & (self.high == value))
        if not alike[members].all():
            return 1
        return comb(alike.sum(), members.sum()) / comb(len(members), members.sum())


def are_whole(values: np.ndarray) -> bool:
    return not any((part % 1 > 0).any() for part in (values[:100], values))


def is_serial(values: np.ndarray) -> bool:
    """Whole numbers that never repeat, though many are neighbours.

    A measurement hits the same number half as often as the two beside it.
    """
    if not are_whole(values[:100]) or not pd.Index(values[:100]).dropna().is_unique:
        return False
    steps = np.diff(np.sort(values[~np.isnan(values)]))
    neighbours = np.sum(steps == 1)
    unbroken = neighbours == len(steps) >= FEW - 1
    return bool((unbroken or (2 / 3) ** neighbours < CHANCE) and steps.all() and are_whole(values))


def names_pairs(values: np.ndarray) -> bool:
    """Of people: many values, and each is shared by just as many, as in matched pairs."""
    sizes = np.bincount(np.unique(values[~np.isnan(values)], return_counts=True)[1], minlength=2)
    size = sizes.argmax()
    return bool(1 < size <= FEW // 2 and sizes[size] >= max(FEW, 0.8 * sizes.sum()))


def are_dates(values: np.ndarray) -> bool:
    """Written like 20240305, with 0 for unknown; or in Unix time, from 2001 to 2033."""
    latest = np.fmax.reduce(values)
    if any(unit <= latest < 2 * unit and unit <= np.fmin.reduce(values) for unit in UNIX_TIMES):
        return True
    if not 19000101 <= latest <= 20991231:
        return False
    days = np.unique(values[values > 0])
    valid = np.isin(days % 100, range(1, 32)) & np.isin(days // 100 % 100, range(1, 13))
    return bool(days[0] >= 19000101 and valid.all())


def is_long(ordered: np.ndarray) -> bool:
    """This and the rules below take what `Units.sorted` gives."""
    return bool(len(ordered) and np.median((~np.isnan(ordered)).sum(axis=1)) >= LONG)


def counts_in_steps(ordered: np.ndarray) -> bool:
    """The values of a unit lie at equal steps, and each comes as often as the next."""
    units, places = np.nonzero(~np.isnan(ordered))
    values = ordered[units, places]
    firsts = np.flatnonzero((places == 0) | (np.diff(values, prepend=np.nan) != 0))
    times, within = np.diff(firsts, append=len(values)), places[firsts[1:]] > 0
    steps = np.diff(values[firsts])[within]
    if len(steps) < FEW:
        return False
    even = np.isclose(steps, np.median(steps), rtol=0.01, atol=0) & (np.diff(times)[within] == 0)
    stuck = np.sum((np.fmax.reduce(ordered, axis=1) == ordered[:, 0]) & ~np.isnan(ordered[:, 1]))
    return bool(even.sum() >= (1 - SLIPS) * (len(steps) + stuck))


def starts_alike(ordered: np.ndarray) -> bool:
    """Everyone begins at 0 or 1 and never repeats a value: visits, or days since the first."""
    returned = ordered[~np.isnan(ordered[:, 1:2]).all(axis=1)]
    if len(returned) < FEW or is_long(returned):  # A long one may have been scaled from 0 to 1.
        return False
    once = ~(np.diff(returned) == 0).any(axis=1)
    return any(np.mean(once & (returned[:, 0] == start)) >= 1 - SLIPS for start in (0, 1))


def keeps_distance(ordered: np.ndarray) -> bool:
    """Events follow one another after a while, and measurements fall anywhere.

    The local variation of the gaps (Shinomoto et al. 2003) is 1 for those, whatever their shape.
    """
    gaps = np.diff(ordered)
    sums, differences = gaps[:, 1:] + gaps[:, :-1], np.diff(gaps)
    terms = 3 * (differences[sums > 0] / sums[sums > 0]) ** 2
    return len(terms) >= LONG and terms.mean() < min(REGULAR, 1 - 4 / np.sqrt(len(terms)))
