"""One recording: from a tracker's table to one gaze, in degrees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from neurodx.data.eyes import columns
from neurodx.data.eyes.kinematics import Stimuli, stimuli_in
from neurodx.data.eyes.signals import bridged, lost_samples
from neurodx.data.files.clock import (
    HIGHEST_RATE,
    LOWEST_RATE,
    Timeline,
    clock_in,
    stamped,
    unstamped,
)
from neurodx.data.files.codes import without_marks
from neurodx.data.files.names import as_labels, find, key
from neurodx.data.files.numbers import number_columns
from neurodx.data.files.tables import Table
from neurodx.errors import UserError
from neurodx.text.wording import listed

GEOMETRY = "data.pixels_per_degree, or data.screen_px, data.screen_cm and data.distance_cm"

WIDEST = 180  # degrees


@dataclass(frozen=True)
class Screen:
    """Pixels count from a corner, and the eye faces the middle."""

    pixels_per_degree: float | None = None
    screen_px: Sequence[float] = ()
    screen_cm: Sequence[float] = ()
    distance_cm: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            pair = name.startswith("screen")
            numbers = value if isinstance(value, tuple) else (value,)
            positive = all(isinstance(each, int | float) and 0 < each < np.inf for each in numbers)
            if value not in (None, ()) and not (positive and len(numbers) == 1 + pair):
                wanted = "[width,height]" if pair else "a number above 0"
                raise UserError(f"data.{name} is '{value}'. Give {wanted}.")
        given = sum(map(bool, [self.screen_px, self.screen_cm, self.distance_cm]))
        if given and (given < 3 or self.pixels_per_degree):
            raise UserError(f"The screen is described in part, or twice. Set either {GEOMETRY}.")

    def __bool__(self) -> bool:
        return bool(self.pixels_per_degree or self.distance_cm)

    def degrees(self, pixels: np.ndarray, axes: list[int]) -> np.ndarray:
        """`axes` has 0 for the horizontal and 1 for the vertical."""
        if self.pixels_per_degree:
            return pixels / self.pixels_per_degree
        size, resolution = (np.array(each)[axes, None] for each in (self.screen_cm, self.screen_px))
        return np.degrees(np.arctan((pixels / resolution - 0.5) * size / self.distance_cm))


def pair_in(setting: Sequence[float] | float | None) -> tuple[float, ...]:
    return (setting,) if isinstance(setting, int | float | str) else tuple(setting or ())


def direction_of(vectors: np.ndarray) -> np.ndarray:
    """Azimuth and elevation of a line of sight. Pupil Core sometimes points it backwards."""
    x, y, z = vectors * np.sign(vectors[2])
    return np.where(z > 0, np.degrees([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))]), np.nan)


def one_gaze(eyes: list[np.ndarray]) -> np.ndarray:
    """The mean of two eyes. Where one is lost, the other goes on at their last distance apart."""
    working = [eye for eye in eyes if (np.abs(np.diff(eye)) > 0).any()] or eyes
    lost = [np.isnan(eye).any(axis=0) for eye in working]
    if len(working) == 1 or (lost[0] | lost[1]).all():
        return working[np.argmin(np.sum(lost, axis=1))]
    first, second = working
    half = bridged(second - first, lost[0] | lost[1]) / 2
    return np.where(lost[0], second - half, first + half)


class GazeSampling(NamedTuple):
    """How the gaze was recorded."""

    columns: list[str]  # those that were read
    unread: list[str]
    rate: float
    samples: int
    lost: int
    stimuli: Stimuli | None  # None without their columns


@dataclass(frozen=True)
class EyeTracker:
    """How to understand a table. The settings are those of conf/data/eye_traces.yaml."""

    rate: float | None
    time: str | None
    angle: Sequence[str]
    stimulus: Sequence[str]
    screen: Screen
    min_confidence: float
    missing: Sequence[str]
    decimal: str | None
    units: Mapping[str, str] = field(default_factory=dict)  # as a file states them

    def __post_init__(self) -> None:
        rate = LOWEST_RATE if self.rate is None else self.rate
        if not (isinstance(rate, int | float) and LOWEST_RATE <= rate <= HIGHEST_RATE):
            raise UserError(f"data.rate is '{rate}'. Give {LOWEST_RATE} to {HIGHEST_RATE} Hz.")
        if not (isinstance(self.min_confidence, int | float) and 0 <= self.min_confidence <= 1):
            raise UserError(f"data.min_confidence is '{self.min_confidence}'. Give 0 to 1.")

    def knowing(self, table: Table) -> Self:
        """With what a file states of itself. A screen that the user measured counts for more."""
        screen = self.screen or Screen(table.pixels_per_degree)
        return replace(self, rate=table.rate or self.rate, screen=screen, units=table.units)

    def gaze_in(self, cells: pd.DataFrame, place: str) -> tuple[np.ndarray, Timeline, GazeSampling]:
        """Degrees (axis × sample) with NaN where the eye was lost, in the clock's order."""
        cells = self._one_eye_a_row(columns.tracker_rows(cells))
        time = clock_in(cells.columns, self.time, place)
        flags = columns.flag_columns(cells)
        others = [name for name in cells if name != time and name not in flags]
        chosen = columns.gaze_columns(others, self.angle, bool(self.screen), place)
        _refuse_volts(chosen.names, self.units, place)
        used = cells[[name for name in cells if name in (time, *chosen.names)]]
        used = used.assign(**without_marks(used[chosen.names], self.missing))
        numbers = pd.DataFrame(number_columns(used, self.decimal, strict=True), cells.index)
        if time:
            samples = _samples(numbers[time], numbers[chosen.names].notna().any(axis=1))
            cells, numbers = cells[samples], numbers[samples]
        if len(numbers) < 2:
            raise UserError(f"{place}: fewer than two samples. Check that it is the right file.")
        clock = (
            stamped(numbers[time], self.rate, place) if time else unstamped(cells, self.rate, place)
        )

        eyes = []
        for eye, axes in chosen.eyes.items():
            gaze = self._degrees(numbers[axes], chosen.kind, place)
            gaze[:, columns.doubted(cells, eye, self.min_confidence, self.decimal)] = np.nan
            gaze = gaze[:, clock.order]
            gaze[:, lost_samples(gaze, clock.rate)] = np.nan
            eyes.append(gaze)
        gaze = one_gaze(eyes)
        lost = np.isnan(gaze).any(axis=0)
        _require_degrees(gaze[:, ~lost], chosen.names, place)
        read, stimuli = [*used, *flags], None
        stimulus = columns.stimulus_columns([n for n in others if n not in used], self.stimulus)
        if stimulus and (values := self._numbers(cells, stimulus.names, list(used))) is not None:
            shown, positions = self._positions(values[:, clock.order], stimulus, chosen)
            stimuli = stimuli_in(shown, positions, gaze, clock.times)
            read += stimulus.names
        unread = [name for name in cells if name not in read]
        sampling = GazeSampling(read, unread, clock.rate, len(lost), int(lost.sum()), stimuli)
        return gaze, clock, sampling

    def _numbers(
        self, cells: pd.DataFrame, names: list[str], beside: list[str]
    ) -> np.ndarray | None:
        """Of the stimulus; None for words. The columns `beside` it tell what a comma means."""
        marked = without_marks(cells[[*beside, *names]], self.missing)
        numbers = number_columns(marked, self.decimal, strict=bool(self.stimulus))
        return np.array([numbers[name] for name in names]) if numbers.keys() >= {*names} else None

    def _positions(
        self, values: np.ndarray, stimulus: columns.StimulusColumns, gaze: columns.GazeColumns
    ) -> tuple[np.ndarray, np.ndarray]:
        """When a stimulus is shown; and where, in degrees along the gaze's axes, or NaN."""
        shown = ~np.isnan(values).any(axis=0)
        wanted = columns.directions(next(iter(gaze.eyes.values())))[:2]
        unknown = np.full((len(wanted), len(shown)), np.nan)
        if np.isin(values[:, shown], (0, 1)).all():  # only a flag
            return shown & values.any(axis=0), unknown
        axes = wanted if len(wanted) == len(values) == 1 else stimulus.directions
        kind = gaze.kind if stimulus.kind == "unstated" else stimulus.kind
        if self.screen and kind in ("pixels", "unstated"):
            values = self.screen.degrees(values, axes)
        elif kind == "pixels" or np.abs(values[:, shown]).max() > WIDEST:
            return shown & np.append(False, np.diff(values).any(axis=0)), unknown
        by_axis = dict(zip(axes, values, strict=True))
        return shown, np.array([by_axis.get(axis, np.zeros(len(shown))) for axis in wanted])

    def _degrees(self, axes: pd.DataFrame, kind: columns.Kind, place: str) -> np.ndarray:
        values = axes.to_numpy(copy=True).T
        if kind == "vector":
            return direction_of(values)
        if kind != "degrees" and self.screen:
            return self.screen.degrees(values, columns.directions(list(axes)))
        if kind == "pixels":
            raise UserError(f"{place}: the gaze is in pixels ({listed(axes)}). Set {GEOMETRY}.")
        return values

    def _one_eye_a_row(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Where the eyes take turns in the rows, the one that has more cells filled."""
        if not (column := find("eye", cells) or find("eye id", cells)):
            return cells
        eyes = as_labels(cells[column])
        if not set(map(key, eyes.categories)) <= {"", "l", "r", "left", "right", "0", "1"}:
            return cells
        filled = (cells.notna() & (cells != "")).sum(axis=1)
        return cells[eyes == filled.groupby(np.asarray(eyes)).sum().idxmax()].drop(columns=column)


def _samples(stamps: pd.Series, filled: pd.Series) -> np.ndarray:
    """The rows that are samples. One without gaze, off the tracker's beat, is another sensor's."""
    times, known = stamps.to_numpy(), np.unique(stamps[filled].dropna())
    if len(known) < 2:
        return ~np.isnan(times)
    around = np.diff(known, prepend=-np.inf, append=np.inf)[np.searchsorted(known, times)]
    in_a_gap = (around > 1.5 * np.median(np.diff(known))) & ~np.isin(times, known)
    return ~np.isnan(times) & (filled.to_numpy() | in_a_gap)


def _refuse_volts(names: list[str], units: Mapping[str, str], place: str) -> None:
    for name in names:
        if (unit := units.get(name, "")).endswith("V"):
            raise UserError(f"{place}: '{name}' is in {unit}. Calibrate it to degrees first.")


def _require_degrees(gaze: np.ndarray, names: list[str], place: str) -> None:
    if not gaze.size:
        return
    low, high = np.quantile(gaze, [0.01, 0.99], axis=1)
    on_a_screen = len(gaze) == 2 and high.min() > 2 * WIDEST  # an electrode's offset has one axis
    if (high - low).max() > WIDEST or on_a_screen:
        raise UserError(
            f"{place}: {listed(names)} goes from {low.min():.0f} to {high.max():.0f}, which no eye "
            f"does in degrees. For pixels, set {GEOMETRY}. Convert volts to degrees."
        )
