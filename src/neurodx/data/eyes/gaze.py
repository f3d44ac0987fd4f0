"""One recording: from a tracker's table to one gaze, in degrees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from neurodx.data.eyes import flags, rows
from neurodx.data.eyes.columns import GazeColumns, gaze_columns, stimulus_columns
from neurodx.data.eyes.screen import GEOMETRY, WIDEST, Screen, Unit
from neurodx.data.eyes.signals import bridged, lost_samples
from neurodx.data.eyes.stimuli import Scene, Shown, Stimuli
from neurodx.data.eyes.trackers import Tracker, column_for, tracker_of
from neurodx.data.files.clock import HIGHEST_RATE, LOWEST_RATE, Timeline, clock_in
from neurodx.data.files.codes import without_marks
from neurodx.data.files.numbers import number_columns
from neurodx.data.files.tables import Table
from neurodx.errors import UserError
from neurodx.text.wording import listed


@dataclass(frozen=True, eq=False)
class GazeTable(Table):
    """Of a file that describes its screen."""

    screen: Screen = field(default_factory=Screen)
    one_scale: float | None = None  # pixels a degree, over both axes


class GazeSampling(NamedTuple):
    """How the gaze was recorded."""

    tracker: Tracker
    gaze: GazeColumns
    unit: Unit  # as it was taken
    columns: list[str]  # those that were read
    about_rows: list[str]  # the columns that told trials, messages and other sensors apart
    rate: float
    samples: int
    lost: int
    doubts: dict[flags.FlagColumn, float]  # the share of samples that each disowns
    stimuli: Stimuli | None  # None if nothing tells of them
    messages: list[str]  # the first words of those that came again and again while recording


class Gaze(NamedTuple):
    degrees: np.ndarray  # axis × sample in the clock's order, with NaN where the eye was lost
    clock: Timeline
    stretches: np.ndarray  # the first and last second of each between pauses
    sampling: GazeSampling


@dataclass(frozen=True)
class EyeTracker:
    """How to understand a table. The settings are those of conf/data/eye_traces.yaml."""

    rate: float | None
    time: str | None
    angle: Sequence[str]
    stimulus: Sequence[str]
    onset: Sequence[str]
    screen: Screen
    min_confidence: float
    missing: Sequence[str]
    decimal: str | None
    units: Mapping[str, str] = field(default_factory=dict)  # as a file states them

    def check(self) -> None:
        self.screen.check()
        rate = LOWEST_RATE if self.rate is None else self.rate
        if not (isinstance(rate, int | float) and LOWEST_RATE <= rate <= HIGHEST_RATE):
            raise UserError(f"data.rate is '{rate}'. Give {LOWEST_RATE} to {HIGHEST_RATE} Hz.")
        if not (isinstance(self.min_confidence, int | float) and 0 <= self.min_confidence <= 1):
            raise UserError(f"data.min_confidence is '{self.min_confidence}'. Give 0 to 1.")

    def knowing(self, table: Table, by_axis: bool) -> Self:
        """With what a file states of itself."""
        screen = self.screen
        if isinstance(table, GazeTable):
            is_square = table.one_scale and not by_axis
            screen = screen.over(Screen(table.one_scale) if is_square else table.screen)
        return replace(self, rate=table.rate or self.rate, screen=screen, units=table.units)

    def gaze_in(self, cells: pd.DataFrame, place: str) -> Gaze:
        cells = rows.one_eye_a_row(cells)
        tracker = tracker_of(cells)
        own_clock = None if self.time else column_for(tracker.clock, cells)
        time = own_clock or clock_in(cells.columns, self.time, place)
        flagged = {each.name: each for each in flags.flag_columns(cells, tracker)}
        others = [name for name in cells if name != time and name not in flagged]
        chosen = gaze_columns(others, self.angle, tracker, self.units, bool(self.screen), place)
        cells = cells.assign(**without_marks(cells[chosen.names], self.missing))
        samples = rows.samples_in(
            cells, tracker, time, chosen.names, self.rate, self.decimal, place
        )

        unit = self.screen.unit_of(samples.numbers[chosen.names].to_numpy(), chosen.unit)
        if lacking := self.screen.lacks(unit):
            held = "pixels" if unit == "pixels" else "fractions of the screen"
            names = listed(chosen.names)
            raise UserError(f"{place}: the gaze is in {held} ({names}). Set {lacking}.")
        doubts = {
            each: flags.doubted(samples.cells[name], each.flag, self.min_confidence, self.decimal)
            for name, each in flagged.items()
        }
        eyes = []
        for eye, axes in chosen.eyes.items():
            values = samples.numbers[axes].to_numpy(copy=True).T
            values[:, flags.disowned(doubts, eye) | (values == tracker.lost).all(axis=0)] = np.nan
            gaze = self.screen.degrees(values, unit, chosen.directions)
            gaze[:, lost_samples(gaze, samples.clock.rate)] = np.nan
            eyes.append(gaze)
        gaze = one_gaze(eyes)
        lost = np.isnan(gaze).any(axis=0)
        _require_degrees(gaze[:, ~lost], chosen.names, unit, place)

        scene = Scene(samples, gaze, unit, chosen.directions, self.screen)
        shown = self._stimulus_columns(samples)
        stimuli = scene.stimuli(shown, self.onset, self.stimulus)
        read = [*samples.numbers, *flagged, *(shown.columns.names if shown else ())]
        sampling = GazeSampling(
            tracker=tracker,
            gaze=chosen,
            unit=unit,
            columns=read,
            about_rows=rows.columns_of(cells, tracker),
            rate=samples.clock.rate,
            samples=len(lost),
            lost=int(lost.sum()),
            doubts={column: doubted.mean() for column, doubted in doubts.items()},
            stimuli=stimuli,
            messages=scene.recurring_messages(),
        )
        return Gaze(gaze, samples.clock, samples.stretches, sampling)

    def _stimulus_columns(self, samples: rows.Samples) -> Shown | None:
        """None for words. The columns of the gaze tell what a comma means."""
        used = list(samples.numbers)
        others = [name for name in samples.cells if name not in used]
        if not (columns := stimulus_columns(others, self.stimulus)):
            return None
        marked = without_marks(samples.cells[[*used, *columns.names]], self.missing)
        numbers = number_columns(marked, self.decimal, strict=bool(self.stimulus))
        if not numbers.keys() >= {*columns.names}:
            return None
        return Shown(columns, np.array([numbers[name] for name in columns.names]))


def one_gaze(eyes: list[np.ndarray]) -> np.ndarray:
    """The mean of two eyes. Where one is lost, the other goes on at their last distance apart."""
    working = [eye for eye in eyes if (np.abs(np.diff(eye)) > 0).any()] or eyes
    lost = [np.isnan(eye).any(axis=0) for eye in working]
    if len(working) == 1 or (lost[0] | lost[1]).all():
        return working[np.argmin(np.sum(lost, axis=1))]
    first, second = working
    half = bridged(second - first, lost[0] | lost[1]) / 2
    return np.where(lost[0], second - half, first + half)


def _require_degrees(gaze: np.ndarray, names: list[str], unit: Unit, place: str) -> None:
    if not gaze.size:
        return
    low, high = np.quantile(gaze, [0.01, 0.99], axis=1)
    on_a_screen = len(gaze) == 2 and high.min() > 2 * WIDEST  # an electrode's offset has one axis
    if (high - low).max() > WIDEST or on_a_screen:
        remedy = {
            "unstated": f"For pixels, set {GEOMETRY}. Convert volts to degrees.",
            "degrees": f"For pixels, head it 'x [px]' or 'y [px]', and set {GEOMETRY}.",
        }.get(unit, f"Check that it is in {unit}, and how the screen is described.")
        raise UserError(
            f"{place}: {listed(names)} goes from {low.min():.0f} to {high.max():.0f}, which no eye "
            f"does in degrees. {remedy}"
        )
