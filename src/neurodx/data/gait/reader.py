"""The gait cohort, from the database's files or a table with the same columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.gait.cleaning import cleaned
from neurodx.data.gait.columns import CLASSES, COLUMNS, FEATURES, unit_of
from neurodx.data.gait.files import COVARIATES, class_named, is_wanted, read_files
from neurodx.data.reader import Reader
from neurodx.data.table import TableReader
from neurodx.data.table.names import find, names_in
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

    def read(self, source: Path | pd.DataFrame, features: tuple[str, ...] | None = None) -> Cohort:
        cohort = read_files(source) if isinstance(source, Path) else None
        if cohort is None:
            cohort = self._table(source, training=features is None)
        if features is None and len(unknown := cohort.subjects[cohort.labels == ""]):
            raise UserError(
                f"{source if isinstance(source, Path) else 'The table'}: no known class for "
                f"{listed(unknown)}. Name each series like control1.ts, als1.ts, hunt1.ts or "
                f"park1.ts, or give tables whose label column, labels.csv or subfolder says "
                f"{listed(CLASSES)}."
            )
        return self._finished(cohort, features)

    def columns(self, training: Cohort) -> dict[str, bool]:
        """Cleaning needs them all, whichever the model reads."""
        return dict.fromkeys(COLUMNS if self.elapsed_time else FEATURES, True)

    def simulate(self) -> Cohort:
        from neurodx.data.simulated.walks import simulate_walks

        return self._finished(simulate_walks(self.subjects, self.seed), None)

    def fetch(self) -> Path:
        from neurodx.data.downloads.physionet import fetch_database

        return fetch_database("gaitndd", self.address, is_wanted, self.cache)

    def _table(self, source: Path | pd.DataFrame, training: bool) -> Cohort:
        columns = COLUMNS if self.elapsed_time else FEATURES
        cohort = TableReader(covariates=COVARIATES).cohort(source, columns, training)
        labels = [class_named(label) for label in cohort.labels]
        return replace(cohort, labels=np.array(labels, dtype=object))

    def _finished(self, cohort: Cohort, features: tuple[str, ...] | None) -> Cohort:
        """Clean with all columns at hand, and then keep the wanted ones."""
        if self.clean:
            cohort = cleaned(cohort, training=features is None)
        features = features or self._features()
        if missing := [name for name in features if name not in cohort.features]:
            raise UserError(f"A stride series has no {listed(missing)}. Use a model of gait.")
        covariates = cohort.covariates
        return replace(
            cohort,
            values=cohort.values.take([cohort.features.index(name) for name in features], axis=1),
            features=features,
            units=tuple(map(unit_of, features)),
            classes=tuple(name for name in CLASSES if name in cohort.labels),
            segment="stride",
            name="gait",
            covariates=covariates if covariates.empty else covariates.reindex(cohort.subjects),
        )

    def _features(self) -> tuple[str, ...]:
        columns = COLUMNS if self.elapsed_time else FEATURES
        if not (features := tuple(name for name in columns if name not in self.ignore)):
            raise UserError("data.ignore leaves no feature. Keep at least one.")
        return features
