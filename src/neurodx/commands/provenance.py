"""`run.json`: when and from what a run was made, so that it can be logged at any time."""

import hashlib
import json
import os
import subprocess
import time
import uuid
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from textwrap import shorten
from typing import Any, Self

from neurodx.commands.config import Config
from neurodx.commands.dvc import dvc_hash, in_stage
from neurodx.commands.overrides import is_circumstance, key_of
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.execution.output import SUMMARY
from neurodx.text.redaction import redacted
from neurodx.text.wording import marked

FILE = "run.json"
SHOWN_ELSEWHERE = ("experiment", "data.source", "input", "storage", "study")


@dataclass(frozen=True)
class Provenance:
    name: str
    key: str  # finds its MLflow run again
    started: float
    tags: dict[str, Any]

    @classmethod
    def new(cls, name: str, config: Config, cohort: Cohort, key: str | None = None) -> Self:
        key = key or uuid.uuid4().hex
        title = config["tracking"].get("run_name") or titled(name, _variant(config), key)
        tags = {"experiment": name} | _tags(config, cohort)
        return cls(marked(title, cohort.simulated), key, time.time(), tags)

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            if not (folder / FILE).exists():
                return cls._of_results(folder / SUMMARY)
            return cls(**json.loads((folder / FILE).read_bytes()))
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise UserError(
                f"{folder}: no {SUMMARY} and {FILE} to read. Give a finished run's folder."
            ) from error

    @classmethod
    def _of_results(cls, file: Path) -> Self:
        """What Python wrote came from no command. Its content finds its MLflow run again."""
        summary = json.loads(content := file.read_bytes())
        name, key = summary.get("experiment", "measure"), hashlib.sha256(content).hexdigest()[:32]
        title = marked(titled(name, [], key), summary["simulated"])
        tags = {"experiment": name, "simulated": str(summary["simulated"]).lower()}
        tags["data_fingerprint"] = summary["data"]["fingerprint"]
        return cls(title, key, file.stat().st_mtime, tags)

    def write(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")


def titled(name: str, settings: Iterable[str], key: str) -> str:
    """As `gait_psmerge #3fa2 bins=4`. The id comes early, for lists cut long names short."""
    short = []
    for setting in settings:
        path, equals, value = setting.partition("=")
        short.append(path.lstrip("+").rpartition(".")[2] + equals + redacted(value))
    return f"{name} #{key[:4]} {shorten(' '.join(short), 40, placeholder='…')}".strip()


def _variant(config: Config) -> list[str]:
    """What the user asked for. A DVC stage's command line is the same for every variant."""
    if in_stage():
        return os.environ.get("DVC_EXP_NAME", "").split()
    typed = (each for each in config["overrides"] if not is_circumstance(each))
    paths = ("model", "trust") if "input" in config else ()
    return [each for each in typed if key_of(each) not in (*SHOWN_ELSEWHERE, *paths)]


def _tags(config: Config, cohort: Cohort) -> dict[str, Any]:
    """Which code, which state of the user's project and which data a run stands on."""
    commit = _git("rev-parse", "HEAD")
    changes = commit and _git("status", "--porcelain", "-uno", "--", ":/", ":!dvc.lock")
    tags = {
        "simulated": str(cohort.simulated).lower(),
        "data_fingerprint": cohort.fingerprint,
        "dvc_hash": dvc_hash(str(config["data"].get("source") or config["input"])),
        "dvc_experiment": os.environ.get("DVC_EXP_NAME"),
        "neurodx_version": version("neurodx"),
        "mlflow.source.git.commit": commit,
        "git_commit": commit,
        "git_dirty": commit and str(bool(changes)).lower(),
    }
    own = redacted(config["tracking"]["tags"] or {})
    return own | {key: value for key, value in tags.items() if value}


def _git(*arguments: str) -> str | None:
    """Asks the repository in which the command runs."""
    command = ["git", "--no-optional-locks", *arguments]
    try:
        answer = subprocess.check_output(command, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return None
    return answer.decode(errors="replace").strip()
