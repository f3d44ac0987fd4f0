"""What a tracker says of its own samples."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.eyes.columns import EYE, eye_in
from neurodx.data.eyes.trackers import Flag, Tracker, matched
from neurodx.data.files.names import as_text, key
from neurodx.data.files.numbers import number_columns, place_of
from neurodx.errors import UserError

_PLAIN: dict[str, Flag] = {
    "confidence": "confidence",
    "conf": "confidence",
    "validity": "validity",
    "valid": "valid",
    "worn": "valid",
    "blinkid": "blink id",
    "blink": "blink",
}
_FLAG = re.compile(rf"(?:gaze|eye|point|is|{EYE}|(?P<flag>{'|'.join(_PLAIN)}))+")
_WORDS = {"valid": "true", "invalid": "false", "yes": "true", "no": "false"}


class FlagColumn(NamedTuple):
    name: str
    flag: Flag
    eye: str


def flag_columns(columns: Iterable[str], tracker: Tracker) -> list[FlagColumn]:
    flags = {}
    for name in columns:
        if (found := _FLAG.fullmatch(key(name))) and found["flag"]:
            flags[name] = FlagColumn(name, _PLAIN[found["flag"]], eye_in(found))
        for pattern, flag in tracker.flags.items():
            if found := matched(pattern, name):
                flags[name] = FlagColumn(name, flag, eye_in(found))
    return [each for each in flags.values() if each.flag != "ignored"]


def disowned(doubts: Mapping[FlagColumn, np.ndarray], eye: str) -> np.ndarray | np.bool_:
    """The rows in which the tracker lost this eye. The gaze of both stands while one is seen."""

    def of(eye: str) -> np.ndarray | np.bool_:
        return np.any([rows for column, rows in doubts.items() if column.eye == eye], axis=0)

    eyes = {eye} if eye else {column.eye for column in doubts if column.eye}
    if not eyes:
        return of("")
    return of("") | np.all([of(each) for each in eyes], axis=0)


def doubted(cells: pd.Series, flag: Flag, least: float, decimal: str | None) -> np.ndarray:
    if flag == "event":
        return (as_text(cells).str.strip().str.lower() == "blink").to_numpy()
    if cells.dtype.kind not in "iuf":
        cells = cells.str.strip().str.lower().replace(_WORDS)
    values = number_columns(cells.to_frame(), decimal, strict=True)[cells.name]
    highest = np.fmax.reduce(values, initial=0)
    match flag:
        case "confidence":
            return values < least * (100 if highest > 1 else 1)
        case "blink id":
            return ~np.isnan(values)
        case "blink":
            return values > 0
        case "validity" if highest > 4:
            raise UserError(
                f"{place_of(cells, np.nanargmax(values))}: '{cells.name}' is {highest:g}. "
                "Write 1 for a valid sample and 0 for a lost one, or remove the column."
            )
        case "validity" if highest != 1:  # Tobii's older codes, from 0, sure, to 4, not found
            return values > 1
    return values == 0
