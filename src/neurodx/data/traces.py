"""Raw eye recordings as a cohort of saccades, in the form of the SCA2 paper."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.data import windows
from neurodx.data.cohort import Cohort
from neurodx.data.gaze import gaze_in, saccade_windows
from neurodx.data.reader import Reader, existing
from neurodx.data.registers.naming import class_named, label_of, register_in, register_of
from neurodx.data.saccades import HIGHEST_RATE, LOWEST_RATE
from neurodx.data.table import subjects
from neurodx.data.table.cells import IN_MEMORY, frame_cells, read_cells
from neurodx.data.table.files import located, table_files
from neurodx.data.table.header import has_header
from neurodx.data.table.names import find, key
from neurodx.errors import UserError, listed


class Trace(NamedTuple):
    subject: str
    label: str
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
        names = [self.angle] if isinstance(self.angle, str) else self.angle or ()
        object.__setattr__(self, "angle", tuple(map(str, names)))
        if len(self.angle) > 2:
            raise UserError("data.angle names more than two columns. Give one, or x and y.")
        rate = LOWEST_RATE if self.rate is None else self.rate
        if not (isinstance(rate, int | float) and LOWEST_RATE <= rate <= HIGHEST_RATE):
            raise UserError(f"data.rate is '{rate}'. Give {LOWEST_RATE} to {HIGHEST_RATE} Hz.")
        if self.decimal not in (None, "point", "comma"):
            raise UserError(f"data.decimal is '{self.decimal}'. Set it to point or comma.")

    def simulate(self) -> Cohort:
        from neurodx.data.sca2 import Sca2Reader

        return Sca2Reader().simulate()

    def read(self, source: Path | pd.DataFrame, features: tuple[str, ...] | None = None) -> Cohort:
        if features not in (None, windows.FEATURES):
            raise UserError("The model was not trained on saccades of 192 samples. Use another.")
        labels_file = existing(self.labels) if self.labels and features is None else None
        if isinstance(source, pd.DataFrame):
            traces = list(self._traces(frame_cells(source, IN_MEMORY), "subject", "", IN_MEMORY))
        else:
            files = table_files(source) if source.is_dir() else [source]
            own = key(Path(self.labels or "labels").stem)
            tables = [path for path in files if key(path.stem) in ("labels", own)]
            labels_file = labels_file or next(iter(tables), None)
            traces = list(self._in_files([path for path in files if path not in tables]))
        if not traces:
            raise UserError(f"{source}: holds only a table of labels. Add a file per recording.")
        labels = _labels(traces, labels_file) if features is None else {}
        return _cohort(traces, labels)

    def _in_files(self, files: list[Path]) -> Iterator[Trace]:
        """C020_left and C020_right are one person, but control/1 and sick/1 are two."""
        seen: dict[str, Path] = {}
        stems = Counter(path.stem for path in files)
        for path in files:
            name, folder = register_of(path)
            if not register_in(name):
                if class_named(folder.name) and stems[path.stem] > 1:
                    name = f"{class_named(folder.name)}-{name}"
                if seen.setdefault(name, path) != path:
                    raise UserError(f"{path}: names the same subject as {seen[name]}. Rename one.")
            cells = read_cells(path).dropna(axis=1, how="all")
            yield from self._traces(cells, name, label_of(path), str(path))

    def _traces(self, cells: pd.DataFrame, name: str, label: str, place: str) -> Iterator[Trace]:
        """A table is one recording, or one for each name in its subject column."""
        table = located({place: cells}) if has_header(cells) else _headed(cells, place)
        if not (subject := find("subject", table)):
            subjects.refuse_several_people(table, place, "subject")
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
                labels.get(owner) or named or (label_of(owner) if owner != name else ""),
                f"{place} ({owner})" if subject else place,
                *saccade_windows(*gaze),
            )


def _headed(cells: pd.DataFrame, place: str) -> pd.DataFrame:
    """Without a header, only a lone column says what it is."""
    if cells.shape[1] > 1:
        raise UserError(f"{place}: no header was found. Add a first row, such as time,angle.")
    return located({place: cells.set_axis(["angle"], axis=1)})


def _labels(traces: list[Trace], path: Path | None) -> dict[str, str]:
    """A table of labels, where there is one, has the only word."""
    remedy = (
        "Name it like C020, P003 or S008, or put it in a folder control, presymptomatic or sick, "
        "with no conflict between the two; or set data.labels to a table of subject and label."
    )
    if path:
        table = located({str(path): read_cells(path, ("subject", "label"))})
        people, stated = (find(name, table) for name in ("subject", "label"))
        if not (people and stated):
            raise UserError(f"{path}: a table of labels has the columns subject and label.")
        given = subjects.labels_of(table[stated], subjects.owners_of(table[people]))
        names = subjects.matched([each.subject for each in traces], given)
        traces = [
            each._replace(label=given.get(names.get(each.subject, ""), "")) for each in traces
        ]
        remedy = f"Add it to {path}, spelled alike."
    labels: dict[str, str] = {}
    for each in traces:
        if not (label := class_named(each.label) or each.label.casefold()):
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
