"""What DVC's stages need of the command line."""

import hashlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neurodx.errors import UserError

if TYPE_CHECKING:  # A mistyped setting should not wait for pandas.
    from neurodx.data.cohort import Cohort

NAMED_SOURCES = ("simulated", "published")


def source_of(dependency: str) -> str:
    """A stage can only depend on a path, so each named source has a file in conf/source."""
    path = Path(dependency)
    return path.name if path.parent.name == "source" and path.name in NAMED_SOURCES else dependency


def in_stage() -> bool:
    return "DVC_STAGE" in os.environ


def given(overrides: list[str]) -> list[str]:
    """DVC writes a parameter that is null as None. It leaves the setting to the experiment."""
    return [each for each in overrides if not (in_stage() and each.endswith("=None"))]


def with_positive(config: dict[str, Any], cohort: "Cohort") -> dict[str, Any]:
    """A new project starts on simulated people of four classes, and a cut is about one."""
    asked = any(config[key] for key in ("sensitivity", "threshold", "prevalence"))
    if in_stage() and cohort.simulated and asked and len(cohort.classes) > 2:
        return config | {"positive": config["positive"] or cohort.classes[-1]}
    return config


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
