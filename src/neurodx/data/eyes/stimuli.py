"""When a stimulus came and where the eye should go: from its columns, or from messages."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.eyes.columns import GazeColumns
from neurodx.data.eyes.rows import Samples
from neurodx.data.eyes.screen import WIDEST, Screen, Unit
from neurodx.data.eyes.signals import length
from neurodx.data.files.names import key

SMALLEST_STEP = 1  # degrees; less is a moving target, or a fixation's own saccade
AT_ONCE = 0.02  # seconds; a frame of the screen

_SHOWN = "onset|on|display|displayed|shown?|appears?|appeared"
_ONSETS = [  # the first that a recording has: a "stimulus" may also be the point of fixation
    rf"(?:{thing})[ _-]?(?:{_SHOWN})|(?:display|show)[ _-]?(?:{thing})|^(?:{thing})$"
    for thing in ("target|targ", "stimulus|stim")
]
_NO_EVENT = r".*(?:!V |TRIAL_VAR )|var "  # a variable may also be called target_onset
_NUMBER = r"(-?\d+(?:\.\d+)?)"
_POINT = rf"^[ _:(\[]*(?:x[ =:]*)?{_NUMBER}[ ,;_]+(?:y[ =:]*)?{_NUMBER}[ )\]]*$"
# As EyeLink's Data Viewer takes them: the first target, and whether it is visible; a trial's value.
_TARGET = rf"!V TARGET_POS \S+ +\( *{_NUMBER} *, *{_NUMBER} *\)(?: +([01]))?"
_VARIABLE = rf"TRIAL_VAR +(\S+) +{_NUMBER}$"
_POSITIONS = [f"(?:t|targ|target|stim|stimulus)(?:pos|position)?{axis}(?:pos)?" for axis in "xy"]


class Stimuli(NamedTuple):
    onsets: np.ndarray  # seconds, rising
    ways: np.ndarray  # axis × stimulus: the degrees that the eye should go; NaN if not known
    sources: Sequence[str]  # the columns or messages that told


class Shown(NamedTuple):
    columns: GazeColumns
    values: np.ndarray  # column × sample


class Scene(NamedTuple):
    """A recording, in which stimuli are sought."""

    samples: Samples
    gaze: np.ndarray  # degrees, axis × sample
    unit: Unit  # in which the file has the gaze
    directions: list[int]  # of its axes
    screen: Screen

    def stimuli(
        self, shown: Shown | None, onset: Sequence[str], variables: Sequence[str]
    ) -> Stimuli | None:
        """A message knows the moment best: a column may have the position all through a trial."""
        texts = self.samples.messages["text"]
        if len(texts) and len(marks := _marks(texts, onset)):
            return self._at_marks(marks, shown, variables)
        if onset:
            return None
        if shown:
            return self._in_columns(shown)
        return self._at_jumps(targets) if len(texts) and len(targets := _targets(texts)) else None

    def recurring_messages(self) -> list[str]:
        """The first words of those that may mark an onset, for the user to choose from."""
        if (messages := self.samples.messages).empty:
            return []
        texts = messages["text"][self._is_recorded(messages["time"].to_numpy(), AT_ONCE)]
        counts = texts.str.extract(r"^(?:-?\d+ +)?([^\W\d][\w.-]*)")[0].value_counts(sort=False)
        return list(counts.index[counts > 1])

    def _at_marks(
        self, marks: pd.DataFrame, shown: Shown | None, variables: Sequence[str]
    ) -> Stimuli:
        """The position is in the message, in its trial's variables, in another, or in columns."""
        messages = self.samples.messages
        onsets = messages.loc[marks.index, ["time"]]
        targets = _targets(messages["text"]).dropna().join(messages["time"])
        nearest = pd.merge_asof(onsets, targets, "time", direction="nearest").set_axis(marks.index)
        points = marks["rest"].str.extract(_POINT, flags=re.IGNORECASE).astype(float)
        points = points.fillna(_trial_variables(messages["text"], variables)).fillna(nearest)
        positions, times = self._of_points(points), onsets["time"].to_numpy()
        if shown:
            in_columns = self._positions(shown)[1][:, self._samples_at(times + AT_ONCE)]
            positions = np.where(np.isnan(positions), in_columns, positions)
        ways = positions - self.gaze[:, self._samples_at(times)]
        ways[:, length(ways) < SMALLEST_STEP] = np.nan  # that is still the point of fixation
        kept = self._is_recorded(times, -AT_ONCE)
        return Stimuli(times[kept], ways[:, kept], list(marks["name"].unique()))

    def _at_jumps(self, targets: pd.DataFrame) -> Stimuli:
        times = self.samples.messages["time"][targets.index].to_numpy()
        positions = self._of_points(targets)
        ways = positions - self.gaze[:, self._samples_at(times)]
        stays = length(np.diff(positions, prepend=np.nan)) < SMALLEST_STEP
        kept = ~stays & (length(ways) >= SMALLEST_STEP) & self._is_recorded(times, -AT_ONCE)
        return Stimuli(times[kept], ways[:, kept], ["TARGET_POS"])

    def _in_columns(self, columns: Shown) -> Stimuli:
        """A stimulus jumps, or appears. One that is there as a trial starts has no onset."""
        shown, positions = self._positions(columns)
        told = shown | ~np.isnan(self.gaze).any(axis=0)  # A lost sample may lack every cell.
        rows = (shown, positions, self.gaze, self.samples.clock.times)
        shown, positions, gaze, times = (each[..., told] for each in rows)
        ways = np.where(shown[:-1], np.diff(positions), (positions - gaze)[:, 1:])
        appears = shown[1:] & ~shown[:-1] & np.isnan(ways).any(axis=0)
        onsets = np.flatnonzero(appears | (length(ways) >= SMALLEST_STEP))
        onsets = onsets[self._is_recorded(times[onsets + 1], AT_ONCE)]
        return Stimuli(times[onsets + 1], ways[:, onsets], columns.columns.names)

    def _positions(self, stimulus: Shown) -> tuple[np.ndarray, np.ndarray]:
        """When a stimulus is shown; and where, in degrees along the gaze's axes, or NaN."""
        columns, values = stimulus
        shown = ~np.isnan(values).any(axis=0)
        unknown = np.full(self.gaze.shape, np.nan)
        if np.isin(values[:, shown], (0, 1)).all():  # only a flag
            return shown & values.any(axis=0), unknown
        axes = self.directions if len(self.gaze) == len(values) == 1 else columns.directions
        if np.isnan(degrees := self._degrees(values, columns.unit, axes)).all():
            return shown & np.append(False, np.diff(values).any(axis=0)), unknown
        by_axis = dict(zip(axes, degrees, strict=True))
        return shown, np.array(
            [by_axis.get(axis, np.zeros(len(shown))) for axis in self.directions]
        )

    def _of_points(self, points: pd.DataFrame) -> np.ndarray:
        values = points[self.directions].to_numpy().T
        return _near_the_gaze(self._degrees(values, "unstated", self.directions), self.gaze)

    def _degrees(self, values: np.ndarray, unit: Unit, axes: list[int]) -> np.ndarray:
        """NaN where they cannot be set beside the gaze."""
        if unit == "unstated":
            is_an_angle = self.unit in ("degrees", "radians")
            unit = self.unit if is_an_angle else self.screen.unit_of(values, unit)
        if self.unit != "href" and not self.screen.lacks(unit):
            degrees = self.screen.degrees(values, unit, axes)
            if not (np.abs(degrees) > WIDEST).any():
                return degrees
        return np.full(values.shape, np.nan)

    def _samples_at(self, moments: np.ndarray) -> np.ndarray:
        return self.samples.clock.times[:-1].searchsorted(moments)

    def _is_recorded(self, moments: np.ndarray, since: float) -> np.ndarray:
        """Whether each lies in a stretch of samples that began this many seconds before."""
        firsts, lasts = self.samples.stretches.T
        own = lasts[:-1].searchsorted(moments)
        return (moments >= firsts[own] + since) & (moments <= lasts[own])


def _targets(texts: pd.Series) -> pd.DataFrame:
    """x and y, which are NaN while the target is hidden."""
    found = texts.str.extract(_TARGET).astype(float).dropna(subset=[0, 1])
    return found[[0, 1]].where(found[2] != 0)


def _marks(texts: pd.Series, onset: Sequence[str]) -> pd.DataFrame:
    """The messages of an onset: the `name` that marks them, and the `rest` after it."""
    patterns = ["|".join(map(re.escape, onset))] if onset else _ONSETS
    for names in patterns:
        word = rf"(?<!\S)(?P<name>{names})(?![^\W_]|[_-][a-z])"
        shape = rf"^(?!{_NO_EVENT}).*?{word}(?P<rest>.*)"
        if len(marks := texts.astype(object).str.extract(shape, flags=re.IGNORECASE).dropna()):
            break
    return marks


def _trial_variables(texts: pd.Series, names: Sequence[str]) -> pd.DataFrame:
    """For each message, x and y as its trial gives them, which is mostly at the trial's end."""
    found, trials = texts.str.extract(_VARIABLE).dropna(), texts.str.contains("TRIALID").cumsum()
    patterns = [re.escape(key(name)) for name in names] or _POSITIONS
    axes = [found[1][found[0].map(key).astype("str").str.fullmatch(each)] for each in patterns]
    values = pd.DataFrame(dict(enumerate(axes)), texts.index, [0, 1]).astype(float)
    return values.groupby(trials).bfill().groupby(trials).ffill()


def _near_the_gaze(positions: np.ndarray, gaze: np.ndarray) -> np.ndarray:
    """Numbers that lie far from anywhere the eye went are no positions, or in another unit."""
    low, high = (reach.reduce(gaze, axis=1, keepdims=True) for reach in (np.fmin, np.fmax))
    margin = (high - low).max() / 2
    is_far = ((positions < low - margin) | (positions > high + margin)).any(axis=0)
    return np.where(is_far.sum() > len(is_far) / 2, np.nan, positions)
