"""Which of the walks that were read are used: not those with no stride, and none twice."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.gait.columns import CLOCK
from neurodx.data.people.owned import OwnedTable
from neurodx.errors import UserError
from neurodx.text.wording import listed


def usable_walks(table: OwnedTable, training: bool) -> tuple[OwnedTable, list[str]]:
    """A person with no stride at all keeps a row of gaps, and so stays among those scored."""
    idle = table.cells[CLOCK].isna().to_numpy()
    if training and idle.all():
        raise UserError(
            f"{table.place}: no stride was found. Check that data.left and data.right are the "
            "forces under the feet, and that the time column or data.rate is right."
        )
    again = _repeated(table) & ~idle
    notes = [
        f"{sentence} {listed(_names(table, rows))}."
        for sentence, rows in [
            ("No stride was found in a walk of", idle),
            ("Left out, as a copy of another walk of the same person:", again),
        ]
        if rows.any()
    ]
    kept = ~again & ~(idle & table.owners.isin(table.owners[~idle].unique()))
    recordings = None if table.recordings is None else table.recordings[kept]
    cells, owners = table.cells[kept], table.owners[kept]
    return replace(table, cells=cells, owners=owners, recordings=recordings), notes


def _repeated(table: OwnedTable) -> np.ndarray:
    """The rows of each file whose people and strides are those of an earlier one."""
    files = table.cells.index.codes[0]
    rows = pd.DataFrame({"owner": table.owners.codes, "end": table.cells[CLOCK].to_numpy()})
    marks = pd.util.hash_pandas_object(rows, index=False).groupby(files).agg(tuple)
    return marks.duplicated().to_numpy()[files]


def _names(table: OwnedTable, rows: np.ndarray) -> list[str]:
    files = (Path(file).name for file, _ in table.cells.index[rows])
    return list(dict.fromkeys(files if len(table.files) > 1 else table.owners[rows]))
