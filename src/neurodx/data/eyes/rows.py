"""A tracker's rows: which are samples, which are messages, and where one trial ends."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.eyes.trackers import Tracker, column_for
from neurodx.data.files.clock import LOST, Timeline, stamped, unstamped
from neurodx.data.files.names import as_labels, as_text, find, key
from neurodx.data.files.numbers import number_columns
from neurodx.errors import UserError

LONGEST_BLINK = 0.5  # seconds; rows that lack for longer were not recorded


class Samples(NamedTuple):
    """In the clock's order."""

    cells: pd.DataFrame
    numbers: pd.DataFrame  # of the clock and the gaze
    clock: Timeline
    stretches: np.ndarray  # the first and last second of each, between pauses
    messages: pd.DataFrame  # time in seconds, and text


def one_eye_a_row(cells: pd.DataFrame) -> pd.DataFrame:
    """Where the eyes take turns in the rows, the one that has more cells filled."""
    if not (column := find("eye", cells) or find("eye id", cells)):
        return cells
    eyes = as_labels(cells[column])
    if not set(map(key, eyes.categories)) <= {"", "l", "r", "left", "right", "0", "1"}:
        return cells
    filled = (cells.notna() & (cells != "")).sum(axis=1)
    return cells[eyes == filled.groupby(np.asarray(eyes)).sum().idxmax()].drop(columns=column)


def samples_in(
    cells: pd.DataFrame,
    tracker: Tracker,
    time: str | None,
    gaze: list[str],
    rate: float | None,
    decimal: str | None,
    place: str,
) -> Samples:
    is_sample, trials = _of_the_eye(cells, tracker), _trials_in(cells, tracker)
    used = cells[[name for name in cells if name in (time, *gaze)]]
    used = used.assign(**{name: used[name].where(is_sample) for name in gaze})
    numbers = pd.DataFrame(number_columns(used, decimal, strict=True), cells.index)
    texts = _messages_in(cells, tracker)
    stamps = np.arange(len(cells), dtype=float)
    if time:
        stamps = _running_on(numbers[time].to_numpy(), trials)
        filled = numbers[gaze].notna().any(axis=1).to_numpy()
        is_message = np.isin(np.arange(len(cells)), texts.index) & ~filled
        is_sample = is_sample & ~is_message & _on_the_beat(stamps, filled)
    if len(kept := np.flatnonzero(is_sample)) < 2:
        raise UserError(f"{place}: fewer than two samples. Check that it is the right file.")
    if time:
        own = pd.Series(stamps, cells.index, name=time).iloc[kept]
        clock = stamped(own, rate or tracker.ticks, place)
    else:
        clock = unstamped(cells.iloc[kept], rate, place)
    kept = kept[clock.order]

    messages = pd.DataFrame({"time": stamps[texts.index], "text": texts.array}).dropna()
    messages = messages.sort_values("time", kind="stable", ignore_index=True)
    before, after = -1, clock.times[-1] + 1
    messages["time"] = np.interp(messages["time"], stamps[kept], clock.times, before, after)
    stretches = _unbroken(clock, trials[kept])
    return Samples(cells.iloc[kept], numbers.iloc[kept], clock, stretches, messages)


def columns_of(cells: pd.DataFrame, tracker: Tracker) -> list[str]:
    """Those that tell of the rows."""
    patterns = (tracker.samples[0], tracker.trial, *tracker.messages)
    return [name for pattern in patterns if (name := column_for(pattern, cells))]


def _of_the_eye(cells: pd.DataFrame, tracker: Tracker) -> np.ndarray:
    """Not the rows of a gyroscope, a mouse or an event, where a column tells them apart."""
    pattern, value = tracker.samples
    if column := column_for(pattern, cells):
        kinds = as_labels(cells[column])
        if own := find(value, kinds.categories):
            return np.asarray(kinds == own)
    return np.ones(len(cells), dtype=bool)


def _on_the_beat(stamps: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """The rows that are samples. One without gaze, off the tracker's beat, is another sensor's."""
    known = np.unique(stamps[filled & ~np.isnan(stamps)])
    if len(known) < 2:
        return ~np.isnan(stamps)
    around = np.diff(known, prepend=-np.inf, append=np.inf)[np.searchsorted(known, stamps)]
    in_a_gap = (around > 1.5 * np.median(np.diff(known))) & ~np.isin(stamps, known)
    return ~np.isnan(stamps) & (filled | in_a_gap)


def _messages_in(cells: pd.DataFrame, tracker: Tracker) -> pd.Series:
    """By the row's position. One that is written on row after row came with the first."""
    found = [pd.Series(dtype="str")]
    for name in filter(None, (column_for(each, cells) for each in tracker.messages)):
        texts = as_text(cells[name]).reset_index(drop=True).str.strip()
        found.append(texts[(texts != texts.shift()) & ~texts.isin(["", ".", "-", "n/a"])])
    return pd.concat(found)


def _trials_in(cells: pd.DataFrame, tracker: Tracker) -> np.ndarray:
    """For each row, how many trials have ended before it."""
    if not (column := column_for(tracker.trial, cells)):
        return np.zeros(len(cells), dtype=int)
    names = pd.Series(as_labels(cells[column]))
    codes = names.cat.codes.mask(names == "").ffill().bfill().fillna(0).to_numpy()
    return np.cumsum(np.diff(codes, prepend=codes[:1]) != 0)


def _running_on(stamps: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """A clock that starts again with a trial goes on instead, after a pause."""
    spans = pd.Series(stamps).groupby(trials).agg(["min", "max"]).ffill()
    before = spans.shift()
    starts_again = spans["min"] < before.mean(axis=1)
    if not starts_again.any():
        return stamps
    pause = 10 * np.nanmedian(np.abs(np.diff(stamps)))
    shifts = (before["max"] + pause - spans["min"]).where(starts_again, 0).cumsum()
    return stamps + shifts.to_numpy()[trials]


def _unbroken(clock: Timeline, trials: np.ndarray) -> np.ndarray:
    between_trials = (np.diff(trials) != 0) & (clock.steps > LOST / clock.rate)
    pauses = np.flatnonzero(between_trials | (clock.steps > LONGEST_BLINK))
    return clock.times[np.column_stack([np.append(0, pauses + 1), np.append(pauses, -1)])]
