"""The hash that DVC gives a file or folder, so that a run can be traced to its data's version."""

import hashlib
import json
from pathlib import Path


def dvc_hash(source: str) -> str | None:
    """None where the source is no path. Importing DVC to ask it would cost every run a second."""
    path = Path(source).expanduser()
    if source in ("simulated", "published") or not path.exists():
        return None
    if path.is_file():
        return _md5(path)
    files = {file.relative_to(path).as_posix(): file for file in path.rglob("*") if file.is_file()}
    listing = [{"md5": _md5(files[name]), "relpath": name} for name in sorted(files)]
    return hashlib.md5(json.dumps(listing).encode(), usedforsecurity=False).hexdigest() + ".dir"


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
