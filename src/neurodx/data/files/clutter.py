"""Rows of a grid that hold no data: empty ones, repeated headers, comments and totals."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from neurodx.data.files.names import key

_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average", "median", "sd"}


def filled(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "iuf":
        return cells.notna().to_numpy()
    lengths = pc.binary_length(pc.utf8_trim_whitespace(pa.array(cells.array)))
    return np.asarray(lengths) > 0


def without_blank_rows(grid: pd.DataFrame) -> pd.DataFrame:
    return _without(grid, _blank_rows(grid))


def without_repeats_of(header: list[str], grid: pd.DataFrame) -> pd.DataFrame:
    """Files that were joined end to end bring their headers along."""
    column, longest = max(enumerate(header[: grid.shape[1]]), key=lambda each: len(each[1]))
    suspects = np.flatnonzero(np.asarray(pc.ends_with(pa.array(grid[column].array), longest)))
    if not len(suspects):
        return grid
    names = list(map(key, header))
    rows = grid.iloc[suspects, : len(names)].fillna("").to_numpy()
    return _without(grid, suspects[[list(map(key, row)) == names for row in rows]])


def without_remarks(grid: pd.DataFrame) -> pd.DataFrame:
    """Comments that start with #; and below the data, totals and lines of text."""
    if grid.shape[1] < 3:
        return grid
    first_cells = grid[0].array
    lines_of_text = set(_blank_rows(grid, skip=1))

    def is_total(at: int) -> bool:
        cell = first_cells[at]
        return cell.strip(" :").lower() in _TOTALS and (first_cells == cell).sum() == 1

    end = len(grid)
    while end > 1 and (end - 1 in lines_of_text or is_total(end - 1)):
        end -= 1
    comments = [at for at in lines_of_text if at < end and first_cells[at].startswith("#")]
    return _without(grid, np.array([*comments, *range(end, len(grid))], dtype=int))


def _blank_rows(grid: pd.DataFrame, skip: int = 0) -> np.ndarray:
    """Positions of the rows with nothing past `skip` columns. Each column narrows the search."""
    blank = np.arange(len(grid))
    for column in range(skip, grid.shape[1]):
        cells = grid[column] if len(blank) == len(grid) else grid[column].iloc[blank]
        blank = blank[~filled(cells)]
        if not len(blank):
            break
    return blank


def _without(grid: pd.DataFrame, positions: np.ndarray) -> pd.DataFrame:
    return grid.drop(index=grid.index[positions]) if len(positions) else grid
