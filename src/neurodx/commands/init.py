"""`neurodx init FOLDER`: a project of one's own, with configs to edit and a DVC pipeline."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from neurodx.data import prepared
from neurodx.data.eyes.exports import eyelink
from neurodx.data.files.formats import NOT_READ, SUFFIXES
from neurodx.data.gait import database
from neurodx.errors import UserError
from neurodx.presets import CONF
from neurodx.text.wording import listed

TEMPLATE = Path(__file__).with_name("project")
IGNORES = (".gitignore", ".dvcignore")  # A folder's own are added to.
NEXT = """\
{folder} is a neurodx project. In it:
  dvc repro    runs the pipeline on simulated data; params.yaml names your own
  git add -A; git commit -m "Start the project"    is needed once before dvc exp run
  neurodx ui   shows the runs"""
NOT_IGNORED = 1  # the status of `git check-ignore` for a path that a repository would take


def main(arguments: Sequence[str]) -> None:
    if len(arguments) != 1:
        raise UserError("Name one folder, as in: neurodx init my_study")
    if not shutil.which("git"):
        raise UserError("DVC needs git, which is not on the PATH. Install it, and run this again.")
    folder, files = Path(arguments[0]).expanduser(), _files()
    if taken := [name for name in files if (folder / name).exists() and name not in IGNORES]:
        raise UserError(
            f"{folder} already has {listed(taken, most=3)}, and nothing is overwritten. "
            "Give another folder."
        )
    for name, file in files.items():
        _append(folder / name, file.read_bytes())
    _append(folder / ".gitignore", _ignored_formats().encode())
    asked = subprocess.run(["git", "check-ignore", "dvc.yaml"], cwd=folder, capture_output=True)
    if asked.returncode != NOT_IGNORED:
        subprocess.run(["git", "init"], cwd=folder, capture_output=True, check=True)
    print(NEXT.format(folder=folder))
    if not (shutil.which("dvc") and shutil.which("neurodx")):
        print("First activate neurodx's environment, and install the extra `dvc` in it.")


def _append(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("ab") as opened:
        opened.write(b"\n" + content if opened.tell() else content)


def _ignored_formats() -> str:
    """Those that hold data, whether read or still to be exported. Git minds the letter case."""
    suffixes = {*SUFFIXES, *NOT_READ, *database.SUFFIXES, ".gz"}
    suffixes |= {eyelink.SUFFIX, prepared.SUFFIX}
    patterns = [
        "*" + re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", suffix)
        for suffix in sorted(suffixes)
    ]
    return "\n".join(["# Data, wherever it lies.", *patterns, "!/requirements*.txt", ""])


def _files() -> dict[str, Path]:
    """By their place in the project. `dot-` and `.in` hide them from our own git and DVC."""
    groups = {f"conf/{file.relative_to(CONF).as_posix()}": file for file in CONF.glob("*/*")}
    template = {
        file.relative_to(TEMPLATE).as_posix().replace("dot-", ".").removesuffix(".in"): file
        for file in TEMPLATE.rglob("*")
        if file.is_file()
    }
    return dict(sorted(template.items())) | groups
