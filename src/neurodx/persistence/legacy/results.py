"""The results of 0.1.0 and 0.2.0, whose `metrics.json` has format 1, as today's are laid out."""

from typing import Any

import pandas as pd


def migrated(
    summary: dict[str, Any], tables: dict[str, pd.DataFrame]
) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    summary, tables = {"target": "class", **summary, "format": 3}, dict(tables)
    if "outside" in summary:
        summary["external"] = summary.pop("outside")
        summary["split"] = summary["split"] | {"name": "External"}
    if "shortcuts" in tables and "task" not in tables["shortcuts"]:  # 0.1.0 checked only this one.
        tables["shortcuts"] = tables["shortcuts"].assign(task="multiclass")
    for verdict in summary.get("verdicts", {}).values():
        if verdict["outcome"] in ("better", "one_column", "unclear"):
            verdict["outcome"] = "signal"
    return summary, tables
