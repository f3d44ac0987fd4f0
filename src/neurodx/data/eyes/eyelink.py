"""EyeLink's ASC files, as the same table that other trackers export."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.files.cells import frame_cells
from neurodx.data.files.formats import decoding
from neurodx.data.files.limits import refuse_oversize
from neurodx.errors import UserError

SUFFIX = ".asc"
_RESOLUTION = re.compile(r"^END\s.*\sRES\s+(\d+\.?\d*)\s+(\d+\.?\d*)", re.MULTILINE)
_ENCODING = "latin-1"  # samples are ASCII, and this takes any message


def asc_cells(path: Path) -> pd.DataFrame:
    """Its `attrs` hold the `pixels_per_degree` that the tracker states at the end of its trials."""
    refuse_oversize(path.stat().st_size, path)
    with decoding(path, "EyeLink ASC", extra="eyelink"):
        from pymovements.gaze import from_asc

        samples = from_asc(path, encoding=_ENCODING).samples
        # pymovements does not hand the resolution on.
        stated = np.array(_RESOLUTION.findall(path.read_text(_ENCODING)), dtype=float)
    if samples.is_empty():
        raise UserError(f"{path}: holds no EyeLink samples. Run edf2asc without -e or -ns.")
    pixels = samples["pixel"].list.to_array(len(samples["pixel"][0])).to_numpy()
    eyes = ["left", "right"] if pixels.shape[1] == 4 else ["gaze"]
    table = pd.DataFrame(pixels, columns=[f"{eye} {axis} [px]" for eye in eyes for axis in "xy"])
    table.insert(0, "time [ms]", samples["time"].to_numpy())
    cells = frame_cells(table, path)
    if stated.any():
        cells.attrs["pixels_per_degree"] = float(np.median(stated[stated > 0]))
    return cells
