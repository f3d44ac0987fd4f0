"""The database's own files: a `.ts` series per subject, and the subject table."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from neurodx.data.gait.columns import COLUMNS
from neurodx.errors import UserError

SUBJECT_TABLE = "subject-description.txt"
LARGEST_FILE = 64 * 2**20  # a week of walking without a rest


def is_wanted(name: str) -> bool:
    path = PurePath(name.lower())
    return not path.name.startswith(".") and (path.suffix == ".ts" or path.name == SUBJECT_TABLE)


def read_files(source: Path) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
    """The series by subject, and the covariates, from a folder, a zip or one series."""
    series: dict[str, np.ndarray] = {}
    covariates = pd.DataFrame()
    try:
        for path, content in _contents(source):
            text = content.decode("utf-8-sig", errors="replace")
            if path.name.lower() == SUBJECT_TABLE:
                covariates = _covariates(text)
            elif path.stem in series:
                raise UserError(f"{path}: a second series of {path.stem}. Keep one of them.")
            else:
                series[path.stem] = _series(text, path)
    except (OSError, zipfile.BadZipFile) as error:
        raise UserError(f"{source}: cannot be read ({error}). Copy it again.") from error
    return series, covariates


def _contents(source: Path) -> Iterator[tuple[Path, bytes]]:
    if source.suffix.lower() == ".zip" and source.is_file():
        with zipfile.ZipFile(source) as archive:
            for member in archive.infolist():
                if is_wanted(member.filename):
                    _check_size(source / member.filename, member.file_size)
                    yield source / member.filename, archive.read(member)
        return
    for path in sorted(source.rglob("*")) if source.is_dir() else [source]:
        if is_wanted(path.name):
            _check_size(path, path.stat().st_size)
            yield path, path.read_bytes()


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_FILE:
        raise UserError(f"{path}: over the limit of {LARGEST_FILE >> 20} MiB for a stride series.")


def _series(text: str, path: Path) -> np.ndarray:
    rows = []
    for number, line in enumerate(text.splitlines(), start=1):
        if not (cells := line.replace(",", ".").split()):
            continue
        place = f"{path}, line {number}"
        if len(cells) != len(COLUMNS):
            raise UserError(
                f"{place}: a stride series has {len(COLUMNS)} numbers a line, with tabs or spaces "
                f"between them, and this has {len(cells)}. Correct or remove the line."
            )
        try:
            rows.append([float(cell) for cell in cells])
        except ValueError as error:
            raise UserError(f"{place}: {error}. Correct or remove the line.") from None
    if not rows:
        raise UserError(f"{path}: the file is empty. Remove it, or copy it again.")
    series = np.array(rows)
    return np.where(np.isinf(series), np.nan, series)


def _covariates(text: str) -> pd.DataFrame:
    """Severity is left out, since it gives the label away. So is the line that it breaks onto."""
    rows = [line.split("\t") for line in text.splitlines()[1:]]
    cells = {row[0].strip(): row[2:6] for row in rows if len(row) >= 6}
    table = pd.DataFrame.from_dict(cells, "index", columns=["age", "height", "weight", "sex"])
    sex = table.pop("sex")
    table = table.apply(pd.to_numeric, errors="coerce")
    table.insert(1, "sex", sex.where(sex != "MISSING"))
    return table


def label_of(subject: str) -> str:
    """The class in one of the database's names, such as hunt20; "" for any other name."""
    named = re.fullmatch(r"([a-z]+)[ _-]?[0-9]+", subject.lower())
    return class_named(named[1]) if named else ""


def class_named(word: str) -> str:
    names = {"control": "control", "als": "als", "hunt": "hd", "hd": "hd", "park": "pd", "pd": "pd"}
    return names.get(word.lower(), "")
