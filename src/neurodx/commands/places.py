"""Where the configs are. It imports nothing heavy, for --help lists them."""

from pathlib import Path

from neurodx.errors import UserError
from neurodx.presets import CONF

PROJECT = Path("conf", ".neurodx")  # `init` leaves it. Other programs have a conf/ too.


def own_folders(config_dir: str | None) -> list[Path]:
    """The user's configs: those of the project in which the command runs, then those named."""
    folders = [PROJECT.parent] if PROJECT.exists() else []
    if config_dir is not None:
        folders.append(Path(config_dir).expanduser())
        if not folders[-1].is_dir():
            raise UserError(f"--config-dir {config_dir}: no such folder. Check the path.")
    return [folder.resolve() for folder in folders]


def choices(group: str, config_dir: str | None = None) -> dict[str, str]:
    """The options of a config group, each with the comment that opens its file."""
    folders = [CONF, *own_folders(config_dir)]
    files = {file.stem: file for folder in folders for file in (folder / group).glob("*.yaml")}
    return {name: _opening(files[name]) for name in sorted(files)}


def _opening(file: Path) -> str:
    lines = file.read_text(encoding="utf-8", errors="replace").splitlines()
    comments = (line[2:] for line in lines[:2] if line.startswith("# ") and "@package" not in line)
    return next(comments, "")
