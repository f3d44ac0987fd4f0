"""Raw eye recordings as a cohort of saccades, in the form of the SCA2 paper."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort, Repairs
from neurodx.data.eyes import windows
from neurodx.data.eyes.exports import eyelink
from neurodx.data.eyes.exports.folders import PARTICIPANT, TrackerFiles, refuse_shared_participants
from neurodx.data.eyes.finder import FINDERS
from neurodx.data.eyes.gaze import EyeTracker
from neurodx.data.eyes.saccades import Trace, saccades_in
from neurodx.data.eyes.screen import Screen, pair_in
from neurodx.data.eyes.trackers import PLAIN, column_for, tracker_of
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


@dataclass(frozen=True)
class TraceReader(SignalReader):
    """The settings are explained in conf/data/eye_traces.yaml."""

    segment: ClassVar[str] = "saccade"
    segment_features: ClassVar[tuple[str, ...]] = windows.FEATURES
    further_columns: ClassVar[tuple[str, ...]] = (PARTICIPANT,)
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
    finder: int = 3
    stimulus: Sequence[str] = ()
    onset: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self._as_lists("angle", "stimulus", "onset")
        for name in ("screen_px", "screen_cm"):
            object.__setattr__(self, name, pair_in(getattr(self, name)))
        if self.finder not in list(FINDERS):
            raise UserError(f"data.finder is '{self.finder}'. Give {listed(map(str, FINDERS))}.")
        self._tracker().check()

    def cut(self, signal: Table, place: str) -> Segments:
        finder = FINDERS[self.finder]
        gaze = self._tracker().knowing(signal, finder.by_axis).gaze_in(signal.cells, place)
        saccades, trace = saccades_in(gaze, finder)
        used = [*trace.sampling.columns, *trace.sampling.about_rows]
        return Segments(saccades, (), trace, trace.recorded, used)

    @property
    def doubts_codes(self) -> bool:
        return self.naming == NAMING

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

    def steps(self, cohort: Cohort) -> list[str]:
        if cohort.saccades is None:  # The simulated ones are made as windows.
            return []
        return [
            f"Saccades were found in the speed of the gaze, by neurodx's finder {self.finder}. "
            f"Each was taken as {windows.SAMPLES} samples at {windows.RATE} Hz around its middle, "
            "turned so that it rose, and scaled to a range of 1."
        ]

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
            refuse_shared_participants(manifest.cells, manifest.owners)
        if not new and not any(len(cut.segments.values) for cut in cuts):
            others = f", nor in {listed(cut.place for cut in cuts[1:])}" if cuts[1:] else ""
            cause = " ".join([cuts[0].segments.details.cause, *_losses(cuts[:1])])
            raise UserError(f"{cuts[0].place}: no saccade was found{others}. {cause}")
        if purpose is Purpose.TRAINING:
            self._require_stimuli(_traces(cuts), loaded.other_columns, manifest.place)

        by_subject = defaultdict(list)
        for cut in cuts:
            by_subject[manifest.owners[cut.row]].append(cut)
        repairs = {subject: _repairs(own) for subject, own in by_subject.items()}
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
            repairs={subject: each for subject, each in repairs.items() if each.sentences},
            **self._told(cuts, rows, manifest),
        )

    def _files(self) -> Files:
        return TrackerFiles(headers_in(self.columns), self.skip, also=[eyelink.SUFFIX])

    def _own_columns(self, cells: pd.DataFrame) -> dict[str, str]:
        tracker, own = tracker_of(cells), {}
        if people := column_for(tracker.participant, cells):
            own[find(PARTICIPANT, cells) or PARTICIPANT] = people
            if not find(self.subject, cells) and cells[people].nunique() > 1:
                own[self.subject] = people
        takes = column_for(tracker.recording, cells)
        if takes and not self.recording and cells[takes].nunique() > 1:
            own[self.recording_column] = takes
        return own

    def _require_stimuli(self, traces: list[Trace], columns: Sequence[str], place: str) -> None:
        """What the settings name must be there: columns, or else the variables of trials."""
        stimuli = [each.sampling.stimuli for each in traces if each.sampling.stimuli]
        if self.onset and not stimuli:
            known = _messages(traces)
            remedy = f"Set data.onset to one of {known}." if known else "Leave out data.onset."
            raise UserError(f"{place}: no message has the word {listed(self.onset)}. {remedy}")
        if not any(np.isfinite(each.ways).any() for each in stimuli):
            for name in self.stimulus:
                require(name, columns, "stimulus", place)

    def _tracker(self) -> EyeTracker:
        screen = Screen(self.pixels_per_degree, self.screen_px, self.screen_cm, self.distance_cm)
        return EyeTracker(
            self.rate,
            self.time,
            self.angle,
            self.stimulus,
            self.onset,
            screen,
            self.min_confidence,
            self.missing,
            self.decimal,
        )


def _findings(by_subject: dict[str, list[Cut]]) -> list[str]:
    cuts = [cut for own in by_subject.values() for cut in own]
    counts = np.array([len(cut.segments.values) for cut in cuts])
    samplings = [each.sampling for each in _traces(cuts)]
    rates = sorted({round(each.rate) for each in samplings})
    rate = f"{rates[0]} to {rates[-1]}" if len(rates) > 1 else rates[0]
    # Gazepoint heads each file's clock with its date.
    read = dict.fromkeys(re.sub(r"\(\d.*", "", name) for each in samplings for name in each.columns)
    columns = f"Columns read: {listed(read, 12)}."
    if known := dict.fromkeys(each.tracker.name for each in samplings if each.tracker is not PLAIN):
        columns = f"Layout: {listed(known)}. {columns}"
    notes = [
        f"Found {counted(counts.sum(), 'saccade')} in {np.count_nonzero(counts)} of "
        f"{counted(len(cuts), 'recording')}, at {rate} Hz.",
        columns,
    ]
    if stimuli := [each.stimuli for each in samplings if each.stimuli]:
        sources = listed(dict.fromkeys(name for each in stimuli for name in each.sources))
        onsets = counted(sum(len(each.onsets) for each in stimuli), "onset")
        notes.append(f"Latency is timed from {sources}: {onsets}.")
    elif messages := _messages(_traces(cuts)):
        notes.append(f"For latency, set data.onset to the stimulus's message: {messages}.")
    undecided, left_out = defaultdict(list), []
    for subject, own in by_subject.items():
        empty = [cut.place for cut in own if not len(cut.segments.values)]
        if len(empty) == len(own):
            undecided[own[0].segments.details.cause].append(subject)
        else:
            left_out += empty
    for cause, subjects in undecided.items():
        notes.append(f"Undecided, as no saccade was found: {', '.join(subjects)}. {cause}")
    if left_out:
        notes.append(f"Left out, as they hold no whole saccade: {', '.join(left_out)}.")
    return notes


def _repairs(cuts: Sequence[Cut]) -> Repairs:
    traces = _traces(cuts)
    lost = [(each.sampling.lost, each.left_out + each.filled_out) for each in traces]
    there = [(each.sampling.samples, each.measures.shape[1]) for each in traces]
    shares = np.sum(lost, axis=0) / np.sum(there, axis=0).clip(1)
    return Repairs(_losses(cuts), {}, float(shares.max()))


def _losses(cuts: Sequence[Cut]) -> tuple[str, ...]:
    traces, notes = _traces(cuts), []
    if lost := sum(each.sampling.lost for each in traces):
        samples = sum(each.sampling.samples for each in traces)
        notes.append(f"Lost samples, taken as gaps: {lost:,} of {samples:,}.")
    why = "as a blink or an end falls within their window"
    if left_out := sum(each.left_out for each in traces):
        notes.append(f"Saccades left out, {why}: {left_out}.")
    if filled_out := sum(each.filled_out for each in traces):
        notes.append(f"Saccades filled out with the eye at rest, {why}: {filled_out}.")
    return tuple(notes)


def _traces(cuts: Sequence[Cut]) -> list[Trace]:
    return [cut.segments.details for cut in cuts]


def _messages(traces: list[Trace]) -> str:
    return listed(dict.fromkeys(name for each in traces for name in each.sampling.messages), 12)
