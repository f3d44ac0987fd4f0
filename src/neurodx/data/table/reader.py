"""A user's own cohort: a table with a row per segment, or a folder with a file per subject."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.names import find, key, names_in, require
from neurodx.data.files.numbers import require_decimal
from neurodx.data.people.tables import Layout, OwnedTable
from neurodx.data.reader import Reader
from neurodx.data.table.features import Features, known_features, training_features
from neurodx.errors import UserError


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

    def __post_init__(self) -> None:
        for setting in ("subject", "label"):
            object.__setattr__(self, setting, str(getattr(self, setting)))
        for setting in ("covariates", "ignore", "keep"):
            object.__setattr__(self, setting, names_in(getattr(self, setting)))
        if self.rows not in ("auto", "waveform", "step"):
            raise UserError(f"data.rows is '{self.rows}'. Set it to auto, waveform or step.")
        require_decimal(self.decimal)

    def simulate(self) -> Cohort:
        from neurodx.data.gait import GaitReader

        return replace(GaitReader().simulate(), reader=self)

    def read(self, source: Path | pd.DataFrame) -> Cohort:
        table = self._layout().labelled(source)
        for name in self.covariates:
            require(name, [*table.cells, *table.covariates], "covariates", table.place)
        for setting in ("ignore", "keep"):
            for name in getattr(self, setting):
                require(name, table.cells, setting, table.place)
        taken = set(map(key, [self.subject, self.label, *self.covariates, *self.ignore]))
        free = table.cells[[name for name in table.cells if key(name) not in taken]]
        owners = np.asarray(table.owners.codes)
        return self._cohort(table, training_features(free, owners, self, table.place))

    def read_new(self, source: Path | pd.DataFrame, features: tuple[str, ...]) -> Cohort:
        table = self._layout().unlabelled(source, [*features, *self.ignore])
        cells = table.cells.drop(columns=find(self.subject, table.cells))
        return self._cohort(table, known_features(cells, features, self, table.place))

    def _layout(self) -> Layout:
        return Layout(self.subject, self.label, self.labels, self.covariates, self.decimal)

    def _cohort(self, table: OwnedTable, found: Features) -> Cohort:
        return table.cohort(
            found.columns, found.remarks, waveform=found.waveform, name="table", reader=self
        )
