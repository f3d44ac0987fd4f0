"""The gait cohort from the device's own files: the force, or a switch, under each foot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.names import find, names_in, require
from neurodx.data.files.source import Headers, headers_in
from neurodx.data.gait.columns import CLOCK, COLUMNS
from neurodx.data.gait.feet import USUAL_HEADERS, ForceFiles
from neurodx.data.gait.files import COVARIATES, SUBJECT_TABLE, class_named, subject_table
from neurodx.data.gait.reader import GaitReader
from neurodx.data.gait.strides import require_rate
from neurodx.data.gait.walks import usable_walks
from neurodx.data.people.tables import Layout
from neurodx.errors import UserError


@dataclass(frozen=True)
class ForceReader(GaitReader):
    """The settings are explained in conf/data/gait_forces.yaml."""

    left: Sequence[str] = ()
    right: Sequence[str] = ()
    time: str | None = None
    rate: float | None = None
    columns: Headers = ()
    skip: Sequence[str] = ()
    classes: Mapping[str, str] | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for setting in ("left", "right", "skip"):
            object.__setattr__(self, setting, names_in(getattr(self, setting)))
        object.__setattr__(self, "columns", headers_in(self.columns))
        if self.rate is not None:
            require_rate(self.rate)
        if not isinstance(self.classes, Mapping | None):
            raise UserError("data.classes renames labels, as in {Co: control, Pt: pd}.")

    def read(self, source: Path | pd.DataFrame) -> Cohort:
        return self._finished(self._walks(source, training=True), self._features(), training=True)

    def read_labelled(self, source: Path | pd.DataFrame, features: tuple[str, ...]) -> Cohort:
        walks = self._walks(source, training=True, outside=True)
        return self._finished(walks, features, training=False)

    def read_new(self, source: Path | pd.DataFrame, features: tuple[str, ...]) -> Cohort:
        return self._finished(self._walks(source, training=False), features, training=False)

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        optional = dict.fromkeys(filter(None, [self.recording, self.time or "time"]), False)
        return optional | dict.fromkeys(
            [*(self.left or ["left"]), *(self.right or ["right"])], True
        )

    def simulate(self) -> Cohort:
        from neurodx.data.simulated.forces import simulate_forces

        forces, ages = simulate_forces(self.subjects, self.seed)
        walks = replace(
            ForceReader()._walks(forces, training=True), covariates=ages, simulated=True
        )
        return self._finished(walks, self._features(), training=True)

    def fetch(self) -> Path:
        from neurodx.data.downloads.physionet import fetch_database

        def is_wanted(name: str) -> bool:
            return name.endswith((".hea", ".let", ".rit", ".txt"))

        database = self.address.rstrip("/").split("/")[-2]
        return fetch_database(f"{database}-forces", self.address, is_wanted, self.cache)

    def _walks(self, source: Path | pd.DataFrame, training: bool, outside: bool = False) -> Cohort:
        layout = replace(Layout.of(self), covariates=self.covariates or COVARIATES, outside=outside)
        layout = replace(layout, files=self._files(layout, source))
        table = layout.labelled(source, COLUMNS) if training else layout.unlabelled(source, COLUMNS)
        table, notes = usable_walks(table, training and not outside)
        table = replace(
            table, labels={who: self._class(name) for who, name in table.labels.items()}
        )
        if isinstance(source, Path) and (path := source / SUBJECT_TABLE).is_file():
            described = subject_table(path.read_text("utf-8", errors="replace"))
            found = {
                name: described[c] for name in layout.covariates if (c := find(name, described))
            }
            table = replace(table, covariates=found | table.covariates)
        if training and not outside:
            for name in self.covariates:
                require(name, table.covariates, "covariates", table.place)
            table.refuse_coded_covariates()
        strides = {name: table.cells[name].to_numpy(np.float64) for name in COLUMNS}
        return table.cohort(_dead_feet_marked(strides) if self.clean else strides, notes)

    def _files(self, layout: Layout, source: Path | pd.DataFrame) -> ForceFiles:
        has_table = self.labels or (isinstance(source, Path) and any(source.glob("[Ll]abels.*")))
        return ForceFiles(
            columns=(*self.columns, *USUAL_HEADERS),
            skip=self.skip,
            about=(SUBJECT_TABLE,),
            left=self.left,
            right=self.right,
            time=self.time,
            rate=self.rate,
            missing=self.missing,
            decimal=self.decimal,
            walk=tuple(filter(None, [self.subject, self.recording])),
            carried=layout.columns,
            label=None if has_table or self.pattern else self.label,
        )

    def _class(self, label: str) -> str:
        renamed = {str(old).casefold(): str(new) for old, new in (self.classes or {}).items()}
        return renamed.get(label.casefold()) or class_named(label) or label


def _dead_feet_marked(strides: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Cleaning takes a stride of 0 s for a faulty sensor, and lets the other foot stand in."""
    walked = ~np.isnan(strides[CLOCK])
    return {name: np.where(walked, np.nan_to_num(each), np.nan) for name, each in strides.items()}
