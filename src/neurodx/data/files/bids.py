"""BIDS folders: which files are data, and what their sidecars say."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neurodx.data.files.formats import decoding, stem_of, suffix_of
from neurodx.data.files.tables import Table
from neurodx.data.files.vendors import CLOCK, EVENTS, STATE
from neurodx.errors import UserError
from neurodx.text.wording import listed

PARTICIPANTS = "participants.tsv"
DESCRIPTION = "dataset_description.json"
SUBJECT = "participant_id"
PATTERN = r"^(?P<subject>sub-[A-Za-z0-9+]+)_(?P<recording>.+)"
_ABOUT_THE_DATA = ("channels", "electrodes", "events", "physioevents", "scans", "sessions", "stim")
_UNMEASURED = {  # by a channel's type
    "TRIG": EVENTS,
    "PD": EVENTS,
    "DAC": EVENTS,
    "SYSCLOCK": CLOCK,
    "LATENCY": CLOCK,
    "FITERR": STATE,
    "HLU": STATE,
}
_DEEPEST = 4  # study/sub-01/ses-1/eeg


def is_dataset(folder: Path) -> bool:
    return (folder / PARTICIPANTS).is_file() and any(folder.glob("sub-*/"))


def is_data(path: Path, dataset: Path) -> bool:
    in_subject = path.relative_to(dataset).parts[0].startswith("sub-")
    return in_subject and _kind(path) not in _ABOUT_THE_DATA


def is_recording(path: Path) -> bool:
    """A table of samples with no header, whose rate and columns stand in other files."""
    return is_named(path) and suffix_of(path) == ".tsv" and _kind(path) in ("physio", "motion")


def pattern_for(paths: list[Path]) -> str | None:
    """Names are taken for BIDS names where each file lies in its subject's folder."""

    def in_place(path: Path) -> bool:
        named = re.match(PATTERN, path.name)
        return named is not None and (
            named["subject"] in path.absolute().parts or is_recording(path)
        )

    return PATTERN if all(map(in_place, paths)) else None


def is_named(path: Path) -> bool:
    return re.match(PATTERN, path.name) is not None


def sidecar_of(path: Path) -> dict[str, Any]:
    """What the JSON files that apply to this one say."""
    sidecar: dict[str, Any] = {}
    for each in _inherited(path, f"{_kind(path)}.json"):
        with decoding(each, "JSON"):
            sidecar |= json.loads(each.read_bytes())
    return sidecar


def stated(path: Path) -> tuple[dict[str, str], float]:
    """A recording's columns with their units, and its rate."""
    sidecar = sidecar_of(path)
    with decoding(path, "BIDS"):
        if "Columns" in sidecar:
            units = {name: sidecar.get(name, {}).get("Units", "") for name in sidecar["Columns"]}
        else:
            units = _channels(path)["units"].to_dict()
        rate = float(sidecar.get("SamplingFrequency", 0))
    if not units or not rate > 0:
        raise UserError(
            f"{path}: no sidecar gives its Columns and SamplingFrequency. "
            f"Put {stem_of(path)}.json beside it."
        )
    return units, rate


def with_channels(table: Table, path: Path) -> Table:
    """A channel that is bad here is a gap here: it may be sound in other recordings."""
    if _kind(path) == "physio":  # the table of channels beside it is another recording's
        return table
    channels = _channels(path).filter(table.cells.columns, axis=0)
    kinds = channels["type"].str.upper().map(_UNMEASURED).dropna()
    table = replace(table, unmeasured={**table.unmeasured, **kinds})
    if bad := list(channels.index[channels["status"].str.lower() == "bad"]):
        note = f"Marked as bad in {path.name}, and taken as missing: {listed(bad)}."
        cells = table.cells.assign(**dict.fromkeys(bad, np.nan))
        return table.with_cells(cells).with_notes([note])
    return table


def sidecars(path: Path) -> list[Path]:
    return _inherited(path, f"{_kind(path)}.json") + _inherited(path, "channels.tsv")


def _channels(path: Path) -> pd.DataFrame:
    """By name: the type, units and status of each, with "" for what is not told."""
    channels = pd.DataFrame(index=pd.Index([], dtype="str"))
    if tables := _inherited(path, "channels.tsv"):
        with decoding(tables[-1], "BIDS"):
            channels = pd.read_csv(tables[-1], sep="\t", dtype=str, index_col="name")
    return channels.reindex(columns=["type", "units", "status"]).astype("str").fillna("")


def _inherited(path: Path, ending: str) -> list[Path]:
    """The files that apply to this one, the most specific last, as BIDS lets them be shared."""
    found: list[Path] = []
    for folder in path.absolute().parents[:_DEEPEST]:
        here = [*folder.glob(f"*_{ending}"), *folder.glob(ending)]
        fitting = [each for each in here if _entities(each) <= _entities(path)]
        found = sorted(fitting, key=lambda each: len(_entities(each))) + found
        if (folder / PARTICIPANTS).exists():
            break
    return found


def _entities(path: Path) -> set[str]:
    return set(stem_of(path).split("_")[:-1])


def _kind(path: Path) -> str:
    return stem_of(path).rpartition("_")[2]
