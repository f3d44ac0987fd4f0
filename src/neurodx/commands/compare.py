"""`neurodx compare`: finished runs side by side.

Files
-----
compare.csv, metrics.json, report.html
    Each run's methods with their scores, and their paired differences from the first.
"""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from neurodx.commands.config import Config
from neurodx.errors import UserError, require_flag
from neurodx.evaluation import comparison
from neurodx.evaluation.results import Results
from neurodx.execution import output
from neurodx.execution.output import SUMMARY
from neurodx.reporting.comparison import page, text
from neurodx.text.spreadsheet import write_csv

RUN_ID = re.compile(r"runs:/.*|[0-9a-f]{32}")
DATED = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d_")  # a folder that nobody named
TABLE = "compare.csv"


def compare(config: Config) -> tuple[pd.DataFrame, Path]:
    """The rows of `compare.csv`, and the folder that holds it."""
    addresses = _flat(config["runs"])
    if not addresses:
        raise UserError("Name the runs to compare, as in: neurodx compare outputs/a outputs/b")
    require_flag("paired", config["paired"])
    runs = _named(addresses, config["tracking"]["uri"])
    rows = comparison.compare(runs, config["paired"])
    folder = output.chosen(config["output_dir"], "compare")
    with output.claimed(folder, {"command": "compare"}) as out, out.publishing(SUMMARY) as draft:
        write_csv(rows, draft / TABLE)
        (draft / "report.html").write_text(page(rows), encoding="utf-8")
        summary = json.dumps(_summary(rows), indent=2, ensure_ascii=False)
        (draft / SUMMARY).write_text(summary, encoding="utf-8")
    return rows, folder


def _flat(runs: Any) -> list[str]:
    return (
        [name for each in runs for name in _flat(each)] if isinstance(runs, list) else [str(runs)]
    )


def _named(addresses: list[str], tracking_uri: str | None) -> dict[str, Results]:
    """Each run under its short name or, where two have the same, under its address."""
    if twice := [address for address, times in Counter(addresses).items() if times > 1]:
        raise UserError(f"{twice[0]} is given twice. Name each run once.")
    names, runs = zip(*(_read(address, tracking_uri) for address in addresses), strict=True)
    chosen = [
        name if names.count(name) == 1 else address
        for name, address in zip(names, addresses, strict=True)
    ]
    # One run's address may be another's short name.
    return dict(zip(chosen if len(set(chosen)) == len(runs) else addresses, runs, strict=True))


def _read(address: str, tracking_uri: str | None) -> tuple[str, Results]:
    folder = Path(address).expanduser()
    if folder.exists() or not RUN_ID.fullmatch(address):
        if (folder / TABLE).exists():
            raise UserError(f"{address} is itself a comparison. Give the output_dir of a run.")
        name, run = folder.resolve().name, Results.read(folder)
        return run.summary["experiment"] if DATED.match(name) else name, run

    from neurodx.tracking import results_folder

    run = Results.read(results_folder(address, tracking_uri))
    return f"{run.summary['experiment']} {folder.name[:6]}", run


def _summary(rows: pd.DataFrame) -> dict[str, Any]:
    """Run, method, task, metric: nested names and plain numbers, as `dvc metrics show` reads."""
    scores = rows.filter(regex="accuracy|^mae|^saving|^spearman")
    summary: dict[str, Any] = {}
    for row, values in zip(rows.itertuples(), scores.to_dict("records"), strict=True):
        tasks = summary.setdefault(row.run, {"simulated": row.simulated}).setdefault(row.method, {})
        tasks[row.task] = {name: value for name, value in values.items() if pd.notna(value)}
    return summary


def main(config: Config) -> None:
    rows, folder = compare(config)
    print(f"{text(rows)}\nReport: {folder / 'report.html'}")
