"""The twelve measures of each stride, from the force under each foot."""

from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neurodx.data.files.clock import HIGHEST_RATE, LOWEST_RATE
from neurodx.data.gait.columns import COLUMNS, from_phases
from neurodx.data.gait.contacts import find_swings
from neurodx.data.runs import runs_of
from neurodx.errors import UserError

STOP = 2.5  # times the usual stride
IRREGULAR = 0.3  # the usual change from one stride to the next; a loose wire gives more
ONE_FOOTED = 3  # strides in a row; fewer are the ends of a walk, and no sensor's failure
SHORT_SWING, LONGEST_SWING = 0.2, 0.5  # of a stride
END, STRIDE, SWING = range(3)


def find_strides(left: ArrayLike, right: ArrayLike, rate: float) -> pd.DataFrame:
    """Find the strides of a walk in the force, or the foot switch, under each foot.

    A stride runs from one heel strike of the left foot to the next, and is paired with the right
    stride that ends within it. Standing still gives no row, and nor does a stride that lost
    samples hide. Turns are kept. Where one sensor is dead, that foot's measures are NaN.

    Parameters
    ----------
    left, right : array of shape (samples,)
        In any unit, with any gain and offset. NaN marks a lost sample.
    rate : float
        Samples a second, from 25 to 20,000.

    Returns
    -------
    DataFrame
        A row for each stride: `elapsed time` at its end; each foot's stride, swing and stance;
        and double support. Times are in seconds, and shares in % of the stride.

    Examples
    --------
    >>> time = np.arange(3000) / 100
    >>> strides = find_strides(time % 1.2 < 0.75, (time + 0.6) % 1.2 < 0.75, rate=100)
    >>> float(strides["left stride"].median().round(2))
    1.2
    """
    feet = [_swings(force, rate) for force in _checked(left, right, rate)]
    strides = [_walked(_timed(_without_dips(own, other))) for own, other in (feet, feet[::-1])]
    lefts, rights = _paired(*strides)
    measures = from_phases(
        np.column_stack([lefts[:, STRIDE], rights[:, STRIDE]]),
        np.column_stack([lefts[:, SWING], rights[:, SWING]]),
    )
    elapsed = np.fmax(lefts[:, END], rights[:, END])
    return pd.DataFrame(np.column_stack([elapsed, measures]), columns=list(COLUMNS))


def require_rate(rate: object) -> None:
    if not (isinstance(rate, Real) and LOWEST_RATE <= float(rate) <= HIGHEST_RATE):
        raise UserError(f"The rate is {rate} Hz. Give {LOWEST_RATE} to {HIGHEST_RATE} Hz.")


def _checked(left: ArrayLike, right: ArrayLike, rate: float) -> list[np.ndarray]:
    try:
        feet = [np.asarray(force, dtype=np.float64) for force in (left, right)]
    except (TypeError, ValueError) as error:
        raise UserError(f"The forces must be numbers: {error}.") from None
    if feet[0].ndim != 1 or feet[0].shape != feet[1].shape:
        raise UserError(
            f"The forces have shapes {feet[0].shape} and {feet[1].shape}. "
            "Give one series for each foot, of the same length."
        )
    require_rate(rate)
    return feet


def _swings(force: np.ndarray, rate: float) -> np.ndarray:
    """Some switches read low under load. A half-broken sensor gives no swing either way up."""
    for sign in (1, -1):
        swings = find_swings(sign * force, rate)
        rows = _timed(swings)
        share = np.median(rows[:, SWING] / rows[:, STRIDE]) if len(rows) else 0
        if share <= LONGEST_SWING:
            return swings if sign > 0 or share >= SHORT_SWING else swings[:0]
    return swings[:0]


def _timed(swings: np.ndarray) -> np.ndarray:
    """Stride × (end, stride time, swing time)."""
    toe_off, heel_strike = swings.T
    rows = np.column_stack([heel_strike[1:], np.diff(heel_strike), (heel_strike - toe_off)[1:]])
    return rows[np.isfinite(rows).all(axis=1)]


def _without_dips(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The force may dip in mid-stance: an extra swing, while the other foot is in the air."""
    strides = _timed(other)
    if len(own) < 3 or not len(strides):
        return own
    other = other[np.isfinite(other).all(axis=1)]
    middles = own.mean(axis=1)
    toe_off, heel_strike = other[np.searchsorted(other[:-1, 1], middles)].T
    airborne = (toe_off < middles) & (middles < heel_strike)
    extra = np.gradient(middles) < 0.7 * np.median(strides[:, STRIDE])
    return own[~(airborne & extra)]


def _walked(rows: np.ndarray) -> np.ndarray:
    """The strides but for stops; none if they have no rhythm."""
    if not len(rows):
        return rows
    usual = np.median(rows[:, STRIDE])
    rows = rows[rows[:, STRIDE] < STOP * usual]
    changes = np.abs(np.diff(rows[:, STRIDE]))
    return rows[:0] if len(changes) and np.median(changes) > IRREGULAR * usual else rows


def _paired(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both feet's strides in the same rows, in time order, with NaN for a foot that has none."""
    blank = np.full((1, 3), np.nan)
    lefts, rights = np.vstack([left, blank]), np.vstack([right, blank])

    def within(left_row: np.ndarray, right_row: np.ndarray) -> np.ndarray:
        return left_row[:, END] - right_row[:, END] <= left_row[:, STRIDE]

    latest = np.searchsorted(right[:, END], left[:, END], side="right") - 1
    partners = np.where(within(left, rights[latest])[:, None], rights[latest], np.nan)
    alone = right[~within(lefts[np.searchsorted(left[:, END], right[:, END])], right)]
    order = np.argsort(np.concatenate([left[:, END], alone[:, END]]))
    lefts = np.vstack([left, np.full_like(alone, np.nan)])[order]
    rights = np.vstack([partners, alone])[order]

    kept = np.ones(len(order), dtype=bool)
    for foot in (lefts, rights):
        for start, stop in runs_of(np.isnan(foot[:, END])):
            kept[start:stop] = stop - start >= ONE_FOOTED
    return lefts[kept], rights[kept]
