"""SMI's samples as its IDF Converter and BeGaze write them: under lines that begin with ##."""

import csv
import io
import re
from pathlib import Path

import pandas as pd

from neurodx.data.eyes.exports.lines import text_lines
from neurodx.data.eyes.gaze import GazeTable
from neurodx.data.eyes.screen import Screen
from neurodx.data.eyes.trackers import SMI_SAMPLES
from neurodx.data.files.formats import decoding
from neurodx.errors import UserError

_HEADER = "Time\tType\t"
# A spreadsheet saves it again with commas or semicolons.
_ANY_HEADER = re.compile(
    rb'(?:^|[\r\n])(?:\xef\xbb\xbf)?(?:Time\tType\t|"?Time"?([,;])"?Type"?\1[^\r\n]*(?:POR|Raw) X)'
)


def is_samples(path: Path) -> bool:
    return _separator(path) is not None


def _separator(path: Path) -> str | None:
    with decoding(path, "text"), path.open("rb") as file:
        found = _ANY_HEADER.search(file.read(2**14))
    return (found[1] or b"\t").decode() if found else None


def samples_table(path: Path) -> GazeTable:
    """A message is a short row, whose text stands in the first column of measurements."""
    lines = text_lines(path)
    if (separator := str(_separator(path))) != "\t":
        with decoding(path, "SMI's samples"):
            rows = csv.reader(lines.tolist(), delimiter=separator)
            lines = pd.Series(["\t".join(row).rstrip() for row in rows], lines.index, dtype="str")
    header = lines.str.startswith(_HEADER).idxmax()
    body = lines.loc[header:]
    body = body[(body.str.strip() != "") & ~body.str.startswith("##")]
    if len(body) < 2:
        raise UserError(f"{path}: holds no samples. Check that it is the right file.")
    with decoding(path, "SMI's samples"):
        text = io.StringIO(body.str.cat(sep="\n"))
        cells = pd.read_csv(text, sep="\t", dtype="str", quoting=csv.QUOTE_NONE, index_col=False)
        cells.index = body.index[1:]
        texts = body.iloc[1:][cells["Type"] == "MSG"].str.extract("# Message: *(.*)")[0]
    cells["message"] = texts
    stated = dict(re.findall(r"## *([^:\n]+?) *:(.*)", lines.loc[:header].str.cat(sep="\n")))
    if subject := stated.get("Subject", "").strip():
        cells[SMI_SAMPLES.participant] = subject
    return GazeTable(cells, screen=_screen(stated))


def _screen(stated: dict[str, str]) -> Screen:
    def numbers(name: str, count: int, scale: float = 1) -> tuple[float, ...]:
        found = [scale * float(each) for each in re.findall(r"\d+\.?\d*", stated.get(name, ""))]
        return tuple(found) if len(found) == count and all(found) else ()

    distance = numbers("Head Distance [mm]", 1, 0.1)
    return Screen(
        screen_px=numbers("Calibration Area", 2),
        screen_cm=numbers("Stimulus Dimension [mm]", 2, 0.1),
        distance_cm=distance[0] if distance else None,
    )
