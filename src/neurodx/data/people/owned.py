"""One table of cells, with what is known of each row's owner."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.codes import USUAL_CODES, codes_in
from neurodx.data.files.columns import gaps_note
from neurodx.data.files.folders import refuse_copies
from neurodx.data.files.grid import notes_of
from neurodx.errors import UserError


@dataclass(frozen=True)
class OwnedTable:
    place: str
    files: dict[str, pd.DataFrame]
    cells: pd.DataFrame  # of all files, indexed by file and row
    owners: pd.Categorical
    recordings: pd.Categorical | None
    labels: dict[str, str]
    groups: dict[str, str]
    covariates: dict[str, pd.Series] = field(default_factory=dict)

    def refuse_coded_covariates(self) -> None:
        """An age of 999 would spoil every check. A dose may well lie far from the others."""
        for name, values in self.covariates.items():
            if values.dtype.kind != "f":
                continue
            if codes := [code for code in codes_in(values.to_numpy()) if code in USUAL_CODES]:
                raise UserError(
                    f"{self.place}: {codes[0]:g} in column '{name}' looks like a code. If it means "
                    f"missing, add 'data.missing=[\"{name}:{codes[0]:g}\"]'; or drop the column."
                )

    def cohort(
        self, columns: dict[str, np.ndarray], notes: Sequence[str], **details: Any
    ) -> Cohort:
        values = np.stack(list(columns.values())).T
        refuse_copies(self.cells, np.asarray(self.owners.codes), values)
        unread = notes_of(self.files.values())
        all_grouped = len(self.groups) == len(self.owners.categories)
        cohort = Cohort.from_rows(
            values,
            pd.Series(self.owners),
            self.labels,
            list(columns),
            recordings=None if self.recordings is None else pd.Series(self.recordings),
            groups=self.groups if all_grouped else None,
            classes=tuple(sorted(set(self.labels.values()), key=str.casefold)),
            notes=(*unread, *notes, *gaps_note(columns)),
            **details,
        )
        return replace(cohort, covariates=pd.DataFrame(self.covariates).reindex(cohort.subjects))
