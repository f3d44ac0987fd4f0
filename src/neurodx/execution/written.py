"""What a command gives, and Python too: a summary and tables that write themselves to a folder."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from neurodx.arguments import checked
from neurodx.execution.output import SUMMARY, claimed
from neurodx.text.spreadsheet import write_csv


@dataclass(frozen=True, repr=False, eq=False)
class Written(ABC):
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    @checked
    def write(self, folder: Path | str) -> None:
        """Write the tables and the report into a new or empty folder, which `neurodx log` takes."""
        place = Path(folder).expanduser()
        with claimed(place, {"command": "write"}) as out, out.publishing(SUMMARY) as draft:
            self.write_into(draft)

    def write_into(self, folder: Path) -> None:
        """The same, for a caller that has claimed the folder."""
        for name, table in self.tables.items():
            write_csv(table, folder / f"{name}.csv")
        self._write_own(folder)
        text = json.dumps(self.summary, indent=2, ensure_ascii=False, allow_nan=False)
        (folder / SUMMARY).write_text(text, encoding="utf-8")

    @abstractmethod
    def _write_own(self, folder: Path) -> None:
        """The report, and whatever else this kind has."""
