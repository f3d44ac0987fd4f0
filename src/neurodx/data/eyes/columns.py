"""What a tracker's columns hold, by their names: the gaze, and what it says of its own samples."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.files.names import as_labels, find, key, require
from neurodx.data.files.numbers import number_columns, place_of
from neurodx.errors import UserError
from neurodx.text.wording import listed

Kind = Literal["degrees", "vector", "unstated", "pixels"]

EYE = r"(?P<eye>left|right|l|r)"
# Trackers write the same words in any order: GazePointXLeft, left_gaze_x, Gaze point left X.
_GAZE = re.compile(
    r"(?:(?P<vector>direction|point3d)|(?P<angle>angle)|gaze|eye|eog|position|pos|point"
    rf"|{EYE}|(?P<axis>[xyz]|horizontal|vertical|azimuth|elevation))+"
    r"[(\[]?(?P<frame>adcs|dacs|hucs|mcs)?(?P<unit>°|degrees|deg|pixels?|pix|px|norm|mm)?[)\]]?"
)
_STIMULUS = re.compile(r"target|stimulus|stim")  # in place of "gaze"
_AXES = {"horizontal": "x", "azimuth": "x", "vertical": "y", "elevation": "y"}

_FLAG = re.compile(
    rf"(?:gaze|eye|point|is|{EYE}|(?P<flag>confidence|conf|validity|valid|worn|blinkid|blink))+"
)
_WORDS = {"valid": "true", "invalid": "false", "yes": "true", "no": "false"}


class GazeColumns(NamedTuple):
    kind: Kind
    eyes: dict[str, list[str]]  # the axes of the eye "l" or "r", or of "", which is both or either

    @property
    def names(self) -> list[str]:
        return [name for axes in self.eyes.values() for name in axes]


class _Meaning(NamedTuple):
    kind: Kind
    frame: str
    eye: str
    axis: str


def gaze_columns(
    columns: Sequence[str], setting: Sequence[str], pixels_first: bool, place: str
) -> GazeColumns:
    """Go by name where there is a choice: a second column may be the target, and not the eye."""
    chosen = [require(name, columns, "angle", place) for name in setting]
    if not chosen and len(columns) == 1:
        chosen = list(columns)
    order: list[Kind] = ["degrees", "vector", "unstated", "pixels"]
    if pixels_first:
        order = ["pixels", "degrees", "unstated", "vector"]
    found = [each for each in _candidates(chosen or columns) if set(chosen) <= set(each.names)]
    if found:
        return min(found, key=lambda each: order.index(each.kind))
    if 0 < len(chosen) <= 2:
        return GazeColumns("unstated", {"": chosen})
    raise UserError(
        f"{place}: cannot tell which of {listed(chosen or columns)} holds the gaze. "
        "Name it angle (or x and y), or set data.angle to the one or two columns."
    )


class StimulusColumns(NamedTuple):
    kind: Kind
    names: list[str]
    directions: list[int]


def stimulus_columns(columns: Sequence[str], setting: Sequence[str]) -> StimulusColumns | None:
    """The columns of the stimulus's position: `target`, or `stimulus x [px]` and so on.

    They are the one way in for a stimulus. A vendor's messages are to be written as such columns.
    """
    if setting:
        found = [find(name, columns) for name in setting]
        names = [name for name in found if name and all(found)]
    else:
        names = [name for name in columns if _STIMULUS.match(key(name))]
    as_gaze = {_STIMULUS.sub("gaze", key(name)): name for name in names}
    if chosen := next(iter(_candidates(list(as_gaze))), None):
        kind, own = chosen.kind, chosen.names
    elif setting and names:
        kind, own = "unstated", list(as_gaze)
    else:
        return None
    return StimulusColumns(kind, [as_gaze[name] for name in own], directions(own))


def _candidates(columns: Sequence[str]) -> list[GazeColumns]:
    """Each set of columns that makes a whole gaze."""
    families: dict[tuple[Kind, str], dict[str, list[tuple[str, str]]]] = defaultdict(dict)
    meanings = {name: meaning for name in columns if (meaning := _meaning(name))}
    stated = {each.kind for each in meanings.values()} - {"unstated"}
    # In x [px], y the unit is written once.
    shared = stated.pop() if len(stated) == 1 and len(meanings) == 2 else None
    for name, (kind, frame, eye, axis) in meanings.items():
        families[shared or kind, frame].setdefault(eye, []).append((axis, name))
    found = []
    for (kind, _), family in sorted(families.items()):  # Tobii's screen comes before its media
        eyes = {eye: axes for eye, named in family.items() if (axes := _whole(kind, named))}
        # A tracker's own mean of both eyes jumps when it loses one; a user's x and y are meant.
        if len(eyes) == 3 and kind != "unstated":
            del eyes[""]
        if "" in eyes or len(set(map(len, eyes.values()))) == 1:
            found.append(GazeColumns(kind, {"": eyes[""]} if "" in eyes else eyes))
    return found


def _whole(kind: Kind, named: list[tuple[str, str]]) -> list[str]:
    """One eye's columns in the order of their axes; none if one lacks, or two claim an axis."""
    wanted = ["x", "y", "z"] if kind == "vector" else ["x", "y"]
    on_axes = sorted(pair for pair in named if pair[0] in wanted)
    if [axis for axis, _ in on_axes] == wanted:
        return [name for _, name in on_axes]
    return [named[0][1]] if kind != "vector" and len(named) == 1 and named[0][0] != "z" else []


def _meaning(name: str) -> _Meaning | None:
    if not (found := _GAZE.fullmatch(key(name))):
        return None
    unit, axis = found["unit"] or "", found["axis"] or ""
    kind: Kind
    if found["vector"]:
        kind = "vector"
    elif unit in ("norm", "mm"):
        return None
    elif unit.startswith("p"):
        kind = "pixels"
    elif unit or found["angle"] or axis in ("azimuth", "elevation"):
        kind = "degrees"
    else:
        kind = "unstated"
    frame = (found["frame"] or "") + (found["vector"] or "")
    return _Meaning(kind, frame, (found["eye"] or "")[:1], _AXES.get(axis, axis))


def directions(names: list[str]) -> list[int]:
    """0 for a horizontal column and 1 for a vertical one. Where names do not tell, x is first."""
    meanings = map(_meaning, names)
    return [int(each.axis == "y") if each and each.axis else at for at, each in enumerate(meanings)]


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
