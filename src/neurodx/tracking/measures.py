"""What MLflow is told of a folder that `measure` wrote."""

import json
from pathlib import Path

from neurodx.execution.output import MEASURES, SUMMARY
from neurodx.tracking import names
from neurodx.tracking.contents import data_of, files_in
from neurodx.tracking.settings import in_effect, settings_in
from neurodx.tracking.update import RunUpdate


def summary_of_measures(folder: Path, time: float) -> RunUpdate | None:
    """None for a folder of another kind, or one that cannot be read."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
    except (OSError, ValueError):
        return None
    if not isinstance(summary, dict) or summary.get("kind") != MEASURES:
        return None
    settings = settings_in(folder, summary)
    sizes = {name: summary["data"][name] for name in ("subjects", "recordings")}
    return RunUpdate(
        params=in_effect(settings),
        metrics={names.part(name): value for name, value in summary["headline"].items()} | sizes,
        files=files_in(folder.resolve(), summary["tables"])[None],
        data=data_of(summary, settings),
        time=time,
    )
