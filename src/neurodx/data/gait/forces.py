"""The gait cohort from the device's own files: the force, or a switch, under each foot."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import ClassVar

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.file_reader import Data, cohort_of_columns
from neurodx.data.files.clock import (
    LOWEST_RATE,
    clock_in,
    in_numbers,
    require_rate,
    stamped,
    unstamped,
)
from neurodx.data.files.codes import without_marks
from neurodx.data.files.folders import Files, headers_in
from neurodx.data.files.names import require, words_in
from neurodx.data.files.numbers import number_columns
from neurodx.data.files.tables import Table
from neurodx.data.gait.columns import COLUMNS
from neurodx.data.gait.database import FORCES, SUBJECT_TABLE
from neurodx.data.gait.reader import COVARIATES, NAMING, GaitReader
from neurodx.data.gait.simulated import simulate_forces
from neurodx.data.gait.strides import find_strides
from neurodx.data.people.manifest import Manifest, manifest_of
from neurodx.data.people.settings import Purpose
from neurodx.data.reader import Layout
from neurodx.data.recorded import Recorded
from neurodx.data.signal_reader import Cut, Segments, SignalReader, chosen_cuts
from neurodx.errors import UserError
from neurodx.text.wording import listed

_SENSORS = [f"{foot}{sensor}" for foot in "LR" for sensor in range(1, 9)]
_HEADERS = (("left", "right"), ("time", "left", "right"), ("time", *_SENSORS, "left", "right"))
_FORCE = re.compile(r"\b(total|sum|force|v?grf|fz|load)\b")


@dataclass(frozen=True)
class ForceReader(SignalReader, GaitReader):
    """The settings are explained in conf/data/gait_forces.yaml."""

    segment: ClassVar[str] = "stride"
    segment_features: ClassVar[tuple[str, ...]] = COLUMNS

    naming: str | None = NAMING
    left: Sequence[str] = ()
    right: Sequence[str] = ()
    time: str | None = None
    rate: float | None = None
    always_skip: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self._as_lists("left", "right", "always_skip")
        if self.rate is not None:
            require_rate(self.rate)

    @property
    def covariate_columns(self) -> Sequence[str]:
        return self.covariates or COVARIATES

    def cut(self, signal: Table, place: str) -> Segments:
        cells = signal.cells
        clock = clock_in(cells, self.time, place)
        others = [name for name in cells if name != clock]
        feet = [
            [require(name, cells, side, place) for name in named] or _foot(side, others, place)
            for side, named in (("left", self.left), ("right", self.right))
        ]
        measured = without_marks(cells[[*filter(None, [clock]), *feet[0], *feet[1]]], self.missing)
        measured = in_numbers(measured, clock)
        walk = pd.DataFrame(number_columns(measured, self.decimal, strict=True), cells.index)
        unloaded = [name for name in (*feet[0], *feet[1]) if _is_empty_in_swing(walk[name])]
        walk = walk.fillna({name: min(walk[name].min(), 0) for name in unloaded})
        notes = [f"Empty cells of {listed(unloaded)} are taken as no force."] if unloaded else []
        strides, recorded = _strides(
            walk, None if signal.rate else clock, feet, signal.rate or self.rate, place
        )
        recorded = recorded._replace(unit=signal.units.get(feet[0][0]))
        return Segments(
            strides, (_taken(feet, others), *notes), recorded=recorded, columns=list(walk)
        )

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        optional = dict.fromkeys([*self.optional_columns, self.time or "time"], False)
        feet = [*(self.left or ["left"]), *(self.right or ["right"])]
        return optional | dict.fromkeys(feet, True)

    def layout(self, features: tuple[str, ...]) -> Layout:
        left = dict.fromkeys(self.left or ["left"], "the force under the left foot")
        right = dict.fromkeys(self.right or ["right"], "the force under the right foot")
        return Layout("sample of a walk", {self.time or "time": "s"} | left | right, "EDF or WFDB")

    def steps(self, cohort: Cohort) -> list[str]:
        found = (
            "Heel strikes and toe-offs were found at the corners of each swing's valley in the "
            "force under each foot, and a stride ran from one left heel strike to the next."
        )
        return [found, *super().steps(cohort)]

    def simulate(self) -> Cohort:
        forces, ages = simulate_forces(self.subjects, self.seed)
        walks = ForceReader()._walks(forces, Purpose.TRAINING)
        return self._finished(replace(walks, covariates=ages, simulated=True), Purpose.TRAINING, ())

    def fetch(self) -> Path:
        from neurodx.data.downloads import fetch_database

        def is_wanted(name: str) -> bool:
            return name.endswith((".hea", *FORCES, ".txt"))

        database = PurePosixPath(self.address).parent.name
        return fetch_database(f"{database}-forces", self.address, is_wanted, self.cache)

    def _read(self, source: Data, purpose: Purpose, features: tuple[str, ...]) -> Cohort:
        return self._finished(self._walks(source, purpose), purpose, features)

    def _walks(self, source: Data, purpose: Purpose) -> Cohort:
        loaded, cuts = self._cut_source(source, purpose)
        if (about := loaded.root / SUBJECT_TABLE).is_file():
            loaded = replace(loaded, described=self._described(about))
        manifest = manifest_of(loaded, self, purpose)
        cuts = chosen_cuts(cuts, manifest)
        idle = [cut for cut in cuts if not len(cut.segments.values)]
        if purpose is Purpose.TRAINING and len(idle) == len(cuts):
            raise UserError(f"{manifest.place}: no stride was found. {_why_no_stride(cuts)}")
        kept, copies = _without_repeated_walks(manifest, cuts)
        notes = []
        if idle:
            notes.append(f"No stride was found in a walk of {_names(manifest, idle)}.")
        if copies:
            names = _names(manifest, copies)
            notes.append(f"Left out, as a copy of another walk of the same person: {names}.")
        rows, strides = self._segment_rows(manifest, kept)
        manifest = manifest.take(rows)
        if self.clean:  # which takes a stride of 0 s for a dead sensor, and uses the other foot
            strides = np.where(np.isnan(strides[:, :1]), np.nan, np.nan_to_num(strides))
        columns = dict(zip(COLUMNS, strides.T, strict=True))
        return cohort_of_columns(manifest, columns, notes, **self._told(kept, rows, manifest))

    def _files(self) -> Files:
        skip = (*self.always_skip, *self.skip)
        return Files((*headers_in(self.columns), *_HEADERS), skip, about=(SUBJECT_TABLE,))

    def _signal_columns(self) -> Sequence[str]:
        return (*self.left, *self.right)


def _strides(
    walk: pd.DataFrame, clock: str | None, feet: list[list[str]], rate: float | None, place: str
) -> tuple[np.ndarray, Recorded]:
    if clock:
        walk = walk.dropna(subset=clock)
    if len(walk) < LOWEST_RATE:
        return np.empty((0, len(COLUMNS))), Recorded()
    steps = stamped(walk[clock], rate, place) if clock else unstamped(walk, rate, place)
    forces = [walk[names].to_numpy().sum(axis=1)[None, steps.order] for names in feet]
    (left, rate), (right, _) = (steps.evenly(force, lost_share=0.5) for force in forces)
    if rate < LOWEST_RATE:
        raise UserError(f"{place}: {rate:g} Hz. Finding strides takes {LOWEST_RATE} Hz or more.")
    strides = find_strides(left[0], right[0], rate).to_numpy()
    return strides, Recorded.of(np.vstack([left, right]), rate)


def _is_empty_in_swing(force: pd.Series) -> bool:
    """Some plates write nothing without a load: the force fades into each gap, and never rests."""
    values, empty = force.to_numpy(), force.isna().to_numpy()
    edges = values[1:-1][~empty[1:-1] & (empty[:-2] | empty[2:])]
    if empty.mean() < 0.1 or len(edges) < 4:
        return False
    known = values[~empty]
    rests = np.mean(known < known.min() + 0.1 * np.ptp(known)) > 0.2
    return not rests and bool(np.mean(edges <= np.median(known)) > 0.9)


def _why_no_stride(cuts: list[Cut]) -> str:
    walks = [cut.segments.recorded for cut in cuts]
    if (lost := np.mean([walk.lost or 0 for walk in walks])) > 0.05:
        return (
            f"In {lost:.0%} of the samples a foot's cell is empty, or the row is lost. "
            "Export the walks whole, with 0 where there is no force."
        )
    if (seconds := max(walk.seconds or 0 for walk in walks)) < 4:
        return (
            f"The longest walk lasts {seconds:g} s. "
            "If that is not so, correct the time column or data.rate."
        )
    return (
        "Check that data.left and data.right are the forces under the feet, rising with the load, "
        "and that the time column or data.rate is right."
    )


def _foot(side: str, columns: list[str], place: str) -> list[str]:
    """The one column that names this side; of several, the one that names a force."""
    named = [name for name in columns if re.search(rf"\b({side}|{side[0]}[ft]?)\b", words_in(name))]
    forces = [name for name in named if _FORCE.search(words_in(name))]
    for found in named, forces, [name for name in forces if "total" in name.casefold()]:
        if len(found) == 1:
            return found
    raise UserError(
        f"{place}: no one column is plainly the force under the {side} foot, among "
        f"{listed(named or columns, 12)}. "
        f"Set data.{side} to that column, or to a list of sensors to add up."
    )


def _taken(feet: list[list[str]], columns: list[str]) -> str:
    left, right = (" + ".join(f"'{name}'" for name in names) for names in feet)
    if unused := [name for name in columns if name not in feet[0] + feet[1]]:
        return f"Strides come from {left} and {right}, not {listed(unused)}."
    return f"Strides come from {left} and {right}."


def _without_repeated_walks(manifest: Manifest, cuts: list[Cut]) -> tuple[list[Cut], list[Cut]]:
    """The walks to keep, and those whose strides the same person has in an earlier file."""
    files = manifest.cells.index.codes[0]
    firsts: dict[tuple[str, bytes], int] = {}
    kept, copies = [], []
    for cut in cuts:
        ends = cut.segments.values[:, 0]
        first = firsts.setdefault((manifest.owners[cut.row], ends.tobytes()), files[cut.row])
        if len(ends) and first != files[cut.row]:
            copies.append(cut)
        else:
            kept.append(cut)
    return kept, copies


def _names(manifest: Manifest, cuts: list[Cut]) -> str:
    """Of their files; or of their people, where there is one file."""
    if len(manifest.tables) == 1:
        return listed(dict.fromkeys(manifest.owners[cut.row] for cut in cuts))
    return listed(dict.fromkeys(Path(manifest.cells.index[cut.row][0]).name for cut in cuts))
