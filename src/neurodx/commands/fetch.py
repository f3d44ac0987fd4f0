"""`neurodx fetch`: get a published set, and on request put a copy where DVC versions it."""

import shutil
import tempfile
from pathlib import Path

from neurodx.commands.build import reader_of
from neurodx.commands.config import Config
from neurodx.data.reader import existing
from neurodx.errors import UserError

SIMULATED_NOTE = "SIMULATED.txt"


def main(config: Config) -> None:
    source = str(config["data"]["source"])
    found = None
    if source != "simulated":
        found = reader_of(config).fetch() if source == "published" else existing(source)
    if config["output_dir"]:
        found = _copied(found, Path(config["output_dir"]).expanduser())
    print(f"The data is in {found}" if found else "Simulated data is generated when it is used.")


def fetched_source(folder: Path) -> str:
    """The `data.source` for what a fetch left in a folder."""
    entries = list(folder.glob("[!.]*"))
    if len(entries) != 1:
        raise UserError(f"{folder} is not as neurodx fetch leaves it. Fetch into it again.")
    return "simulated" if entries[0].name == SIMULATED_NOTE else str(entries[0])


def _copied(source: Path | None, folder: Path) -> Path:
    if folder.is_dir() and any(folder.iterdir()):
        raise UserError(f"{folder} already holds files. Give another output_dir.")
    if source and folder.resolve().is_relative_to(source.resolve()):
        raise UserError(f"{folder} lies inside {source}. Give another output_dir.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        draft = Path(scratch, source.resolve().name if source else SIMULATED_NOTE)
        if source is None:
            draft.write_text("This cohort is simulated: it is generated from a seed.\n")
        elif source.is_dir():
            shutil.copytree(source, draft, copy_function=shutil.copyfile)
            for each in (draft, *draft.rglob("*/")):
                each.chmod(0o700)  # A copy of a read-only folder could not be moved or replaced.
        else:
            shutil.copyfile(source, draft)
        return draft.rename(folder / draft.name)
