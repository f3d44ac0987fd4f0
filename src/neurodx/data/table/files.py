"""From a file or a folder to one table, whose index says where each row came from."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.table.cells import SUFFIXES, read_cells, refuse_oversize
from neurodx.data.table.names import key
from neurodx.data.table.numbers import number_columns
from neurodx.errors import UserError, listed

_NO_DATA = re.compile(r"(readme|licen[cs]e|sha\d+sums|md5sums)\b", re.IGNORECASE)


def read_table(path: Path, decimal: str | None = None) -> pd.DataFrame:
    """One file under its header, indexed by row number. Number columns are floats, others text.

    A file with no header has the columns 0, 1, ….
    """
    cells = read_cells(path)
    numbers = number_columns(located({str(path): cells}), decimal)
    columns = {name: numbers.get(name, column) for name, column in cells.items()}
    return pd.DataFrame(columns, index=cells.index).set_axis(cells.columns, axis=1)


def visible_files(folder: Path) -> list[Path]:
    """All files below a folder, but for read-mes and what systems and editors leave behind."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not _NO_DATA.match(path.name)
        and not any(p.startswith((".", "~$", "__MACOSX")) for p in path.relative_to(folder).parts)
    )


def table_files(folder: Path) -> list[Path]:
    """The tables in a folder and its subfolders."""
    seen = visible_files(folder)
    if not (files := [path for path in seen if path.suffix.lower() in SUFFIXES]):
        held = listed(path.name for path in seen) or "nothing"
        raise UserError(f"{folder}: no CSV, TSV, txt, xlsx or Parquet file. It holds {held}.")
    refuse_oversize(sum(path.stat().st_size for path in files), folder)
    return files


def located(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The tables one below the other, indexed by file and row, with columns matched by name."""
    spelling: dict[str, str] = {}
    parts = [
        table.set_axis([spelling.setdefault(key(str(name)), name) for name in table], axis=1)
        for table in tables.values()
    ]
    rows = np.concatenate([part.index for part in parts])
    files = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    levels = [list(tables), pd.RangeIndex(rows.max() + 1)]
    return pd.concat(parts).set_axis(pd.MultiIndex(levels, [files, rows], verify_integrity=False))
