"""Names that MLflow and every file system take. Users' classes are called `Aβ+` or `<65`."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from neurodx.text.redaction import redacted

SCORE = "scored_by"  # the tag that names the metric which is a run's score
LONGEST_PART, LONGEST_KEY, LONGEST_VALUE = 60, 250, 6000
SIGNS = str.maketrans(
    {"+": "_plus_", "−": "_minus_", "<": "_lt_", ">": "_gt_", "≤": "_le_", "≥": "_ge_"}
)
REFUSED = re.compile(r"[^\w. -]+|^\.|[. ]$|^$")


def part(name: str, longest: int = LONGEST_PART) -> str:
    """One part of a key or path. A name that has to change gets a hash, and so stays apart."""
    if len(name) <= longest and not REFUSED.search(name):
        return name
    readable = re.sub(r" ?_[_ ]*", "_", REFUSED.sub("_", name.translate(SIGNS))).strip("_")
    return f"{readable[: longest - 7]}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def key(*parts: str) -> str:
    return "/".join(map(part, parts))


def flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Nested settings as MLflow's parameters or tags."""
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from flat(value, f"{prefix}{name}.")
        else:
            yield part(f"{prefix}{name}", LONGEST_KEY), _text(redacted(value))[:LONGEST_VALUE]


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value)) or "none"
    return "null" if value is None else str(value)
