"""A file or a DataFrame to a table of cells, within the size limits."""

import csv
import zipfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from neurodx.data.files import bids, formats
from neurodx.data.files.delimited import delimited_grid
from neurodx.data.files.exports import table_of, table_under
from neurodx.data.files.header import has_header, named
from neurodx.data.files.layout import HEAD, Layout, layout_of
from neurodx.data.files.names import as_text, cell_text, find, key
from neurodx.data.files.remarks import without_blank_rows, without_remarks
from neurodx.data.files.signals import is_signal, signal_table
from neurodx.data.files.tables import Table
from neurodx.data.files.typed import typed_rows
from neurodx.errors import UserError
from neurodx.text.wording import cause_of, listed

IN_MEMORY = "the table"

Ranges = Sequence[tuple[tuple[int, int], tuple[int, int]]]  # first and last cell, counted from 0


def read_table(
    path: Path, expected: tuple[str, ...] = (), worded: Sequence[str] = (), typed: bool = False
) -> Table:
    """The rows under the header, indexed by their number in the file.

    `expected` are column names that help to tell the header from a title. A file with no header
    has the columns 0, 1, …. Cells are text, unless the format itself holds numbers, or `typed`
    asks for the columns of plain numbers as such. The `worded` columns hold names: they stay text,
    and in SPSS and Stata files they have their value labels in place of codes.
    """
    suffix = formats.suffix_of(path)
    formats.refuse_unread_format(path)
    try:
        formats.refuse_oversize(size := path.stat().st_size, path)
        if not size:
            return table_of(pd.DataFrame(), expected, path)
        if is_signal(path):
            table = signal_table(path)
            return bids.with_channels(table, path) if bids.is_named(path) else table
        if bids.is_recording(path):
            return _bids_recording(path, typed)
        if suffix in formats.PARQUET:
            return Table(frame_cells(_parquet(path), path))
        if suffix in (*formats.SPSS, *formats.STATA):
            return Table(frame_cells(_coded_frame(path, worded), path))
        if suffix in formats.WORKBOOKS:
            return _main_sheet(path, expected)
        if typed and (found := typed_rows(path, expected, worded)):
            return table_under(*found, expected, path)
        return table_of(delimited_grid(path), expected, path)
    except (OSError, csv.Error, pa.ArrowException) as error:
        raise _unreadable(path, error) from error


def headed_cells(path: Path, expected: tuple[str, ...], worded: Sequence[str] = ()) -> pd.DataFrame:
    if not has_header(cells := read_table(path, expected, worded).cells):
        raise UserError(f"{path}: no header was found. Add a first row that names the columns.")
    return cells


def frame_cells(frame: pd.DataFrame, place: Path | str) -> pd.DataFrame:
    """The same form for a table that already has column names and types."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    columns = [cells if cells.dtype.kind in "iuf" else as_text(cells) for _, cells in frame.items()]
    table = pd.DataFrame({at: cells.array for at, cells in enumerate(columns)})
    table.index += 1
    return named(without_blank_rows(table), [cell_text(name) for name in frame.columns], place)[0]


def _bids_recording(path: Path, typed: bool) -> Table:
    """Its sidecar names the columns, so no header is looked for."""
    units, rate = bids.stated(path)
    layout = Layout(1, list(units), tuple(range(len(units))), above=[list(units)])
    found = typed_rows(path, (), (), layout) if typed else None
    grid = found[1] if found else without_blank_rows(delimited_grid(path))
    if len(units) != grid.shape[1]:
        raise UserError(
            f"{path}: {grid.shape[1]} columns, and its sidecar names {len(units)}. Correct that."
        )
    cells = named(without_remarks(grid, layout, path)[0], list(units), path)[0]
    return bids.with_channels(Table(cells, rate, units), path)


def _parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        formats.refuse_cells(file.metadata.num_rows * file.metadata.num_columns, path)
        return file.read().to_pandas()


def _main_sheet(path: Path, expected: tuple[str, ...]) -> Table:
    """The largest sheet, looking first at those that have an expected column."""
    grids, merged = _sheets(path)
    wanted = set(map(key, expected))

    def merit(name: str) -> tuple[bool, int]:
        top = grids[name].head(50).to_numpy().ravel()
        return not wanted.isdisjoint(map(key, top)), grids[name].size

    main = max(grids, key=merit)
    table = table_of(_filled_down(grids[main], merged[main], expected), expected, path)
    others = [name for name, grid in grids.items() if name != main and grid.size]
    for name in others:
        if _continues(table.cells, grids[name]):
            raise UserError(
                f"{path}: the sheets '{main}' and '{name}' have the same columns, or nearly. "
                "Join them in one sheet, or save the one that you mean as a file of its own."
            )
    note = f"Read the sheet '{main}' of {path.name}, and not {listed(others)}."
    return table.with_notes([note] if others else [])


def _filled_down(grid: pd.DataFrame, merged: Ranges, expected: tuple[str, ...]) -> pd.DataFrame:
    """A cell that is merged down over rows of data holds for each of them."""
    down = [(top, left, bottom) for (top, left), (bottom, right) in merged if left == right]
    if not down or (rows := without_blank_rows(grid)).empty:
        return grid
    start = layout_of(rows.iloc[:HEAD], expected).start
    cells = grid.to_numpy(dtype=object, copy=True)
    for top, column, bottom in down:
        if start <= top + 1 <= len(grid) and column < grid.shape[1]:
            cells[top : bottom + 1, column] = cells[top, column]
    return pd.DataFrame(cells, grid.index, dtype="str").loc[rows.index]


def _continues(table: pd.DataFrame, grid: pd.DataFrame) -> bool:
    """Whether a sheet holds more of the same. To share subject and label is not enough."""
    if not has_header(table):
        return table.shape[0] == grid.shape[0] or table.shape[1] == grid.shape[1]
    names = set(map(key, table))
    rows = (set(map(key, row)) - {""} for row in grid.head(50).to_numpy())
    return any(
        names <= row or len(names & row) > max(2, min(len(names), len(row)) / 2) for row in rows
    )


def _sheets(path: Path) -> tuple[dict[str, pd.DataFrame], dict[str, Ranges]]:
    """The cells of each, and which of them are merged."""
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            formats.refuse_oversize(sum(member.file_size for member in archive.infolist()), path)
    grids, merged, tells_merges = {}, dict[str, Ranges](), formats.suffix_of(path) != ".ods"
    try:
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=tells_merges)
                merged[name] = sheet.merged_cell_ranges if tells_merges else []
                formats.refuse_cells(sheet.total_height * sheet.total_width, path)
                rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
                grids[name] = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype="str")
    except CalamineError as error:
        raise _unreadable(path, error) from error
    return grids, merged


def _unreadable(path: Path, error: Exception) -> UserError:
    cause = cause_of(error)
    return UserError(f"{path}: cannot be read ({cause}). Save it again as CSV, xlsx or Parquet.")


def _coded_frame(path: Path, worded: Sequence[str]) -> pd.DataFrame:
    """SPSS or Stata. Only the `worded` columns get their words: a score stays a number."""
    spss = formats.suffix_of(path) in formats.SPSS
    with formats.decoding(path, "SPSS" if spss else "Stata"):
        frame = (pd.read_spss if spss else pd.read_stata)(path, convert_categoricals=False)
        if chosen := [name for name in frame if find(name, worded)]:
            words = pd.read_spss(path, usecols=chosen) if spss else _stata_words(path, chosen)
            frame[chosen] = words[chosen]
    return frame


def _stata_words(path: Path, columns: list[str]) -> pd.DataFrame:
    """pandas refuses two codes with one label, so each label holds its code for the time being."""
    with pd.read_stata(path, iterator=True) as reader:
        for labels in reader.value_labels().values():
            labels.update({code: f"{label}\0{code}" for code, label in labels.items()})
        frame = reader.read(columns=columns)
    return frame.astype(object).map(lambda cell: cell_text(cell).partition("\0")[0])
