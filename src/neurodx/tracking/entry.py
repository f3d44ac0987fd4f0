"""What a run is told, as plain data."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from neurodx.redaction import redacted


@dataclass
class Entry:
    params: Mapping[str, Any] = field(default_factory=dict)  # nested, as a config is
    tags: Mapping[str, Any] = field(default_factory=dict)
    metrics: dict[str, float | list[float]] = field(default_factory=dict)  # a list has steps
    files: dict[str, Path | str] = field(default_factory=dict)  # by place: a file, or its text
    model: Path | None = None
    time: float | None = None  # of the metrics. Logged again with the same, they are kept once.


def flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from flat(value, f"{prefix}{key}.")
        else:
            yield legal(f"{prefix}{key}"), "null" if value is None else str(redacted(value))[:6000]


def legal(name: str) -> str:
    """A name that MLflow takes. Users' classes are called such things as `PD (early)`."""
    return re.sub(r"[^\w./ -]|(?<![^/])[./]|/$", "_", name)[:250]
