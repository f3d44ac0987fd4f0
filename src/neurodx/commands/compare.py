"""`neurodx compare`: finished runs side by side.

Files
-----
compare.csv, metrics.json, report.html
    Each run's methods with their scores, and their paired differences from the first.
"""

from pathlib import Path
from typing import Any

import pandas as pd

from neurodx import api
from neurodx.commands.config import Config
from neurodx.errors import UserError
from neurodx.execution import output
from neurodx.reporting.comparison import publish, text


def compare(config: Config) -> tuple[pd.DataFrame, Path]:
    """The rows of `compare.csv`, and the folder that holds it."""
    addresses = _flat(config["runs"])
    if not addresses:
        raise UserError("Name the runs to compare, as in: neurodx compare outputs/a outputs/b")
    rows = api.compare(*addresses, paired=config["paired"], tracking_uri=config["tracking"]["uri"])
    publish(rows, folder := output.chosen(config["output_dir"], "compare"))
    return rows, folder


def _flat(runs: Any) -> list[str]:
    if not isinstance(runs, list):
        return [str(runs)]
    return [name for each in runs for name in _flat(each)]


def main(config: Config) -> None:
    rows, folder = compare(config)
    print(f"{text(rows)}\nReport: {folder / 'report.html'}")
