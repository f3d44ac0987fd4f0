"""What DVC's stages need of the command line."""

import hashlib
import json
from pathlib import Path

from neurodx.errors import UserError

NAMED_SOURCES = ("simulated", "published")


def source_of(dependency: str) -> str:
    """A stage can only depend on a path, so each named source has a file in conf/source."""
    path = Path(dependency)
    return path.name if path.parent.name == "source" and path.name in NAMED_SOURCES else dependency


def refuse_unversioned(labels: str | None, source: str) -> None:
    """DVC would not see a change in a table of labels that lies outside the stage's source."""
    if labels and not Path(labels).resolve().is_relative_to(Path(source).resolve()):
        raise UserError(
            f"data.labels names a file outside {source}, which would not be versioned. Make the "
            "source a folder, put the labels in it as labels.csv, and set data.labels to null."
        )


def dvc_hash(source: str) -> str | None:
    """The hash that DVC gives a file or folder. Importing DVC would cost every run a second."""
    path = Path(source).expanduser()
    if source in NAMED_SOURCES or not path.exists():
        return None
    if path.is_file():
        return _md5(path)
    files = {file.relative_to(path).as_posix(): file for file in path.rglob("*") if file.is_file()}
    listing = [{"md5": _md5(files[name]), "relpath": name} for name in sorted(files)]
    return hashlib.md5(json.dumps(listing).encode(), usedforsecurity=False).hexdigest() + ".dir"


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
