"""From uploaded files to `predict`'s pages, leaving nothing behind.

Readers take paths, so an upload lies in a private folder for as long as its answer takes.
"""

import os
import re
import shutil
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import psutil

from neurodx.clinic import needs
from neurodx.clinic.covariates import with_covariates
from neurodx.clinic.wording import ASK, without_settings
from neurodx.data.files import names
from neurodx.errors import UserError
from neurodx.estimators.base import SubjectEstimator
from neurodx.execution.output import claimed
from neurodx.reporting.subject.pages import FOLDER, TABLE, publish

MOST_PEOPLE = 1000  # for the browser gets all their pages at once
PREFIX = "neurodx-upload-"
UNNAMED = "these files"  # the folder of an upload, as messages call it

# Readers set filters of warnings, and `_scratch` the temporary folder: both are the process's.
_one_at_a_time = threading.Lock()


class Upload(NamedTuple):
    name: str  # with its path, if a folder was dropped
    content: BinaryIO


@dataclass(frozen=True)
class Answers:
    pages: dict[str, str]  # by their place in `predict`'s folder
    first: str  # the one to open
    table: str
    notes: list[str]  # on how the files were read


def answers_for(
    model: SubjectEstimator,
    uploads: Mapping[str, Sequence[Upload]],
    person: str = "",
    covariates: Mapping[str, str] | None = None,
) -> Answers:
    """`uploads` are by the name of their part. With a `person`, all are that one's."""
    if not any(uploads.values()):
        raise UserError("No file was given. Choose one, or drop it on the page.")
    with _scratch() as scratch:
        folders = {part: scratch / str(at) / (part or UNNAMED) for at, part in enumerate(uploads)}

        def as_known(text: str) -> str:
            for folder in folders.values():
                text = text.replace(f"{folder}{os.sep}", "").replace(str(folder), folder.name)
            return text

        try:
            sources = {part: _stored(own, folders[part]) for part, own in uploads.items() if own}
            people = with_covariates(needs.read(model, sources, person), covariates or {})
            if len(people) > MOST_PEOPLE:
                raise UserError(
                    f"These are {len(people):,} people, and this page takes {MOST_PEOPLE:,} at "
                    "once. Give them in parts."
                )
            with claimed(scratch / "answers", {}) as out:
                publish(model, people, out)
        except UserError as error:
            raise UserError(without_settings(as_known(str(error)), ASK)) from None
        written = {
            file.relative_to(out.folder).as_posix(): as_known(file.read_text(encoding="utf-8"))
            for file in [out.folder / TABLE, *out.folder.rglob("*.html")]
        }
    table = written.pop(TABLE)
    own = [place for place in written if place.startswith(f"{FOLDER}/")]
    notes = [without_settings(as_known(note)) for note in people.notes]
    first = own[0] if len(own) == 1 else "index.html"
    return Answers(written, first, table, notes)


def remove_leftovers() -> None:
    """Of a server that was killed while it answered."""
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        owner = re.match(rf"{PREFIX}(\d+)-", folder.name)
        if owner and (int(owner[1]) == os.getpid() or not psutil.pid_exists(int(owner[1]))):
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _scratch() -> Iterator[Path]:
    """What a reader unpacks goes into it too. A warning may quote a file, so none is shown."""
    with (
        _one_at_a_time,
        warnings.catch_warnings(action="ignore"),
        tempfile.TemporaryDirectory(prefix=f"{PREFIX}{os.getpid()}-") as scratch,
    ):
        folder = Path(scratch).resolve()
        usual, tempfile.tempdir = tempfile.tempdir, str(folder)
        try:
            yield folder
        finally:
            tempfile.tempdir = usual
            names.key.cache_clear()  # The search for a header hands it cells too.


def _stored(uploads: Sequence[Upload], folder: Path) -> Path:
    """The file, or the innermost folder that holds all the files."""
    paths = []
    for name, content in uploads:
        steps = [step for step in re.split(r"[/\\]", name) if step.strip(". ")]
        path = folder.joinpath(*(step.replace(":", "_") for step in steps or ["file"]))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                shutil.copyfileobj(content, file)
        except FileExistsError:
            raise UserError(f"{name}: two files have this name. Rename one.") from None
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise UserError(f"{name}: cannot be taken ({cause}).") from None
        paths.append(path)
    return Path(os.path.commonpath(paths))
