"""From a file or a folder to one table, whose index says where each row came from."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.files.names import key
from neurodx.errors import UserError

_NO_DATA = re.compile(r"(readme|licen[cs]e|sha\d+sums|md5sums)\b", re.IGNORECASE)


def unhidden_files(folder: Path) -> list[Path]:
    """All files below a folder, but for what systems and editors leave behind."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(p.startswith((".", "~$", "__MACOSX")) for p in path.relative_to(folder).parts)
    )


def visible_files(folder: Path) -> list[Path]:
    """Those that may be data: not read-mes, licences and checksums."""
    return [path for path in unhidden_files(folder) if not _NO_DATA.match(path.name)]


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


def refuse_copies(table: pd.DataFrame, owners: np.ndarray, values: np.ndarray) -> None:
    """A subject may go on in a second file, but a file that repeats another doubles its rows."""
    files, paths = table.index.codes[0], table.index.levels[0]
    if len(paths) == 1 or pd.Series(files).groupby(owners).nunique().max() == 1:
        return
    with np.errstate(over="ignore"):
        rows = pd.DataFrame(values.astype(np.float32))  # formats differ in the last digits
    rows = rows.assign(owner=owners, nth=rows.groupby([files, owners]).cumcount())
    marks = pd.util.hash_pandas_object(rows, index=False).to_numpy()
    firsts = pd.Series(files).groupby(marks).transform("first").to_numpy()
    again, sizes = firsts != files, np.bincount(files)
    for (first, second), count in Counter(zip(firsts[again], files[again], strict=True)).items():
        if count >= max(3, 0.9 * min(sizes[first], sizes[second])):
            raise UserError(f"{paths[second]}: repeats {count:,} rows of {paths[first]}. Keep one.")
