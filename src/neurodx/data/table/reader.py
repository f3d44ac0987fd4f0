"""A user's own cohort: a table with a row per segment, or a folder with a file per subject."""

from dataclasses import dataclass, replace
from typing import Self

from neurodx.data.cohort import Cohort
from neurodx.data.file_reader import Data, FileReader, cohort_of_columns
from neurodx.data.files.columns import matching
from neurodx.data.files.folders import headers_in
from neurodx.data.files.words import is_demographic
from neurodx.data.gait import GaitReader
from neurodx.data.gait.simulated import simulate_visits
from neurodx.data.people.settings import Purpose
from neurodx.data.reader import Layout
from neurodx.data.table.excerpts import ExcerptedFiles
from neurodx.data.table.features import (
    codes_as_gaps,
    columns_behind,
    known_features,
    training_features,
)
from neurodx.data.table.settings import TableSettings
from neurodx.data.table.signals import are_signals, at_rate_of, sampled
from neurodx.text.wording import joined


@dataclass(frozen=True)
class TableReader(TableSettings, FileReader):
    """The settings are explained in conf/data/table.yaml."""

    def simulate(self) -> Cohort:
        if self.target:
            return replace(simulate_visits(subjects=40, seed=0, target=self.target), reader=self)
        return replace(GaitReader().simulate(), reader=self)

    def settled(self, cohort: Cohort) -> Self:
        """New recordings are brought to the cohort's rate and units."""
        settled = super().settled(cohort)
        if cohort.rate is None:
            return settled
        found = {
            name: unit for name, unit in zip(cohort.features, cohort.units, strict=True) if unit
        }
        return replace(
            settled._for_signals(), rate=cohort.rate, units={**(self.units or {}), **found}
        )

    def conformed(self, cohort: Cohort) -> Cohort:
        return at_rate_of(self, cohort)

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        """Only a column of numbers is asked for by its type."""
        optional = super().input_columns(training)
        if self.rate:
            optional[self.time or "time"] = False
        behind = columns_behind(training.features, self)
        return optional | {name: not kinds for name, kinds in behind.items()}

    def layout(self, features: tuple[str, ...]) -> Layout:
        units, clock = self.units or {}, self.time or "time"
        columns = {
            name: joined(kinds, "or") or units.get(name, "")
            for name, kinds in columns_behind(features, self).items()
        }
        if not self.rate:
            return Layout("measurement", columns)
        row = f"sample, at {self.rate:g} Hz or more"
        return Layout(
            row, {clock: units.get(clock, "s")} | columns, "EDF or WFDB with these channels"
        )

    def _read(self, source: Data, purpose: Purpose, features: tuple[str, ...]) -> Cohort:
        training, behind = purpose is Purpose.TRAINING, list(columns_behind(features, self))
        parting = [*self.parting_columns, *self.where_columns]
        files = ExcerptedFiles(headers_in(self.columns), self.skip, parting=parting)
        manifest = self._rows(source, purpose, files, behind, self.ignore)
        if training:
            settings = self._for_signals() if are_signals(manifest, self) else self
            found = training_features(manifest, settings)
            covariates = found.covariates
        else:
            found = known_features(manifest, features, self)
            taken = matching([*behind, *self.people_columns, *self.ignore], manifest.cells)
            covariates = [n for n in manifest.cells if is_demographic(n) and n not in taken]
        if purpose is not Purpose.PREDICTION:
            manifest = manifest.with_covariates(covariates, self.decimal)
            manifest.refuse_codes()
        cohort = cohort_of_columns(manifest, found.columns, found.notes)
        cohort = replace(cohort, waveform=found.waveform, name="table")
        cohort = sampled(cohort, manifest, self, training)
        if training or not self.mend_codes or cohort.rate is not None:
            return cohort  # A device's signal holds no typed codes.
        return codes_as_gaps(cohort, real=matching(self.keep, cohort.features))

    def _for_signals(self) -> Self:
        """Channels are often numbered, and alike enough to pass for the samples of a curve."""
        return replace(self, rows="step") if self.rows == "auto" else self
