"""Eye tracking in BIDS: a file for each eye, with messages and the screen in files beside them."""

import re
from glob import escape
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.eyes.gaze import GazeTable
from neurodx.data.eyes.screen import Screen
from neurodx.data.eyes.trackers import BIDS
from neurodx.data.files import bids
from neurodx.data.files.cells import read_table
from neurodx.data.files.formats import decoding
from neurodx.data.files.numbers import number_columns
from neurodx.data.files.tables import Table, located
from neurodx.errors import UserError

_EYE = re.compile("_recording-[A-Za-z0-9+]+")
_GAZE = ["x_coordinate", "y_coordinate"]
_FARTHEST = 10  # metres; some sidecars give centimetres in their place


def is_gaze(path: Path) -> bool:
    return bids.is_recording(path) and {*_GAZE} <= {*bids.sidecar_of(path).get("Columns", ())}


def recording_of(path: Path) -> Path:
    """The name that the files of both eyes share."""
    return path.with_name(_EYE.sub("", path.name))


def files_of(path: Path) -> list[Path]:
    """All that go into the recording's table."""
    own = [*_eyes(path).values(), *_message_files(path), *_beside(path, "events.tsv")]
    return own + [each for file in [*own, _events(path)] for each in bids.sidecars(file)]


def gaze_table(path: Path) -> GazeTable:
    eyes = {eye: read_table(file) for eye, file in _eyes(path).items()}
    units = {
        f"{eye} {name}".strip(): unit for eye in eyes for name, unit in eyes[eye].units.items()
    }
    first = next(iter(eyes.values()))
    cells = _side_by_side(eyes, path) if len(eyes) > 1 else first.cells
    if BIDS.clock in cells:
        stamps = _stamps(cells, path)
        messages = [*_logged(path), *_events_as_messages(path, stamps, first.rate or 1)]
        if messages:
            cells = pd.concat([cells.assign(**{BIDS.clock: stamps}), *messages])
            cells = cells.sort_values(BIDS.clock, kind="stable")
    return GazeTable(cells, first.rate, units, alias=recording_of(path), screen=_screen(path))


def _beside(path: Path, ending: str) -> list[Path]:
    stem = recording_of(path).name.rpartition("_")[0]
    return sorted(path.parent.glob(f"{escape(stem)}_{ending}"))


def _eyes(path: Path) -> dict[str, Path]:
    """Left and right; or else this file alone, as the eye ""."""
    files = filter(is_gaze, _beside(path, "recording-*_physio.tsv*"))
    eyes = {str(bids.sidecar_of(each).get("RecordedEye", "")).lower(): each for each in files}
    if eyes.keys() >= {"left", "right"}:
        return {eye: eyes[eye] for eye in ("left", "right")}
    return {"": path}


def _side_by_side(eyes: dict[str, Table], path: Path) -> pd.DataFrame:
    """At 2,000 Hz, two samples share each stamp."""
    parts = {}
    for eye, table in eyes.items():
        if BIDS.clock not in table.cells:
            raise UserError(f"{path}: no column '{BIDS.clock}' joins the two eyes. Add it.")
        stamps = pd.Series(_stamps(table.cells, _eyes(path)[eye]), name=BIDS.clock)
        keys = [stamps, stamps.groupby(stamps, dropna=False).cumcount()]
        own = table.cells.drop(columns=BIDS.clock).set_axis(pd.MultiIndex.from_arrays(keys))
        parts[eye] = own.add_prefix(f"{eye} ")
    cells = pd.concat(parts.values(), axis=1).sort_index().reset_index(BIDS.clock)
    return cells.set_axis(pd.RangeIndex(1, len(cells) + 1))


def _stamps(cells: pd.DataFrame, path: Path) -> np.ndarray:
    return number_columns(located({path: cells[[BIDS.clock]]}), strict=True)[BIDS.clock]


def _message_files(path: Path) -> list[Path]:
    return _beside(path, "*physioevents.tsv*")


def _logged(path: Path) -> list[pd.DataFrame]:
    """The tracker's messages, which each eye's file repeats."""
    for file in _message_files(path):
        sidecar = bids.sidecar_of(file)
        if "message" in sidecar.get("Columns", ()) and sidecar.get("OnsetSource") != "n/a":
            with decoding(file, "BIDS"):
                table = pd.read_csv(
                    file, sep="\t", names=sidecar["Columns"], dtype={"message": str}
                )
                return [_messages(pd.to_numeric(table["onset"]), table["message"])]
    return []


def _events_as_messages(path: Path, stamps: np.ndarray, rate: float) -> list[pd.DataFrame]:
    """Each event is a trial, whose type is its message and whose columns are its variables."""
    for file in _beside(path, "events.tsv"):
        with decoding(file, "BIDS"):
            events = pd.read_csv(file, sep="\t")
            seconds = events.pop("onset") - float(bids.sidecar_of(path).get("StartTime", 0))
        if "trial_type" in events and len(steps := np.diff(stamps)):
            tick = steps[steps <= 2 * np.nanquantile(steps, 0.75)].mean()  # of one sample
            onsets = np.nanmin(stamps) + seconds * rate * tick
            variables = [f"TRIAL_VAR {name} " + events[name].astype("str") for name in events]
            texts = ["TRIALID " + onsets.astype("str"), *variables, events["trial_type"]]
            return [_messages(onsets, each) for each in texts]
    return []


def _messages(stamps: pd.Series, texts: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({BIDS.clock: stamps, "message": texts.astype("str")}).dropna()


def _events(path: Path) -> Path:
    """Its sidecar may be there though the file itself is not."""
    return path.with_name(recording_of(path).name.rpartition("_")[0] + "_events.tsv")


def _screen(path: Path) -> Screen:
    stated = bids.sidecar_of(_events(path)).get("StimulusPresentation") or {}

    def numbers(name: str, most: float = np.inf) -> np.ndarray:
        values = np.ravel(stated.get(name, []))
        is_usable = values.dtype.kind in "if" and 0 < np.linalg.norm(values) < most
        return values if is_usable else np.empty(0)

    with decoding(path, "BIDS"):
        pixels, size = numbers("ScreenResolution"), numbers("ScreenSize", _FARTHEST)
        return Screen(
            screen_px=tuple(pixels) if len(pixels) == 2 else (),
            screen_cm=tuple(100 * size) if len(size) == 2 else (),
            distance_cm=100 * float(np.linalg.norm(numbers("ScreenDistance", _FARTHEST))) or None,
            centred=list(stated.get("ScreenOrigin", ())) == ["center", "center"],
        )
