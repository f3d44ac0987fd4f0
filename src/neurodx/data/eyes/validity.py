"""What a tracker says of its own samples: confidence, validity, blinks, and whose row it is."""

import re

import numpy as np
import pandas as pd

from neurodx.data.eyes.columns import EYE
from neurodx.data.files.names import as_labels, find, key
from neurodx.data.files.numbers import number_columns, place_of
from neurodx.errors import UserError

_FLAG = re.compile(
    rf"(?:gaze|eye|point|is|{EYE}|(?P<flag>confidence|conf|validity|valid|worn|blinkid|blink))+"
)
_WORDS = {"valid": "true", "invalid": "false", "yes": "true", "no": "false"}


def tracker_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Without the rows of a gyroscope, a mouse or an event, where a column tells them apart."""
    if sensor := find("sensor", table):
        sensors = as_labels(table[sensor])
        if tracker := find("eye tracker", sensors.categories):
            return table[sensors == tracker]
    return table


def flag_columns(table: pd.DataFrame) -> dict[str, re.Match[str]]:
    matches = {name: _FLAG.fullmatch(key(name)) for name in table}
    return {name: found for name, found in matches.items() if found and found["flag"]}


def doubted(table: pd.DataFrame, eye: str, least: float, decimal: str | None) -> np.ndarray:
    """The rows in which the tracker disowns this eye. The gaze of both stands while one is seen."""
    doubts = {each: np.zeros(len(table), dtype=bool) for each in ("", "l", "r")}
    flags = flag_columns(table)
    for name, found in flags.items():
        doubts[(found["eye"] or "")[:1]] |= _doubted(table[name], found["flag"], least, decimal)
    flagged = {found["eye"][0] for found in flags.values() if found["eye"]}
    own = [eye] if eye else flagged or [""]
    return doubts[""] | np.all([doubts[each] for each in own], axis=0)


def _doubted(cells: pd.Series, flag: str, least: float, decimal: str | None) -> np.ndarray:
    if cells.dtype.kind not in "iuf":
        cells = cells.str.strip().str.lower().replace(_WORDS)
    values = number_columns(cells.to_frame(), decimal, strict=True)[cells.name]
    highest = np.fmax.reduce(values, initial=0)
    match flag:
        case "confidence" | "conf":
            return values < least * (100 if highest > 1 else 1)
        case "blinkid":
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
