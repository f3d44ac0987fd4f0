"""A run's output folder: new, carried on or refused, and never finished by halves."""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from neurodx.errors import UserError, listed
from neurodx.redaction import redacted

UNFINISHED = ".unfinished"
SWEEP = "sweep"  # a sweep keeps this folder beside the outputs of its winner
BESIDE = re.compile(rf"{SWEEP}|mlruns|.*\.(db|sqlite3?)([-.]\w+)?")


@dataclass(frozen=True)
class Output:
    folder: Path

    @property
    def work(self) -> Path:
        """What survives a kill. It is removed when the run is finished."""
        return self.folder / UNFINISHED

    @property
    def has_files(self) -> bool:
        return bool(self.files)

    @property
    def files(self) -> list[Path]:
        """What is in it, less a sweep's folder and any store that the user has put there."""
        return [path for path in self.folder.glob("[!.]*") if not BESIDE.fullmatch(path.name)]

    @property
    def has_progress(self) -> bool:
        """Whether there is anything to carry on from: a finished fold, or a published file."""
        return self.has_files or any(self.work.glob("*/[!.]*/*"))

    def kept(self, name: str, value: Any) -> Any:
        """The value that the first attempt gave under this name."""
        file, draft = self.work / f"{name}.json", self.work / f"{name}.draft"
        if not (file.exists() and self.has_progress):
            draft.write_text(json.dumps(value))
            draft.replace(file)
        return json.loads(file.read_bytes())

    @contextmanager
    def publishing(self, last: str) -> Iterator[Path]:
        """A folder to write in. Its contents then move into place, the file `last` at the end."""
        draft = self.work / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
            (self.folder / last).unlink(missing_ok=True)
            for path in sorted(draft.iterdir(), key=lambda path: path.name == last):
                shutil.rmtree(self.folder / path.name, ignore_errors=True)  # from a killed attempt
                path.replace(self.folder / path.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def chosen(output_dir: str | None, name: str) -> Path:
    if output_dir:
        return Path(output_dir).expanduser()
    Path("outputs").mkdir(exist_ok=True)
    made = tempfile.mkdtemp(prefix=f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{name}_", dir="outputs")
    return Path("outputs", Path(made).name)


@contextmanager
def claimed(folder: Path, identity: dict[str, Any]) -> Iterator[Output]:
    """The folder, for this process alone. It must be empty, or hold the same work unfinished."""
    output = Output(folder)
    is_ours = not folder.exists() or folder.parent == Path("outputs")
    _refuse_finished(output)
    with locked(folder, output.work):
        _refuse_finished(output)  # Another may have finished since.
        now = json.loads(json.dumps(redacted(identity)))
        before = output.kept("identity", now)
        if changed := [key for key in before | now if before.get(key) != now.get(key)]:
            raise UserError(
                f"{folder} holds an unfinished run that differs in: {listed(changed)}. "
                "Repeat that command to carry on, or give another output_dir."
            )
        try:
            yield output
        except BaseException as error:
            if not output.has_progress:
                _discard(output)
                if is_ours and not any(folder.iterdir()):
                    folder.rmdir()
            elif isinstance(error, KeyboardInterrupt):
                print(f"To carry on, repeat the command with output_dir={folder}", file=sys.stderr)
            if isinstance(error, OSError) and error.errno and not error.filename:
                error.filename = str(folder)  # A full disk names no file.
            raise
        _discard(output)


def locked(folder: Path, inner: Path) -> AbstractContextManager[Any]:
    """Make a folder inside an output folder, and lock it."""
    try:
        inner.mkdir(parents=True, exist_ok=True)
        return FileLock(inner / ".lock").acquire(blocking=False)
    except Timeout:
        raise UserError(f"{folder} is in use by another run. Give another output_dir.") from None
    except OSError as error:
        raise UserError(
            f"{folder} cannot be written ({error.strerror}). Give another output_dir."
        ) from error


def _refuse_finished(output: Output) -> None:
    if output.has_files and not (output.work / "identity.json").exists():
        raise UserError(
            f"{output.folder} already holds files, and nothing is overwritten. "
            "Give another output_dir."
        )


def _discard(output: Output) -> None:
    """The identity goes first, so that nobody carries on from half-removed work."""
    (output.work / "identity.json").unlink(missing_ok=True)
    shutil.rmtree(output.work, ignore_errors=True)
