"""Raw eye recordings as a cohort of saccades, in the form of the SCA2 paper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.data import windows
from neurodx.data.cohort import Cohort
from neurodx.data.files.cells import IN_MEMORY, frame_cells, read_cells
from neurodx.data.files.folders import located
from neurodx.data.files.grid import INDEX, has_header
from neurodx.data.files.names import find, names_in
from neurodx.data.files.numbers import require_decimal
from neurodx.data.gaze import gaze_in, saccade_windows
from neurodx.data.people import strangers, subjects
from neurodx.data.people.labels import LabelsTable, data_and_labels
from neurodx.data.people.naming import refuse_namesakes, whose_files
from neurodx.data.reader import Reader, existing
from neurodx.data.registers.naming import (
    class_named,
    label_of,
    refuse_strangers,
    whose_register,
)
from neurodx.data.saccades import HIGHEST_RATE, LOWEST_RATE
from neurodx.errors import UserError, listed


class Trace(NamedTuple):
    subject: str
    stated: str  # the label in its column
    implied: str  # the label in its name or folder
    place: str
    saccades: np.ndarray
    cut_short: int


@dataclass(frozen=True)
class TraceReader(Reader):
    """The settings are explained in conf/data/eye_traces.yaml."""

    rate: float | None = None
    time: str | None = None
    angle: Sequence[str] = ()
    labels: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "angle", names_in(self.angle))
        if len(self.angle) > 2:
            raise UserError("data.angle names more than two columns. Give one, or x and y.")
        rate = LOWEST_RATE if self.rate is None else self.rate
        if not (isinstance(rate, int | float) and LOWEST_RATE <= rate <= HIGHEST_RATE):
            raise UserError(f"data.rate is '{rate}'. Give {LOWEST_RATE} to {HIGHEST_RATE} Hz.")
        require_decimal(self.decimal)

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        clocks = [self.time] if self.time else ["time", "t", "timestamp"]
        return dict.fromkeys([*clocks, *(self.angle or ["angle", "x", "y"])], False)

    def simulate(self) -> Cohort:
        from neurodx.data.sca2 import Sca2Reader

        return replace(Sca2Reader().simulate(), reader=self)

    def read(self, source: Path | pd.DataFrame) -> Cohort:
        named = existing(self.labels) if self.labels else None
        traces, own = self._found(source, training=True)
        return replace(_cohort(traces, _labels(traces, named or own)), reader=self)

    def read_new(self, source: Path | pd.DataFrame, features: tuple[str, ...]) -> Cohort:
        windows.require_windows(features)
        traces, _ = self._found(source, training=False)
        return _cohort(traces, {})

    def _found(
        self, source: Path | pd.DataFrame, training: bool
    ) -> tuple[list[Trace], Path | None]:
        """The traces, and a folder's own table of labels."""
        if isinstance(source, pd.DataFrame):
            cells = frame_cells(source, IN_MEMORY)
            return list(self._traces(cells, "subject", "", IN_MEMORY)), None
        files, own = data_and_labels(source, self.labels) if source.is_dir() else ([source], None)
        refuse_strangers(files, training)
        people = whose_files(files, source, partial(whose_register, training=training))
        refuse_namesakes(people)
        traces: list[Trace] = []
        for path, whose in people.items():
            cells = read_cells(path).dropna(axis=1, how="all")
            traces += self._traces(cells, whose.subject, whose.label, str(path))
        return traces, own

    def _traces(self, cells: pd.DataFrame, name: str, label: str, place: str) -> Iterator[Trace]:
        """A table is one recording, or one for each name in its subject column."""
        table = located({place: cells}) if has_header(cells) else _headed(cells, place)
        if not (subject := find("subject", table)):
            blocks = [name for name in table if not table[name].is_unique]  # nobody is one sample
            strangers.refuse_several_people(table[blocks], place, "subject")
        table = table.drop(columns=[name for name in table if name.startswith(INDEX)])
        names = table.pop(subject) if subject else pd.Series(name, table.index)
        owners = subjects.owners_of(names)
        stated = find("label", table)
        labels = subjects.labels_of(table.pop(stated), owners) if stated else {}
        for owner in owners.categories:
            own = table[owners == owner]
            gaze = gaze_in(own, self.time, self.angle, self.rate, self.decimal)
            named = label if len(owners.categories) == 1 else ""
            yield Trace(
                owner,
                labels.get(owner, ""),
                named or (label_of(owner) if owner != name else ""),
                f"{place} ({owner})" if subject else place,
                *saccade_windows(*gaze),
            )


def _headed(cells: pd.DataFrame, place: str) -> pd.DataFrame:
    """Without a header, only a lone column says what it is."""
    if cells.shape[1] > 1:
        raise UserError(f"{place}: no header was found. Add a first row, such as time,angle.")
    return located({place: cells.set_axis(["angle"], axis=1)})


def _labels(traces: list[Trace], path: Path | None) -> dict[str, str]:
    """A table of labels, where there is one, overrules names and folders."""
    remedy = (
        "Name it like C020, P003 or S008, or put it in a folder control, presymptomatic or sick, "
        "with no conflict between the two; or set data.labels to a table of subject and label."
    )
    found = [each.stated or each.implied for each in traces]
    if path:
        table = LabelsTable(path)
        own = {each.subject: each.stated for each in traces if each.stated}
        given = table.labels([each.subject for each in traces], own)
        found, remedy = [given.get(each.subject, "") for each in traces], table.remedy
    labels: dict[str, str] = {}
    for each, written in zip(traces, found, strict=True):
        if not (label := class_named(written) or written.casefold()):
            raise UserError(f"{each.place}: subject '{each.subject}' has no label. {remedy}")
        if labels.setdefault(each.subject, label) != label:
            raise UserError(
                f"{each.place}: subject '{each.subject}' has two labels, "
                f"'{labels[each.subject]}' and '{label}'. Correct one."
            )
    return labels


def _cohort(traces: list[Trace], labels: dict[str, str]) -> Cohort:
    found = [each for each in traces if len(each.saccades)]
    empty = [each.place for each in traces if not len(each.saccades)]
    if not found:
        raise UserError(
            f"{listed(empty)}: no saccade with half a second of gaze on either side. "
            "Check that the angle is in degrees, and that the rate is right."
        )
    counts = [len(each.saccades) for each in found]
    notes = [f"Found {sum(counts)} saccades in {len(found)} of {len(traces)} recordings."]
    if empty:
        notes.append(f"Left out, as they hold no whole saccade: {', '.join(empty)}.")
    if cut := sum(each.cut_short for each in traces):
        notes.append(f"Saccades left out, as a blink or an end falls within their window: {cut}.")
    return Cohort.from_rows(
        np.concatenate([each.saccades for each in found]),
        np.repeat([each.subject for each in found], counts),
        {each.subject: labels.get(each.subject, "") for each in found},
        windows.FEATURES,
        waveform=True,
        segment="saccade",
        name="eye_traces",
        notes=tuple(notes),
    )
