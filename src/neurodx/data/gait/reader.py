"""The gait cohort, from the database's files or a table with the same columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.cells import IN_MEMORY
from neurodx.data.files.codes import refuse_codes
from neurodx.data.files.columns import needed_numbers, require_in_each
from neurodx.data.files.names import find, names_in, require
from neurodx.data.gait.cleaning import cleaned
from neurodx.data.gait.columns import CLASSES, COLUMNS, FEATURES, unit_of
from neurodx.data.gait.files import COVARIATES, class_named, is_wanted, read_files
from neurodx.data.people.tables import Layout
from neurodx.data.reader import Reader
from neurodx.errors import UserError
from neurodx.text.wording import listed, suggest


@dataclass(frozen=True)
class GaitReader(Reader):
    """Strides of controls and of people with ALS, Huntington's or Parkinson's disease."""

    class_names: ClassVar[dict[str, str]] = {
        "als": "ALS",
        "hd": "Huntington's disease",
        "pd": "Parkinson's disease",
    }

    clean: bool = True
    elapsed_time: bool = False
    ignore: Sequence[str] = ()
    seed: int = 0
    subjects: int = 40
    address: str = "https://physionet.org/files/gaitndd/1.0.0"
    cache: str | None = None
    covariates: Sequence[str] = ()
    subject: str = "subject"
    label: str = "label"
    labels: str | None = None
    recording: str | None = None
    group: str | None = None
    pattern: str | None = None
    distinct: bool = False
    label_changes: str = "refuse"
    missing: Sequence[str] = ()

    def __post_init__(self) -> None:
        for setting in ("covariates", "missing"):
            object.__setattr__(self, setting, names_in(getattr(self, setting)))
        Layout.of(self)  # which checks the settings that say whose a row is
        ignored = tuple(find(name, COLUMNS) or name for name in names_in(self.ignore))
        for name in ignored:
            if name not in COLUMNS:
                raise UserError(f"data.ignore: no feature '{name}'. {suggest(name, COLUMNS)}")
        object.__setattr__(self, "ignore", ignored)

    def read(self, source: Path | pd.DataFrame) -> Cohort:
        cohort = self._raw(source, training=True)
        if len(unknown := cohort.subjects[cohort.labels == ""]):
            raise UserError(
                f"{_place(source)}: no known class for "
                f"{listed(unknown)}. Name each series like control1.ts, als1.ts, hunt1.ts or "
                f"park1.ts, or give tables whose label column, labels.csv or subfolder says "
                f"{listed(CLASSES)}."
            )
        return self._finished(cohort, self._features(), training=True)

    def read_new(self, source: Path | pd.DataFrame, features: tuple[str, ...]) -> Cohort:
        return self._finished(self._raw(source, training=False), features, training=False)

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        """Cleaning needs them all, whichever the model reads."""
        optional = {self.recording: False} if self.recording else {}
        return optional | dict.fromkeys(COLUMNS if self.elapsed_time else FEATURES, True)

    def simulate(self) -> Cohort:
        from neurodx.data.simulated.walks import simulate_walks

        return self._finished(
            simulate_walks(self.subjects, self.seed), self._features(), training=True
        )

    def fetch(self) -> Path:
        from neurodx.data.downloads.physionet import fetch_database

        return fetch_database("gaitndd", self.address, is_wanted, self.cache)

    def _raw(self, source: Path | pd.DataFrame, training: bool) -> Cohort:
        further = [name for name in self.covariates if not find(name, COVARIATES)]
        layout = replace(Layout.of(self), covariates=(*COVARIATES, *further))
        cohort = read_files(source, layout, training) if isinstance(source, Path) else None
        if cohort is None:
            cohort = self._table(source, layout, training)
        for name in self.covariates if training else ():
            require(name, cohort.covariates, "covariates", _place(source))
        return cohort

    def _table(self, source: Path | pd.DataFrame, layout: Layout, training: bool) -> Cohort:
        names = COLUMNS if self.elapsed_time else FEATURES
        table = layout.labelled(source, names) if training else layout.unlabelled(source, names)
        columns = needed_numbers(table.cells, names, table.place)
        require_in_each(table.files, table.cells, names)
        notes = []
        if training:
            refuse_codes(columns, table.cells, "remove the row, for no stride has it")
            table.refuse_coded_covariates()
            used = [*names, *layout.columns]
            if others := [name for name in table.cells if not find(name, used)]:
                notes.append(f"Left out (data.covariates keeps one): {listed(others, 20)}.")
        cohort = table.cohort(columns, notes)
        labels = [class_named(label) for label in cohort.labels]
        return replace(cohort, labels=np.array(labels, dtype=object))

    def _finished(self, cohort: Cohort, features: tuple[str, ...], training: bool) -> Cohort:
        """Clean with all columns at hand, and then keep the wanted ones."""
        if self.clean:
            clean = cleaned(replace(cohort, notes=()), training)
            cohort = replace(clean, notes=(*clean.notes, *cohort.notes))  # repairs come first
        covariates = cohort.covariates
        return replace(
            cohort.with_features(features),
            units=tuple(map(unit_of, features)),
            classes=tuple(
                name
                for name in dict.fromkeys([*CLASSES, *sorted(cohort.labels)])
                if name and name in cohort.labels
            ),
            segment="stride",
            name="gait",
            covariates=covariates if covariates.empty else covariates.reindex(cohort.subjects),
            reader=self,
        )

    def _features(self) -> tuple[str, ...]:
        columns = COLUMNS if self.elapsed_time else FEATURES
        if not (features := tuple(name for name in columns if name not in self.ignore)):
            raise UserError("data.ignore leaves no feature. Keep at least one.")
        return features


def _place(source: Path | pd.DataFrame) -> str:
    return str(source) if isinstance(source, Path) else IN_MEMORY
