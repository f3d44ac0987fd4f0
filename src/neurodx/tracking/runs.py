"""Finished runs by name, whether they lie in memory, in a folder or in MLflow."""

import re
from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from neurodx.errors import UserError, wrong_kind
from neurodx.evaluation.results import Results
from neurodx.execution.output import COMPARISON

RUN_ID = re.compile(r"runs:/.*|[0-9a-f]{32}")
DATED = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d_")  # a folder that nobody named

Finished = Results | Path | str


def named(given: Sequence[Finished], tracking_uri: str | None) -> dict[str, Results]:
    """Each run under its short name or, where two have the same, under its address or place."""
    names, runs = zip(*(opened(each, tracking_uri) for each in given), strict=True)
    addresses = [
        f"{name} ({place})" if isinstance(each, Results) else str(each)
        for place, (name, each) in enumerate(zip(names, given, strict=True), start=1)
    ]
    if twice := [address for address, times in Counter(addresses).items() if times > 1]:
        raise UserError(f"{twice[0]} is given twice. Name each run once.")
    chosen = [
        name if names.count(name) == 1 else address
        for name, address in zip(names, addresses, strict=True)
    ]
    # One run's address may be another's short name.
    return dict(zip(chosen if len(set(chosen)) == len(runs) else addresses, runs, strict=True))


def opened(given: Finished, tracking_uri: str | None) -> tuple[str, Results]:
    """With its short name."""
    if isinstance(given, Results):
        return given.summary["experiment"], given
    if not isinstance(given, str | PathLike):
        raise wrong_kind("A run", given, "what cross_validate or evaluate gives, or its folder")
    address, folder = str(given), Path(given).expanduser()
    if folder.exists() or not RUN_ID.fullmatch(address):
        if (folder / COMPARISON).exists():
            raise UserError(f"{address} is itself a comparison. Give the output_dir of a run.")
        name, run = folder.resolve().name, Results.read(folder)
        return run.summary["experiment"] if DATED.match(name) else name, run

    from neurodx.tracking import results_folder

    run = Results.read(results_folder(address, tracking_uri))
    return f"{run.summary['experiment']} {folder.name[:6]}", run
