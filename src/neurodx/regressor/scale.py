"""The scale of a score: its ends, whether it is a rating, and its bands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from neurodx.errors import UserError
from neurodx.text.wording import figure

MOST_STEPS = 15  # from a rating's lowest grade to its highest; more make a sum score
MOST_BANDS, BAND_SIZE, BAND_GROUPS = 5, 10, 3


@dataclass(frozen=True)
class Scale:
    name: str
    lowest: float  # that an estimate may be
    highest: float
    floor: float  # that a true score may be: a new person can lie beyond all training subjects
    ceiling: float
    is_rating: bool

    @classmethod
    def of(cls, name: str, scores: np.ndarray, ends: Sequence[float] | None) -> Self:
        lowest, highest = float(scores.min()), float(scores.max())
        return cls(name, lowest, highest, lowest, highest, is_rating(scores)).ending(ends)

    def ending(self, ends: Sequence[float] | None) -> Self:
        """Without stated ends, a rating has those of its grades, and other scores at most 0."""
        require_ends(ends, np.array([self.lowest, self.highest]))
        if ends is not None:
            return replace(self, floor=float(ends[0]), ceiling=float(ends[1]))
        if self.is_rating:
            return replace(self, floor=self.lowest, ceiling=self.highest)
        return replace(self, floor=0.0 if self.lowest >= 0 else -np.inf, ceiling=np.inf)

    def shown(self, value: float) -> str:
        """With the decimals that give the scale's range two or three digits."""
        decimals = 2 - int(np.floor(np.log10(2 * (self.highest - self.lowest) or 1)))
        return f"{value:z,.{max(decimals - self.is_rating, int(self.is_rating), 0)}f}"


def is_rating(scores: np.ndarray) -> bool:
    return bool((scores == scores.round()).all() and np.ptp(scores) <= MOST_STEPS)


def grades(estimates: np.ndarray) -> np.ndarray:
    return np.floor(estimates + 0.5)


def require_ends(ends: object, scores: np.ndarray) -> None:
    if ends is None:
        return
    pair = np.asarray(ends)
    if pair.shape != (2,) or pair.dtype.kind not in "iuf" or not pair[0] < pair[1]:
        raise UserError(f"scale={ends}: give the lowest and the highest score, as in [0,40].")
    if len(beyond := scores[(scores < pair[0]) | (scores > pair[1])]):
        raise UserError(f"scale={ends}, but a score is {figure(beyond[0])}. Correct one of them.")


def bands(scores: np.ndarray, groups: np.ndarray | None) -> pd.Categorical:
    """Parts of the range with like numbers of people. Equal scores stay together.

    Each has enough people, and enough groups, to be in every part of a split.
    """
    wanted = max(len(scores) / MOST_BANDS, BAND_SIZE)
    codes = np.arange(len(scores)) if groups is None else pd.factorize(groups)[0]
    order = np.argsort(scores, kind="stable")
    ordered, codes = scores[order], codes[order]

    def is_enough(start: int, stop: int, size: float) -> bool:
        return stop - start >= size and len(set(codes[start:stop])) >= BAND_GROUPS

    starts = [0]
    for at in (np.flatnonzero(np.diff(ordered)) + 1).tolist():
        if is_enough(starts[-1], at, int(wanted)) and is_enough(at, len(scores), BAND_SIZE):
            starts.append(at)
    starts = starts[:MOST_BANDS]
    lows, highs = ordered[starts], ordered[[*(at - 1 for at in starts[1:]), -1]]
    names = [_named(low, high) for low, high in zip(lows, highs, strict=True)]
    if len(set(names)) < len(names):  # They differ only beyond the digits shown.
        names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
    numbers = lows.searchsorted(scores, "right") - 1
    return pd.Categorical.from_codes(numbers, pd.Index(names, dtype=object), ordered=True)


def _named(low: float, high: float) -> str:
    return " to ".join(dict.fromkeys((figure(low, 3), figure(high, 3))))
