"""What a run is told, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


class Data(NamedTuple):
    """A cohort, as MLflow lists it among its datasets."""

    name: str
    fingerprint: str
    source: str
    profile: dict[str, Any]


class Model(NamedTuple):
    folder: Path
    name: str
    key: str  # A model that has been logged under it is not logged again.


@dataclass
class RunUpdate:
    params: Mapping[str, Any] = field(default_factory=dict)  # nested, as a config is
    tags: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, float | list[float]] = field(default_factory=dict)  # a list has steps
    files: Mapping[str, Path | str] = field(default_factory=dict)  # by place: a file, or its text
    data: Data | None = None
    model: Model | None = None  # It gets the metrics too.
    supersedes: str | None = None  # the key of a run whose place this one takes
    time: float | None = None  # of the metrics. Logged again with the same, they are kept once.
    first_step: int = 0
