"""What every finished folder has for MLflow: its files, and the data that they are of."""

import re
from pathlib import Path
from typing import Any

from neurodx.execution.output import SUMMARY
from neurodx.tracking.update import Data

FILES = [SUMMARY, "config.yaml", "report.html", "figures/**/*.png", "figures/**/*.svg"]
OF_A_REPEAT = re.compile(r"(?:figures|passes)/repeat(\d+)[/-]")


def data_of(summary: dict[str, Any], settings: dict[str, Any]) -> Data:
    data = summary["data"]
    name = f"{data['name'][:100]}, n={data['subjects']}"
    if summary["simulated"]:
        name = f"simulated {name}"
    source = settings["data"].get("source") or settings["input"]
    profile = {"num_rows": data["segments"], "subjects": data["subjects"]}
    return Data(name, data["fingerprint"], str(source), profile | {"classes": data["classes"]})


def files_in(folder: Path, tables: list[str]) -> dict[int | None, dict[str, Path | str]]:
    """The run's own files, by the repeat that they belong to, if any."""
    files: dict[int | None, dict[str, Path | str]] = {}
    for pattern in [*FILES, "passes/*.safetensors", *(f"{table}.csv" for table in tables)]:
        for file in sorted(folder.glob(pattern)):
            place = file.relative_to(folder).as_posix()
            repeat = OF_A_REPEAT.match(place)
            files.setdefault(int(repeat[1]) if repeat else None, {})[place] = file
    return files
