"""EyeLink's ASC, with any options of edf2asc.

A sample is a line of the time, and then x, y and pupil of each eye. What the options add (velocity,
resolution, input, flags, the head in remote mode) comes after those, and is not needed.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from neurodx.data.eyes.exports.lines import text_lines
from neurodx.data.eyes.gaze import GazeTable
from neurodx.data.eyes.screen import Screen
from neurodx.data.eyes.trackers import EYELINK
from neurodx.errors import UserError

SUFFIX = ".asc"
_SAMPLE = r"[0-9]+(?:\.[0-9]+)?(?:\s+\S+){3}"
_FLAGS_OF_TWO_EYES = r"\s[.I](?:[.C][.R]){2}(?:\s|$)"
# A number after the time says how much earlier the event was than its message.
_MESSAGE = r"^MSG\s+(?P<time>[0-9.]+)\s+(?:(?P<late>-?[0-9]+)\s+(?=\S))?(?P<text>.*)"
_RESOLUTION = r"^END\s.*\sRES\s+([0-9]+\.?[0-9]*)\s+([0-9]+\.?[0-9]*)"


def asc_table(path: Path) -> GazeTable:
    lines = text_lines(path)
    is_sample = lines.str.match(_SAMPLE)
    others = lines[~is_sample]
    blocks = others[others.str.match(r"SAMPLES\s")]
    samples = lines[is_sample & _is_recording(others, lines.index)]
    if samples.empty:
        raise UserError(f"{path}: holds no EyeLink samples. Run edf2asc without -e or -ns.")
    if blocks.str.match(r"SAMPLES\s+PUPIL").any():
        raise UserError(
            f"{path}: holds the pupil in the camera's picture, and not the gaze. "
            "Run edf2asc without -sp."
        )
    if len(blocks):
        tracked = blocks.str.extract(r"(LEFT\s+RIGHT|LEFT|RIGHT)")[0]
        eyes = tracked.reindex(samples.index, method="ffill")
    else:  # edf2asc -s writes nothing but samples
        has_two = re.search(_FLAGS_OF_TWO_EYES, samples.iloc[0])
        eyes = pd.Series("LEFT RIGHT" if has_two else "LEFT", samples.index)
    cells = _gaze(samples, eyes, blocks.str.match(r"SAMPLES\s+HREF").any())
    cells = pd.concat([cells, _messages(others)]).sort_index()
    cells[EYELINK.trial] = blocks.index.searchsorted(cells.index)
    if not len(scales := _scales(others)):
        return GazeTable(cells)
    screen = Screen(tuple(np.median(scales, axis=0)))
    return GazeTable(cells, screen=screen, one_scale=float(np.median(scales)))


def _is_recording(others: pd.Series, rows: pd.Index) -> pd.Series:
    """A calibration also has lines of numbers."""
    marks = others[others.str.match(r"(?:SAMPLES|END)\s")]
    return marks.str.startswith("S").reindex(rows, method="ffill", fill_value=marks.empty)


def _gaze(samples: pd.Series, eyes: pd.Series, is_href: bool) -> pd.DataFrame:
    """The eye that is tracked may change from block to block."""
    split = pc.ascii_split_whitespace(pa.array(samples.array), max_splits=7)
    fields = pc.list_slice(split, 0, 7, return_fixed_size_list=True)

    def field(at: int) -> pd.Series:
        return pd.Series(pd.array(pc.list_element(fields, at), "str"), samples.index)

    def eye(first: int) -> list[pd.Series]:
        """With no pupil, x and y are a dot, or whatever -miss was given."""
        is_seen = field(first + 2).str.match("0*[1-9]")
        return [each.where(is_seen & (each != ".")) for each in map(field, (first, first + 1))]

    has_two = eyes.str.len() > len("RIGHT")
    if has_two.any():
        left = [each.where(eyes != "RIGHT") for each in eye(1)]
        right = [
            second.where(has_two, only.where(eyes == "RIGHT"))
            for only, second in zip(eye(1), eye(4), strict=True)
        ]
        sides = {"left ": left, "right ": right}
    else:
        sides = {"" if is_href else "gaze ": eye(1)}
    unit = "HREF" if is_href else "[px]"
    columns = {
        f"{side}{axis} {unit}": each
        for side, axes in sides.items()
        for axis, each in zip("xy", axes, strict=True)
    }
    return pd.DataFrame({EYELINK.clock: field(0)} | columns)


def _messages(others: pd.Series) -> pd.DataFrame:
    found = others.astype(object).str.extract(_MESSAGE).dropna(subset="time")
    times = pd.to_numeric(found["time"], errors="coerce") - found["late"].astype(float).fillna(0)
    return pd.DataFrame({EYELINK.clock: times, "message": found["text"]}).astype("str")


def _scales(others: pd.Series) -> np.ndarray:
    """Each block ends with its mean pixels a degree, across and up."""
    stated = others.str.extract(_RESOLUTION).astype(float).to_numpy()
    return stated[(stated > 0).all(axis=1)]
