"""Recordings too long to be held together. The cohort keeps an excerpt of each, and its file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.files.limits import refuse_cells, refuse_oversize
from neurodx.data.files.names import find
from neurodx.data.files.source import Files

# In values.
LONG_FILE = 4_000_000
LONG_TOGETHER = 25_000_000
EXCERPT = 2**17
STRETCHES = 8


@dataclass(frozen=True)
class ExcerptedFiles(Files):
    parting: Sequence[str | None] = ()  # the columns that part one recording from the next

    def tables(
        self, paths: Sequence[Path], source: Path, expected: tuple[str, ...], worded: Sequence[str]
    ) -> dict[Path, pd.DataFrame]:
        """An excerpt has the whole file's number of rows in its `attrs`, as `whole`."""
        tables: dict[Path, pd.DataFrame] = {}
        waiting: list[Path] = []
        values = held = held_bytes = 0
        for path in paths:
            tables[path] = self.cells(path, expected, worded)
            values += (size := tables[path].size)
            if size > 2 * EXCERPT and is_one_recording(tables[path], self.parting):
                held += EXCERPT
                if size > LONG_FILE:
                    tables[path] = _excerpt(tables[path])
                else:
                    waiting.append(path)
            else:
                held += size
                refuse_oversize(held_bytes := held_bytes + path.stat().st_size, source)
            refuse_cells(held, source)
            while waiting and values > LONG_TOGETHER:
                tables[waiting[-1]] = _excerpt(tables[waiting[-1]])
                waiting.pop()
        return tables


def is_one_recording(cells: pd.DataFrame, parting: Sequence[str | None]) -> bool:
    named = list(filter(None, parting))
    return all(cells[name].nunique() == 1 for name in cells if find(name, named))


def _excerpt(cells: pd.DataFrame) -> pd.DataFrame:
    """Stretches from its start to its end, each of rows that follow one another."""
    length = max(EXCERPT // cells.shape[1] // STRETCHES, 1)
    starts = np.linspace(0, len(cells) - length, STRETCHES).astype(int)
    excerpt = cells.take((starts[:, None] + np.arange(length)).ravel())
    excerpt.attrs["whole"] = len(cells)
    return excerpt
