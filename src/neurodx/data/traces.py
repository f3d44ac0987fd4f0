"""Raw eye recordings as a cohort of saccades, in the form of the SCA2 paper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from neurodx.data import windows
from neurodx.data.cohort import Cohort
from neurodx.data.eyes import eyelink
from neurodx.data.eyes.angles import Screen, pair_in
from neurodx.data.eyes.cutting import saccade_windows
from neurodx.data.eyes.exports import TrackerFiles, by_name
from neurodx.data.eyes.finder import FINDERS
from neurodx.data.eyes.gathering import Trace, cohort_of, require_saccades
from neurodx.data.eyes.gaze import EyeTracker
from neurodx.data.eyes.people import People
from neurodx.data.eyes.recordings import File, Parting
from neurodx.data.files.cells import IN_MEMORY, frame_cells
from neurodx.data.files.grid import notes_of
from neurodx.data.files.names import find, names_in
from neurodx.data.files.numbers import require_decimal
from neurodx.data.files.source import Headers, headers_in
from neurodx.data.people.labels import LabelsTable, data_and_labels
from neurodx.data.people.naming import Whose, refuse_namesakes, require_pattern, whose_files
from neurodx.data.people.takes import refuse_takes
from neurodx.data.reader import Reader, existing
from neurodx.data.registers.naming import refuse_strangers, whose_register
from neurodx.errors import UserError, require_flag
from neurodx.text.wording import listed


@dataclass(frozen=True)
class TraceReader(Reader):
    """The settings are explained in conf/data/eye_traces.yaml."""

    rate: float | None = None
    time: str | None = None
    angle: Sequence[str] = ()
    labels: str | None = None
    decimal: str | None = None
    pixels_per_degree: float | None = None
    screen_px: Sequence[float] = ()
    screen_cm: Sequence[float] = ()
    distance_cm: float | None = None
    min_confidence: float = 0.6
    finder: int = 2
    subject: str = "subject"
    label: str = "label"
    recording: str | None = None
    group: str | None = None
    pattern: str | None = None
    covariates: Sequence[str] = ()
    distinct: bool = False
    missing: Sequence[str] = ()
    columns: Headers = ()
    skip: Sequence[str] = ()

    def __post_init__(self) -> None:
        lists = ("angle", "covariates", "missing", "skip")
        tidied: dict[str, object] = {name: names_in(getattr(self, name)) for name in lists}
        tidied |= {name: pair_in(getattr(self, name)) for name in ("screen_px", "screen_cm")}
        for name, value in (tidied | {"columns": headers_in(self.columns)}).items():
            object.__setattr__(self, name, value)
        if self.finder not in list(FINDERS):
            raise UserError(f"data.finder is '{self.finder}'. Give {listed(map(str, FINDERS))}.")
        require_decimal(self.decimal)
        require_pattern(self.pattern)
        require_flag("data.distinct", self.distinct)
        self._tracker()  # which checks the other settings

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        clocks = [self.time] if self.time else ["time", "t", "timestamp"]
        gaze = self.angle or ["angle", "x", "y", "left_x", "left_y", "right_x", "right_y"]
        others = filter(None, ["confidence", "validity", self.recording])
        return dict.fromkeys([*clocks, *gaze, *others], False)

    def simulate(self) -> Cohort:
        from neurodx.data.sca2 import Sca2Reader

        return replace(Sca2Reader().simulate(), reader=self)

    def read(self, source: Path | pd.DataFrame) -> Cohort:
        named = existing(self.labels) if self.labels else None
        traces, own, notes = self._found(source, training=True)
        recordings, table = [each.recording for each in traces], None
        if path := named or own:
            told = all(each.whose.label or find(self.label, each.facts) for each in recordings)
            table = LabelsTable(path, self.subject, self.label, labelled=not told)
        people = People(recordings, table)
        labels, groups = people.labels(self.label), people.groups(self.group)
        if not self.distinct:
            people.refuse_shared_participants()
            refuse_takes(labels, groups or {}, source if isinstance(source, Path) else IN_MEMORY)
        covariates = people.covariates(self.covariates, self.missing, self.decimal)
        require_saccades(traces)
        cohort = cohort_of(traces, labels, notes, groups=groups, reader=self)
        return replace(cohort, covariates=covariates.reindex(cohort.subjects))

    def read_new(self, source: Path | pd.DataFrame, features: tuple[str, ...]) -> Cohort:
        windows.require_windows(features)
        traces, _, notes = self._found(source, training=False)
        return cohort_of(traces, {}, notes)

    def _found(
        self, source: Path | pd.DataFrame, training: bool
    ) -> tuple[list[Trace], Path | None, list[str]]:
        """The traces, a folder's own table of labels, and notes on the files."""
        if isinstance(source, pd.DataFrame):
            file = File(IN_MEMORY, Path(IN_MEMORY), Path(IN_MEMORY), Whose("subject"))
            return list(self._traces(frame_cells(source, IN_MEMORY), file, training)), None, []
        files = TrackerFiles(headers_in(self.columns), self.skip, also=[eyelink.SUFFIX])
        paths, own, notes = [source], None, []
        if source.is_dir():
            paths, own = data_and_labels(source, self.labels, files)
            notes = files.unread(source, [*paths, *filter(None, [own])])
        named = by_name(paths)
        convention = partial(whose_register, training=training)
        people = whose_files(named, source, convention, self.pattern, training=False)
        if "?P<subject>" not in (self.pattern or ""):
            refuse_strangers(named, training)
        refuse_namesakes(people)
        traces: list[Trace] = []
        for name, whose in people.items():
            file = File(str(named[name]), name, source, whose)
            cells = files.samples(named[name])
            traces += self._traces(cells, file, training)
            notes += notes_of([cells])
        return traces, own, list(dict.fromkeys(notes))

    def _traces(self, cells: pd.DataFrame, file: File, training: bool) -> Iterator[Trace]:
        facts = [*filter(None, [self.label, self.group]), *self.covariates]
        parting = Parting(self.subject, self.recording, self.pattern, facts, training)
        tracker, finder = self._tracker().knowing(cells.attrs), FINDERS[self.finder]
        for recording, samples in parting.recordings(cells, file):
            gaze, clock, sampling = tracker.gaze_in(samples, recording.place)
            gaze, rate = clock.evenly(gaze, finder.lost_share)
            yield Trace(recording, sampling, *saccade_windows(gaze, rate, finder))

    def _tracker(self) -> EyeTracker:
        screen = Screen(self.pixels_per_degree, self.screen_px, self.screen_cm, self.distance_cm)
        return EyeTracker(
            self.rate,
            self.time,
            self.angle,
            screen,
            self.min_confidence,
            self.missing,
            self.decimal,
        )
