"""A run's output folder: new, carried on or refused, and never finished by halves."""

import hashlib
import json
import re
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from neurodx.errors import UserError
from neurodx.text.identity import differences
from neurodx.text.redaction import redacted
from neurodx.text.wording import listed

UNFINISHED, LOCK = ".unfinished", ".lock"
SUMMARY = "metrics.json"  # written last: a folder that has it is finished
COMPARISON = "compare.csv"
MEASURES = "measures"  # the `kind` in it of a folder that `measure` wrote
SWEEP = "sweep"  # a sweep keeps this folder beside the outputs of its winner
BESIDE = re.compile(rf"{SWEEP}|mlruns|.*\.(db|sqlite3?)([-.]\w+)?")


@dataclass(frozen=True)
class Output:
    folder: Path
    owner: str = field(default_factory=lambda: uuid.uuid4().hex)  # this attempt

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
        return self.has_files or any(self.work.glob("folds/[!.]*"))

    @property
    def is_ours(self) -> bool:
        """False once the folder has been moved or deleted. Another run may have its name by now."""
        return (self.work / f"owner.{self.owner}").exists()

    def require_ours(self) -> None:
        if not self.is_ours:
            raise UserError(
                f"{self.folder} was moved or deleted during the run. Repeat the command; to carry "
                "on from a moved folder, give that as output_dir."
            )

    @property
    def identity(self) -> str:
        """A short hash of the work that the folder was claimed for."""
        self.require_ours()
        return hashlib.sha256((self.work / "identity.json").read_bytes()).hexdigest()[:16]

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
        self.require_ours()
        draft = self.work / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
            self.require_ours()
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
    _refuse_finished(output)
    with _held(output):
        _refuse_finished(output)  # Another may have finished since.
        now = redacted(identity)
        if changed := differences(output.kept("identity", now), now):
            raise UserError(
                f"{folder} holds an unfinished run that differs in: {listed(changed)}. "
                "Repeat that command to carry on, or give another output_dir."
            )
        (output.work / f"owner.{output.owner}").touch()
        try:
            yield output
        except BaseException as error:
            output.require_ours()
            if not output.has_progress:
                _discard(output)
            elif isinstance(error, KeyboardInterrupt):
                print(f"To carry on, repeat the command with output_dir={folder}", file=sys.stderr)
            if isinstance(error, OSError) and error.errno and not error.filename:
                error.filename = str(folder)  # A full disk names no file.
            raise
        _discard(output)


@contextmanager
def _held(output: Output) -> Iterator[None]:
    """Windows removes no open file, so discarded work loses its lock only after the release."""
    is_new = not output.folder.exists() or output.folder.parent == Path("outputs")
    lock = locked(output.folder, output.work)
    try:
        with lock:
            yield
    finally:
        if not (output.work / "identity.json").exists():
            with suppress(OSError):  # A folder that holds anything stays.
                (output.work / LOCK).unlink(missing_ok=True)
                output.work.rmdir()
                if is_new:
                    output.folder.rmdir()


def locked(folder: Path, inner: Path) -> AbstractContextManager[Any]:
    """Make a folder inside an output folder, and lock it."""
    try:
        inner.mkdir(parents=True, exist_ok=True)
        return FileLock(inner / LOCK).acquire(blocking=False)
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
    for path in output.work.glob("*"):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif path.name != LOCK:
            path.unlink()
