"""Where the configs are. It imports nothing heavy, for --help lists them."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has conf/ inside the package, and a checkout has it at the root.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def choices(group: str, config_dir: str | None = None) -> dict[str, str]:
    """The options of a config group, each with the comment that opens its file."""
    folders = [CONF, *([Path(config_dir).expanduser()] if config_dir else [])]
    files = sorted(file for folder in folders for file in (folder / group).glob("*.yaml"))
    return {file.stem: _opening(file) for file in files}


def _opening(file: Path) -> str:
    lines = file.read_text(encoding="utf-8").splitlines()
    comments = (line[2:] for line in lines[:2] if line.startswith("# ") and "@package" not in line)
    return next(comments, "")
