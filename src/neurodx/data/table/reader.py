"""A user's own cohort: a table with a row per segment, or a folder with a file per subject."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.columns import matching
from neurodx.data.files.names import names_in, require
from neurodx.data.files.source import Headers, headers_in
from neurodx.data.files.words import is_demographic
from neurodx.data.people.owned import OwnedTable
from neurodx.data.people.subjects import covariate_of
from neurodx.data.people.tables import Layout
from neurodx.data.reader import Reader
from neurodx.data.table.coded import codes_as_gaps
from neurodx.data.table.excerpts import ExcerptedFiles
from neurodx.data.table.features import Features, training_features
from neurodx.data.table.known import columns_behind, known_features
from neurodx.data.table.signals import are_signals, at_rate_of, require_sampling, sampled
from neurodx.errors import UserError, require_flag


@dataclass(frozen=True)
class TableReader(Reader):
    """The settings are explained in conf/data/table.yaml."""

    subject: str = "subject"
    label: str = "label"
    labels: str | None = None
    covariates: Sequence[str] = ()
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    rows: str = "auto"
    decimal: str | None = None
    features: Sequence[str] = ()
    missing: Sequence[str] = ()
    recording: str | None = None
    group: str | None = None
    pattern: str | None = None
    distinct: bool = False
    label_changes: str = "refuse"
    columns: Headers = ()
    skip: Sequence[str] = ()
    time: str | None = None
    rate: float | None = None
    units: Mapping[str, str] | None = None
    mend_codes: bool = True

    def __post_init__(self) -> None:
        for setting in ("subject", "label", "recording", "group", "time"):
            if (name := getattr(self, setting)) is not None:
                object.__setattr__(self, setting, str(name))
        for setting in ("covariates", "ignore", "keep", "features", "missing", "skip"):
            object.__setattr__(self, setting, names_in(getattr(self, setting)))
        object.__setattr__(self, "columns", headers_in(self.columns))
        require_flag("data.mend_codes", self.mend_codes)
        require_sampling(self.rate, self.units)
        if self.rows not in ("auto", "waveform", "step"):
            raise UserError(f"data.rows is '{self.rows}'. Set it to auto, waveform or step.")
        Layout.of(self)  # which checks the other settings

    def simulate(self) -> Cohort:
        from neurodx.data.gait import GaitReader

        return replace(GaitReader().simulate(), reader=self)

    def read(self, source: Path | pd.DataFrame) -> Cohort:
        table = self._layout().labelled(source)
        for name in self.covariates:
            require(name, [*table.cells, *table.covariates], "covariates", table.place)
        found = training_features(table, self._for_signals() if are_signals(table, self) else self)
        cohort = self._cohort(self._with_facts(table, found.facts), found)
        cohort = sampled(cohort, table, self, training=True)
        return replace(cohort, reader=self.settled(cohort))

    def read_labelled(self, source: Path | pd.DataFrame, features: tuple[str, ...]) -> Cohort:
        behind = columns_behind(features, self)
        layout = replace(self._layout(), outside=True)
        table = layout.labelled(source, list(behind))
        found = known_features(table, features, self)
        taken = matching([*behind, *layout.columns, *self.ignore], table.cells)
        facts = [name for name in table.cells if is_demographic(name) and name not in taken]
        cohort = self._cohort(self._with_facts(table, facts), found)
        return self._mended(sampled(cohort, table, self, training=False))

    def read_new(self, source: Path | pd.DataFrame, features: tuple[str, ...]) -> Cohort:
        table = self._layout().unlabelled(source, list(columns_behind(features, self)), self.ignore)
        cohort = self._cohort(table, known_features(table, features, self))
        return self._mended(sampled(cohort, table, self, training=False))

    def settled(self, cohort: Cohort) -> Self:
        """New recordings are brought to the cohort's rate and units."""
        if cohort.rate is None:
            return self
        found = {
            name: unit for name, unit in zip(cohort.features, cohort.units, strict=True) if unit
        }
        return replace(self._for_signals(), rate=cohort.rate, units={**(self.units or {}), **found})

    def conformed(self, cohort: Cohort) -> Cohort:
        return at_rate_of(self, cohort)

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        """Only a column of numbers is asked for by its type."""
        behind = columns_behind(training.features, self)
        optional = {self.recording: False} if self.recording else {}
        optional |= {self.time or "time": False} if self.rate else {}
        return optional | {name: not kinds for name, kinds in behind.items()}

    def _mended(self, cohort: Cohort) -> Cohort:
        """A device's signal holds no typed codes."""
        if not self.mend_codes or cohort.rate is not None:
            return cohort
        return codes_as_gaps(cohort, real=matching(self.keep, cohort.features))

    def _with_facts(self, table: OwnedTable, names: list[str]) -> OwnedTable:
        facts = {
            name: covariate_of(table.cells[name], table.owners, self.decimal) for name in names
        }
        table = replace(table, covariates=table.covariates | facts)
        table.refuse_coded_covariates()
        return table

    def _layout(self) -> Layout:
        parting = (self.subject, self.recording)
        return replace(
            Layout.of(self), files=ExcerptedFiles(self.columns, self.skip, parting=parting)
        )

    def _for_signals(self) -> Self:
        """Channels are often numbered, and alike enough to pass for the samples of a curve."""
        return replace(self, rows="step") if self.rows == "auto" else self

    def _cohort(self, table: OwnedTable, found: Features) -> Cohort:
        return table.cohort(
            found.columns, found.notes, waveform=found.waveform, name="table", reader=self
        )
