"""Several sources, each with its own reader, as one cohort."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from neurodx.data import prepared
from neurodx.data.cohort import Cohort
from neurodx.data.joining import combine
from neurodx.data.reader import Reader, existing
from neurodx.errors import UserError
from neurodx.presets import reader_of_kind


@dataclass(frozen=True)
class CombinedReader(Reader):
    parts: dict[str, dict[str, Any]] = field(default_factory=dict)
    target: str | None = None  # of the first part, unless any part names its own

    @property
    def settings(self) -> dict[str, Any]:
        return {"parts": self._parts()}

    def read(self, source: Path | pd.DataFrame) -> Cohort:
        """From the folder in which the parts' own sources lie."""
        if not isinstance(source, Path) or not source.is_dir():
            raise UserError("data=combined takes the folder of its parts as data.source.")
        cohorts = {}
        for name, (reader, own) in self._readers(source).items():
            is_named = own in ("simulated", "published")
            cohorts[name] = reader.load(own if is_named else str(source / Path(own).expanduser()))
        return combine(cohorts)

    def load(self, source: str) -> Cohort:
        """A model reads new people by each part's own reader."""
        if not source.endswith(prepared.SUFFIX):
            return self.read(existing(source))
        cohort, readers = self._named(source), self._readers(Path())
        parts = {n: replace(p, reader=readers[n][0].settled(p)) for n, p in cohort.parts.items()}
        return replace(cohort, parts=parts)

    def _parts(self) -> dict[str, dict[str, Any]]:
        parts = self.parts if isinstance(self.parts, dict) else {}
        if len(parts) < 2 or not all(isinstance(p, dict) and "source" in p for p in parts.values()):
            raise UserError(
                "data=combined needs two or more parts, each with a source, as in "
                "+data.parts.voice.source=voice.csv."
            )
        if self.target is None or any("target" in each for each in parts.values()):
            return parts
        first = next(iter(parts))
        return parts | {first: parts[first] | {"target": self.target}}

    def _readers(self, folder: Path) -> dict[str, tuple[Reader, str]]:
        found = {}
        for name, settings in self._parts().items():
            own = {key: each for key, each in settings.items() if key not in ("kind", "source")}
            if own.get("labels") and (folder / own["labels"]).exists():
                own["labels"] = str(folder / own["labels"])
            reader = reader_of_kind(settings.get("kind", "table"), own)
            found[str(name)] = reader, str(settings["source"])
        return found
