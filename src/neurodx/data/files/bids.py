"""BIDS folders: which files are data, and what their sidecars say."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from neurodx.data.files.formats import decoding, stem_of, suffix_of
from neurodx.data.files.tables import Table
from neurodx.errors import UserError

PARTICIPANTS = "participants.tsv"
SUBJECT = "participant_id"
PATTERN = r"^(?P<subject>sub-[A-Za-z0-9+]+)_(?P<recording>.+)"
_ABOUT_THE_DATA = ("channels", "electrodes", "events", "physioevents", "scans", "sessions", "stim")
_DEEPEST = 4  # study/sub-01/ses-1/eeg


def is_dataset(folder: Path) -> bool:
    return (folder / PARTICIPANTS).is_file() and any(folder.glob("sub-*/"))


def is_data(path: Path, dataset: Path) -> bool:
    in_subject = path.relative_to(dataset).parts[0].startswith("sub-")
    return in_subject and _kind(path) not in _ABOUT_THE_DATA


def is_recording(path: Path) -> bool:
    """A table of samples with no header, whose rate and columns stand in other files."""
    named = re.match(PATTERN, path.name) and suffix_of(path) == ".tsv"
    return bool(named) and _kind(path) in ("physio", "motion")


def pattern_for(paths: list[Path]) -> str | None:
    """Names are taken for BIDS names where each file lies in its subject's folder."""

    def in_place(path: Path) -> bool:
        named = re.match(PATTERN, path.name)
        return named is not None and (
            named["subject"] in path.absolute().parts or is_recording(path)
        )

    return PATTERN if all(map(in_place, paths)) else None


def with_sidecar(cells: pd.DataFrame, path: Path) -> Table:
    """The recording under the names of its columns, with its rate and units."""
    sidecar: dict[str, Any] = {}
    tables = _inherited(path, "channels.tsv")
    for each in _inherited(path, f"{_kind(path)}.json"):
        with decoding(each, "JSON"):
            sidecar |= json.loads(each.read_bytes())
    with decoding(path, "BIDS"):
        if "Columns" in sidecar:
            units = {name: sidecar.get(name, {}).get("Units", "") for name in sidecar["Columns"]}
        elif tables:
            channels = pd.read_csv(tables[-1], sep="\t", dtype=str).fillna("")
            units = dict(zip(channels["name"], channels["units"], strict=True))
        else:
            units = {}
        rate = float(sidecar.get("SamplingFrequency", 0))
    if not units or not rate > 0:
        raise UserError(
            f"{path}: no sidecar gives its Columns and SamplingFrequency. "
            f"Put {stem_of(path)}.json beside it."
        )
    if len(units) != cells.shape[1]:
        raise UserError(
            f"{path}: {cells.shape[1]} columns, and its sidecar names {len(units)}. Correct that."
        )
    return Table(cells.set_axis(list(units), axis=1), rate, units)


def sidecars(path: Path) -> list[Path]:
    return _inherited(path, f"{_kind(path)}.json") + _inherited(path, "channels.tsv")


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
