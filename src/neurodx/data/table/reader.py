"""A user's own cohort: a table with a row per segment, or a folder with a file per subject."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from neurodx.data.cohort import Cohort
from neurodx.data.file_reader import Data, FileReader, cohort_of_columns
from neurodx.data.files.columns import matching
from neurodx.data.files.folders import headers_in
from neurodx.data.files.formats import stem_of
from neurodx.data.files.names import find
from neurodx.data.files.vendors import VALIDITY
from neurodx.data.gait import GaitReader
from neurodx.data.gait.simulated import simulate_visits
from neurodx.data.people.settings import Purpose
from neurodx.data.people.source import Source
from neurodx.data.reader import Layout
from neurodx.data.table.excerpts import ExcerptedFiles
from neurodx.data.table.features import (
    codes_as_gaps,
    columns_behind,
    known_features,
    training_features,
)
from neurodx.data.table.settings import TableSettings
from neurodx.data.table.signals import at_rate_of, clock_of, sampled, samplings, states_rate
from neurodx.text.wording import joined


@dataclass(frozen=True)
class TableReader(TableSettings, FileReader):
    """The settings are explained in conf/data/table.yaml."""

    def steps(self, cohort: Cohort) -> list[str]:
        return [f"Signals were analysed at an even {cohort.rate:g} Hz."] if cohort.rate else []

    def simulate(self) -> Cohort:
        if self.target:
            return replace(simulate_visits(subjects=40, seed=0, target=self.target), reader=self)
        return replace(GaitReader().simulate(), reader=self)

    def settled(self, cohort: Cohort) -> Self:
        """New recordings are brought to the cohort's rate and units."""
        settled = super().settled(cohort)
        if cohort.rate is not None:
            settled = replace(settled._for_signals(), rate=cohort.rate)
        found = {
            name: unit for name, unit in zip(cohort.features, cohort.units, strict=True) if unit
        }
        if found and not cohort.simulated:
            settled = replace(settled, units={**(self.units or {}), **found})
        return settled

    def conformed(self, cohort: Cohort) -> Cohort:
        return at_rate_of(self, cohort)

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        """Only a column of numbers is asked for by its type."""
        optional = super().input_columns(training)
        if self.rate:
            optional[self.time or "time"] = False
        optional |= {name: False for name, use in training.uses.items() if use.why == VALIDITY}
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
        clock = None
        if training or self.rate:
            clock = clock_of(manifest, self, behind)
        if training:
            is_signal = bool(clock or self.rate or states_rate(manifest))
            settings = self._for_signals() if is_signal else self
            found = training_features(manifest, settings, clock, is_signal)
        else:
            found = known_features(manifest, features, self)
        seeks_rate = (training or bool(self.rate)) and not found.waveform
        clock = clock if seeks_rate else None
        own, notes = samplings(manifest, self, list(found.columns), clock)
        cohort = cohort_of_columns(
            manifest,
            found.columns,
            [*found.notes, *notes],
            uses=found.uses,
            questions=found.questions,
            recorded=[each.recorded for each in own],
            waveform=found.waveform,
            name=_name_of(source),
        )
        if own:
            cohort = sampled(cohort, manifest, self, own, clock, seeks_rate)
        if training or not self.mend_codes or cohort.rate is not None:
            return cohort  # A device's signal holds no typed codes.
        return codes_as_gaps(cohort, real=matching(self.keep, cohort.features))

    def _with_subjects(self, loaded: Source) -> Source:
        if not self.one_row_each or self.person:
            return loaded
        tables = dict(loaded.tables)
        for path, table in tables.items():
            if not find(self.subject, table.cells):
                file = "" if path == loaded.root else f" of {path.relative_to(loaded.root)}"
                names = "row " + table.cells.index.astype("str") + file
                tables[path] = table.with_cells(table.cells.assign(**{self.subject: names}))
        return replace(loaded, tables=tables)

    def _for_signals(self) -> Self:
        """Channels are often numbered, and alike enough to pass for the samples of a curve."""
        return replace(self, rows="step") if self.rows == "auto" else self


def _name_of(source: Data) -> str:
    if not isinstance(source, Path):
        return "table"
    return source.resolve().name if source.is_dir() else stem_of(source)
