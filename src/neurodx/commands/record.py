"""`run.json`: when and from what a run was made, so that it can be logged at any time."""

import json
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from neurodx.commands.config import Config
from neurodx.commands.dvc import dvc_hash
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.redaction import redacted
from neurodx.tracking import Run, Tracker

FILE = "run.json"


@dataclass(frozen=True)
class Record:
    name: str
    key: str  # finds its MLflow run again
    started: float
    tags: dict[str, Any]

    @classmethod
    def new(cls, name: str, config: Config, cohort: Cohort) -> Self:
        tags = {"experiment": name} | tags_of(config, cohort)
        return cls(name + " (simulated)" * cohort.simulated, uuid.uuid4().hex, time.time(), tags)

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls(**json.loads((folder / FILE).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise UserError(
                f"{folder}: no {FILE} to read. Give a finished run's folder."
            ) from error

    def write(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(asdict(self), indent=2))

    @contextmanager
    def tracked(self, tracker: Tracker, settings: Config, parent: Run | None) -> Iterator[Run]:
        params = {key: value for key, value in settings.items() if key != "published"}
        with tracker.run(self.name, params, self.tags, self.key, parent, self.started) as run:
            yield run


def tags_of(config: Config, cohort: Cohort) -> dict[str, Any]:
    """Which code and which data a run stands on."""
    commit = _git("rev-parse", "HEAD")
    tags = {
        "simulated": str(cohort.simulated).lower(),
        "data_fingerprint": cohort.fingerprint,
        "dvc_hash": dvc_hash(str(config["data"]["source"])),
        "mlflow.source.git.commit": commit,
        "git_commit": commit,
        "git_dirty": commit and str(bool(_git("status", "--porcelain", "-uno"))).lower(),
    }
    own = redacted(config["tracking"]["tags"] or {})
    return own | {key: value for key, value in tags.items() if value}


def _git(*arguments: str) -> str | None:
    """Asks the checkout that neurodx runs from or, if it is installed, the one that it runs in."""
    root = Path(__file__).resolve().parents[3]
    command = ["git", "--no-optional-locks", "-C", str(root) if (root / ".git").exists() else "."]
    try:
        return subprocess.check_output(
            [*command, *arguments], text=True, stderr=subprocess.DEVNULL
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
