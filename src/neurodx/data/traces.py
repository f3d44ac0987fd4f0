"""Raw eye recordings as a cohort of saccades, in the form of the SCA2 paper."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort, Repairs
from neurodx.data.eyes import exports, kinematics, windows
from neurodx.data.eyes.finder import FINDERS
from neurodx.data.eyes.gaze import EyeTracker, GazeSampling, Screen, pair_in
from neurodx.data.file_reader import Data
from neurodx.data.files.folders import Files, headers_in
from neurodx.data.files.names import find, require
from neurodx.data.files.tables import Table, notes_of
from neurodx.data.people.manifest import manifest_of
from neurodx.data.people.settings import Purpose
from neurodx.data.reader import Layout
from neurodx.data.sca2 import NAMING, Sca2Reader
from neurodx.data.signal_reader import Cut, Segments, SignalReader, chosen_cuts
from neurodx.errors import UserError
from neurodx.text.wording import counted, listed

_CHECK = "Check that the gaze is in degrees, and that the rate is right."


class Trace(NamedTuple):
    """How one recording's saccades were found."""

    sampling: GazeSampling
    cut_short: int  # saccades without a whole window
    measures: np.ndarray  # kinematics.MEASURES × saccade, of those too


@dataclass(frozen=True)
class TraceReader(SignalReader):
    """The settings are explained in conf/data/eye_traces.yaml."""

    segment: ClassVar[str] = "saccade"
    segment_features: ClassVar[tuple[str, ...]] = windows.FEATURES
    further_columns: ClassVar[tuple[str, ...]] = (exports.PARTICIPANT,)
    rows_between_recordings: ClassVar[bool] = True

    naming: str | None = NAMING
    rate: float | None = None
    time: str | None = None
    angle: Sequence[str] = ()
    pixels_per_degree: float | None = None
    screen_px: Sequence[float] = ()
    screen_cm: Sequence[float] = ()
    distance_cm: float | None = None
    min_confidence: float = 0.6
    finder: int = 2
    stimulus: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self._as_lists("angle", "stimulus")
        for name in ("screen_px", "screen_cm"):
            object.__setattr__(self, name, pair_in(getattr(self, name)))
        if self.finder not in list(FINDERS):
            raise UserError(f"data.finder is '{self.finder}'. Give {listed(map(str, FINDERS))}.")
        self._tracker()  # which checks the other settings

    def cut(self, signal: Table, place: str) -> Segments:
        finder = FINDERS[self.finder]
        gaze, clock, sampling = self._tracker().knowing(signal).gaze_in(signal.cells, place)
        gaze, rate = clock.evenly(gaze, finder.lost_share)
        events = finder.saccades(gaze, np.isnan(gaze).any(axis=0), rate)
        saccades, cut_short = windows.saccade_windows(gaze, rate, events)
        measures = kinematics.measured(gaze, rate, events, sampling.stimuli)
        return Segments(saccades, details=Trace(sampling, cut_short, measures))

    def class_of(self, label: str) -> str:
        return super().class_of(label).casefold()

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        clocks = [self.time] if self.time else ["time", "t", "timestamp"]
        gaze = self.angle or ["angle", "x", "y", "left_x", "left_y", "right_x", "right_y"]
        own = dict.fromkeys([*clocks, *gaze, "confidence", "validity"], False)
        return own | super().input_columns(training)

    def layout(self, features: tuple[str, ...]) -> Layout:
        if self._tracker().screen:
            gaze = dict.fromkeys(self.angle or ["x", "y"], "the gaze, in pixels")
        else:
            gaze = dict.fromkeys(self.angle or ["angle"], "the gaze, in degrees")
        return Layout("sample", {self.time or "time": "s"} | gaze, "an eye tracker's own export")

    def simulate(self) -> Cohort:
        return replace(Sca2Reader().simulate(), reader=self)

    def _read(self, source: Data, purpose: Purpose, features: tuple[str, ...]) -> Cohort:
        if features:
            windows.require_windows(features)
        loaded, cuts = self._cut_source(source, purpose)
        new = purpose is Purpose.PREDICTION
        # A lone S01.csv is no sign that a new person is sick.
        manifest = manifest_of(loaded, replace(self, label=None) if new else self, purpose)
        cuts = chosen_cuts(cuts, manifest)
        if not new and not self.distinct:
            exports.refuse_shared_participants(manifest.cells, manifest.owners)
        if not new and not any(len(cut.segments.values) for cut in cuts):
            problem = "no saccade with half a second of gaze on either side."
            sentences = " ".join([problem, *_losses(cuts), _CHECK])
            raise UserError(f"{listed(cut.place for cut in cuts)}: {sentences}")
        if purpose is Purpose.TRAINING:
            for name in self.stimulus:
                require(name, loaded.other_columns, "stimulus", manifest.place)

        by_subject = defaultdict(list)
        for cut in cuts:
            by_subject[manifest.owners[cut.row]].append(cut)
        losses = {subject: _losses(own) for subject, own in by_subject.items()}
        notes = (*_findings(by_subject), *notes_of(manifest.tables.values()), *_losses(cuts))
        rows, values = self._segment_rows(manifest, cuts)
        numbers, manifest = manifest.recording_numbers, manifest.take(rows)
        places = dict(zip(numbers[rows], manifest.recording_numbers, strict=True))
        saccades = defaultdict(list)
        for cut in cuts:
            saccades[places.get(numbers[cut.row])].append(cut.segments.details.measures)
        return manifest.cohort(
            values,
            windows.FEATURES,
            waveform=True,
            segment=self.segment,
            name="eye_traces",
            notes=notes,
            saccades=tuple(np.hstack(saccades[place]) for place in range(len(places))),
            repairs={subject: Repairs(said, {}) for subject, said in losses.items() if said},
        )

    def _files(self) -> Files:
        return exports.TrackerFiles(headers_in(self.columns), self.skip, also=[exports.ASC])

    def _own_columns(self, cells: pd.DataFrame) -> dict[str, str]:
        own = {}
        if not find(self.subject, cells):
            own[self.subject] = exports.with_several(cells, [exports.PARTICIPANT])
        if not self.recording:
            own[self.recording_column] = exports.with_several(cells, exports.RECORDINGS)
        return {ours: theirs for ours, theirs in own.items() if theirs}

    def _tracker(self) -> EyeTracker:
        screen = Screen(self.pixels_per_degree, self.screen_px, self.screen_cm, self.distance_cm)
        return EyeTracker(
            self.rate,
            self.time,
            self.angle,
            self.stimulus,
            screen,
            self.min_confidence,
            self.missing,
            self.decimal,
        )


def _findings(by_subject: dict[str, list[Cut]]) -> list[str]:
    cuts = [cut for own in by_subject.values() for cut in own]
    counts = np.array([len(cut.segments.values) for cut in cuts])
    samplings = [cut.segments.details.sampling for cut in cuts]
    rates = sorted({round(each.rate) for each in samplings})
    rate = f"{rates[0]} to {rates[-1]}" if len(rates) > 1 else rates[0]
    read = dict.fromkeys(name for each in samplings for name in each.columns)
    columns = f"Columns read: {listed(read, 12)}."
    if unread := dict.fromkeys(name for each in samplings for name in each.unread):
        columns += f" Not read: {listed(unread)}."
    notes = [
        f"Found {counted(counts.sum(), 'saccade')} in {np.count_nonzero(counts)} of "
        f"{counted(len(cuts), 'recording')}, at {rate} Hz.",
        columns,
    ]
    undecided, left_out = [], []
    for subject, own in by_subject.items():
        empty = [cut.place for cut in own if not len(cut.segments.values)]
        if len(empty) == len(own):
            undecided.append(subject)
        else:
            left_out += empty
    if undecided:
        notes.append(f"Undecided, as no whole saccade was found: {', '.join(undecided)}. {_CHECK}")
    if left_out:
        notes.append(f"Left out, as they hold no whole saccade: {', '.join(left_out)}.")
    return notes


def _losses(cuts: Sequence[Cut]) -> tuple[str, ...]:
    traces, notes = [cut.segments.details for cut in cuts], []
    if lost := sum(each.sampling.lost for each in traces):
        samples = sum(each.sampling.samples for each in traces)
        notes.append(f"Lost samples, taken as gaps: {lost:,} of {samples:,}.")
    if cut := sum(each.cut_short for each in traces):
        notes.append(f"Saccades left out, as a blink or an end falls within their window: {cut}.")
    return tuple(notes)
