"""The gait cohort, from the database's files or a table with the same columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.columns import Role, Use
from neurodx.data.file_reader import Data, FileReader, cohort_of_columns
from neurodx.data.files.codes import refuse_codes
from neurodx.data.files.columns import needed_numbers, require_in_each
from neurodx.data.files.folders import Files, unpacked
from neurodx.data.files.names import find, names_in
from neurodx.data.gait import database
from neurodx.data.gait.cleaning import IN_WORDS, cleaned
from neurodx.data.gait.columns import CLASSES, COLUMNS, FEATURES, unit_of
from neurodx.data.gait.simulated import simulate_walks
from neurodx.data.people.manifest import manifest_of
from neurodx.data.people.settings import Purpose
from neurodx.data.people.source import Source
from neurodx.data.people.subjects import LabelsTable
from neurodx.data.reader import Layout
from neurodx.errors import UserError
from neurodx.text.wording import listed, suggest

NAMING = "(?P<control>control)|(?P<als>als)|(?P<hd>hunt|hd)|(?P<pd>park|pd)"
COVARIATES = ("age", "sex", "height", "weight")
UNWANTED = Use(Role.LEFT_OUT, "data.ignore or data.elapsed_time says so")


@dataclass(frozen=True)
class GaitReader(FileReader):
    """Strides of controls and of people with ALS, Huntington's, Parkinson's or another disease."""

    class_names: ClassVar[dict[str, str]] = {
        "als": "ALS",
        "hd": "Huntington's disease",
        "pd": "Parkinson's disease",
    }

    naming: str | None = NAMING
    clean: bool = True
    elapsed_time: bool = False
    ignore: Sequence[str] = ()
    seed: int = 0
    subjects: int = 40
    address: str = "https://physionet.org/files/gaitndd/1.0.0"
    cache: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        ignored = tuple(find(name, COLUMNS) or name for name in names_in(self.ignore))
        for name in ignored:
            if name not in COLUMNS:
                raise UserError(f"data.ignore: no feature '{name}'. {suggest(name, COLUMNS)}")
        object.__setattr__(self, "ignore", ignored)

    @property
    def covariate_columns(self) -> Sequence[str]:
        return (*COVARIATES, *(name for name in self.covariates if not find(name, COVARIATES)))

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        """Cleaning needs them all, whichever the model reads."""
        return super().input_columns(training) | dict.fromkeys(self._stride_columns, True)

    def layout(self, features: tuple[str, ...]) -> Layout:
        columns = {name: unit_of(name) for name in self._stride_columns}
        return Layout("stride", columns, "a .ts series")

    def steps(self, cohort: Cohort) -> list[str]:
        return [IN_WORDS] if self.clean else ["The strides were not cleaned."]

    def simulate(self) -> Cohort:
        return self._finished(simulate_walks(self.subjects, self.seed), Purpose.TRAINING, ())

    def fetch(self) -> Path:
        from neurodx.data.downloads import fetch_database

        def is_wanted(name: str) -> bool:
            return database.is_series(name) or database.is_subject_table(name)

        return fetch_database("gaitndd", self.address, is_wanted, self.cache)

    @property
    def _stride_columns(self) -> tuple[str, ...]:
        return COLUMNS if self.elapsed_time else FEATURES

    def _read(self, source: Data, purpose: Purpose, features: tuple[str, ...]) -> Cohort:
        cohort = None if isinstance(source, pd.DataFrame) else self._from_series(source, purpose)
        if cohort is None:
            cohort = self._from_tables(source, purpose)
        return self._finished(cohort, purpose, features)

    def _from_series(self, source: Path, purpose: Purpose) -> Cohort | None:
        """Those in a folder, an archive or one file; None if there are none."""
        with unpacked(source) as files:
            paths, own = self._data_and_labels(files)
            series = {p: database.series_table(p) for p in files if database.is_series(p.name)}
            if not series:
                return None
            about = next((path for path in paths if database.is_subject_table(path.name)), None)
            labels, described = self._labels_table(source, own, purpose), self._described(about)
            loaded = Source(source, self._as_given(series, files), labels, described)
            manifest = manifest_of(loaded, self, purpose)
        notes = []
        if others := [path.name for path in paths if path not in series and path != about]:
            notes.append(f"Not read, beside the .ts series: {listed(others)}.")
        unread = sorted(name for name in database.DESCRIBED if not find(name, self.people_columns))
        if described and unread and purpose is not Purpose.PREDICTION:
            notes.append(
                f"Left out of {database.SUBJECT_TABLE} (data.covariates keeps one): "
                f"{listed(unread)}."
            )
        return manifest.cohort(manifest.cells.to_numpy(), COLUMNS, notes=tuple(notes))

    def _described(self, path: Path | None) -> LabelsTable | None:
        if path is None or (cells := database.subject_cells(path, self.subject)).empty:
            return None
        return LabelsTable(path, cells, self)

    def _from_tables(self, source: Data, purpose: Purpose) -> Cohort:
        names = self._stride_columns
        manifest = self._rows(source, purpose, Files(), names)
        columns = needed_numbers(manifest.cells, names, manifest.place, self.decimal)
        require_in_each(manifest.tables, manifest.cells, names)
        if purpose is not Purpose.PREDICTION:
            refuse_codes(columns, manifest.cells, "remove the row, for no stride has it")
        return cohort_of_columns(manifest, columns, ())

    def _finished(self, cohort: Cohort, purpose: Purpose, features: tuple[str, ...]) -> Cohort:
        """Clean with all columns at hand, and then keep the wanted ones."""
        features = features or tuple(n for n in self._stride_columns if n not in self.ignore)
        if not features:
            raise UserError("data.ignore leaves no feature. Keep at least one.")
        if self.clean:
            clean = cleaned(replace(cohort, notes=()), training=purpose is Purpose.TRAINING)
            cohort = replace(clean, notes=(*clean.notes, *cohort.notes))  # repairs come first
        ordered = dict.fromkeys([*CLASSES, *sorted(cohort.classes)])
        unused = [n for n in cohort.uses if find(n, COLUMNS) and not find(n, features)]
        return replace(
            cohort.with_features(features),
            uses={**cohort.uses, **dict.fromkeys(unused, UNWANTED)},
            units=tuple(map(unit_of, features)),
            classes=tuple(name for name in ordered if name in cohort.classes),
            segment="stride",
            name="gait",
            reader=self,
        )
