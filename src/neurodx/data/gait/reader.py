"""The gait cohort, from the database's files or a table with the same columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.columns import needed_numbers
from neurodx.data.files.names import find, names_in
from neurodx.data.gait.cleaning import cleaned
from neurodx.data.gait.columns import CLASSES, COLUMNS, FEATURES, unit_of
from neurodx.data.gait.files import COVARIATES, class_named, is_wanted, read_files
from neurodx.data.people.tables import Layout
from neurodx.data.reader import Reader
from neurodx.errors import UserError, listed, suggest


@dataclass(frozen=True)
class GaitReader(Reader):
    """Strides of controls and of people with ALS, Huntington's or Parkinson's disease."""

    clean: bool = True
    elapsed_time: bool = False
    ignore: Sequence[str] = ()
    seed: int = 0
    subjects: int = 40
    address: str = "https://physionet.org/files/gaitndd/1.0.0"
    cache: str | None = None

    def __post_init__(self) -> None:
        ignored = tuple(find(name, COLUMNS) or name for name in names_in(self.ignore))
        for name in ignored:
            if name not in COLUMNS:
                raise UserError(f"data.ignore: no feature '{name}'. {suggest(name, COLUMNS)}")
        object.__setattr__(self, "ignore", ignored)

    def read(self, source: Path | pd.DataFrame) -> Cohort:
        cohort = self._raw(source, training=True)
        if len(unknown := cohort.subjects[cohort.labels == ""]):
            raise UserError(
                f"{source if isinstance(source, Path) else 'The table'}: no known class for "
                f"{listed(unknown)}. Name each series like control1.ts, als1.ts, hunt1.ts or "
                f"park1.ts, or give tables whose label column, labels.csv or subfolder says "
                f"{listed(CLASSES)}."
            )
        return self._finished(cohort, self._features(), training=True)

    def read_new(self, source: Path | pd.DataFrame, features: tuple[str, ...]) -> Cohort:
        return self._finished(self._raw(source, training=False), features, training=False)

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        """Cleaning needs them all, whichever the model reads."""
        return dict.fromkeys(COLUMNS if self.elapsed_time else FEATURES, True)

    def simulate(self) -> Cohort:
        from neurodx.data.simulated.walks import simulate_walks

        return self._finished(
            simulate_walks(self.subjects, self.seed), self._features(), training=True
        )

    def fetch(self) -> Path:
        from neurodx.data.downloads.physionet import fetch_database

        return fetch_database("gaitndd", self.address, is_wanted, self.cache)

    def _raw(self, source: Path | pd.DataFrame, training: bool) -> Cohort:
        if isinstance(source, Path) and (series := read_files(source)) is not None:
            return series
        names = COLUMNS if self.elapsed_time else FEATURES
        layout = Layout(covariates=COVARIATES)
        table = layout.labelled(source, names) if training else layout.unlabelled(source, names)
        cohort = table.cohort(needed_numbers(table.cells, names, table.place), notes=())
        labels = [class_named(label) for label in cohort.labels]
        return replace(cohort, labels=np.array(labels, dtype=object))

    def _finished(self, cohort: Cohort, features: tuple[str, ...], training: bool) -> Cohort:
        """Clean with all columns at hand, and then keep the wanted ones."""
        if self.clean:
            cohort = cleaned(cohort, training)
        covariates = cohort.covariates
        return replace(
            cohort.with_features(features),
            units=tuple(map(unit_of, features)),
            classes=tuple(name for name in CLASSES if name in cohort.labels),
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
