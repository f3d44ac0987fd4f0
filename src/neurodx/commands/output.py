"""A run's output folder: new, carried on or refused, and never finished by halves."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from neurodx.errors import UserError, listed

UNFINISHED = ".unfinished"


@dataclass(frozen=True)
class Output:
    folder: Path

    @property
    def work(self) -> Path:
        """What survives a kill. It is removed when the run is finished."""
        return self.folder / UNFINISHED

    @contextmanager
    def publishing(self, last: str) -> Iterator[Path]:
        """A folder to write in. Its contents then move into place, the file `last` at the end."""
        draft = self.work / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        yield draft
        for path in sorted(draft.iterdir(), key=lambda path: path.name == last):
            shutil.rmtree(self.folder / path.name, ignore_errors=True)  # from a killed attempt
            path.replace(self.folder / path.name)
        shutil.rmtree(self.work)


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
    if folder.is_dir() and not output.work.is_dir() and any(folder.glob("[!.]*")):
        raise UserError(
            f"{folder} already holds files, and nothing is overwritten. Give another output_dir."
        )
    try:
        output.work.mkdir(parents=True, exist_ok=True)
        lock = FileLock(output.work / "lock").acquire(blocking=False)
    except Timeout:
        raise UserError(f"{folder} is in use by another run. Give another output_dir.") from None
    except OSError as error:
        raise UserError(
            f"{folder} cannot be written ({error.strerror}). Give another output_dir."
        ) from error
    with lock:
        record, now = output.work / "identity.json", json.loads(json.dumps(identity))
        if record.exists() and any(output.work.glob("*/*/*")):
            before = json.loads(record.read_bytes())
            if changed := [key for key in before | now if before.get(key) != now.get(key)]:
                raise UserError(
                    f"{folder} holds an unfinished run that differs in: {listed(changed)}. "
                    "Repeat that command to carry on, or give another output_dir."
                )
        else:
            record.write_text(json.dumps(now))
        yield output
