"""Which columns hold the gaze or the stimulus: by the tracker's table, or by their plain names."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from neurodx.data.eyes.screen import Unit
from neurodx.data.eyes.trackers import PLAIN, Tracker, matched
from neurodx.data.files.names import find, key, require
from neurodx.errors import UserError
from neurodx.text.wording import listed

EYE = r"(?P<eye>left|right|l|r)"
_UNITS: dict[str, Unit] = {
    "°|deg(?:rees?)?|dva": "degrees",
    "rad(?:ians?)?": "radians",
    "pixels?|pix|px": "pixels",
    "norm(?:ali[sz]ed)?|fraction": "fraction",
}
# People write the same words in any order: GazePointXLeft, left_gaze_x, Gaze point left X.
_GAZE = re.compile(
    r"(?:(?P<vector>direction|point3d)|(?P<angle>angle)|gaze|eye|eog|position|pos|point"
    rf"|{EYE}|(?P<axis>[xyz]|horizontal|vertical|azimuth|elevation))+"
    rf"[(\[]?(?P<unit>{'|'.join(_UNITS)})?[)\]]?"
)
_STIMULUS = re.compile(r"target|stimulus|stim")  # in place of "gaze"
_AXES = {"horizontal": "x", "azimuth": "x", "vertical": "y", "elevation": "y"}
# The better unit first. Who describes a screen means the gaze on it.
_WITHOUT_A_SCREEN = ("degrees", "radians", "href", "vector", "unstated", "pixels", "fraction")
_WITH_A_SCREEN = ("pixels", "degrees", "radians", "href", "unstated", "vector", "fraction")


class GazeColumns(NamedTuple):
    unit: Unit
    eyes: dict[str, list[str]]  # the axes of the eye "l" or "r", or of "", which is both or either
    directions: list[int]  # of each eye's axes: 0 for the horizontal and 1 for the vertical

    @property
    def names(self) -> list[str]:
        return [name for axes in self.eyes.values() for name in axes]


class _Meaning(NamedTuple):
    unit: Unit
    family: int  # the columns of one make a gaze; the lower is the better
    eye: str
    axis: str


def gaze_columns(
    columns: Sequence[str],
    setting: Sequence[str],
    tracker: Tracker,
    units: Mapping[str, str],
    has_screen: bool,
    place: str,
) -> GazeColumns:
    """Go by name where there is a choice: a second column may be the target, and not the eye."""
    chosen = [require(name, columns, "angle", place) for name in setting]
    if not chosen and len(columns) == 1:
        chosen = list(columns)
    meanings = {name: _meaning(name, tracker) for name in chosen or columns}
    order = _WITH_A_SCREEN if has_screen else _WITHOUT_A_SCREEN
    if found := [each for each in _candidates(meanings) if set(chosen) <= set(each.names)]:
        gaze = min(found, key=lambda each: order.index(each.unit))
    elif 0 < len(chosen) <= 2:
        gaze = _as_named(meanings)
    elif tracker.without_gaze and not chosen:
        raise UserError(
            f"{place}: this {tracker.name} export lacks the gaze. {tracker.without_gaze}"
        )
    else:
        raise UserError(
            f"{place}: cannot tell which of {listed(chosen or columns, 12)} holds the gaze. "
            "Set data.angle to its one or two columns."
        )
    return _with_stated_unit(gaze, units, place)


def stimulus_columns(columns: Sequence[str], setting: Sequence[str]) -> GazeColumns | None:
    """The columns of the stimulus's position: `target`, or `stimulus x [px]` and so on."""
    if setting:
        found = [find(name, columns) for name in setting]
        names = [name for name in found if name and all(found)]
    else:
        names = [name for name in columns if _STIMULUS.match(key(name))]
    meanings = {name: _meaning(_STIMULUS.sub("gaze", key(name)), PLAIN) for name in names}
    return next(iter(_candidates(meanings)), _as_named(meanings) if setting and names else None)


def _as_named(meanings: Mapping[str, _Meaning | None]) -> GazeColumns:
    """Where names do not tell, x is first."""
    told = enumerate(meanings.values())
    directions = [int(each.axis == "y") if each and each.axis else at for at, each in told]
    return GazeColumns("unstated", {"": list(meanings)}, directions)


def _with_stated_unit(gaze: GazeColumns, units: Mapping[str, str], place: str) -> GazeColumns:
    name = gaze.names[0]
    stated = units.get(name, "")
    if gaze.unit != "unstated":
        return gaze
    if re.fullmatch(".?V|[cm]?m", stated):
        raise UserError(f"{place}: '{name}' is in {stated}. Calibrate it to degrees first.")
    return gaze._replace(unit=_unit_named(stated))


def _candidates(told: Mapping[str, _Meaning | None]) -> list[GazeColumns]:
    """Each set of columns that makes a whole gaze."""
    families: dict[tuple[int, Unit], dict[str, list[tuple[str, str]]]] = defaultdict(dict)
    meanings = {name: meaning for name, meaning in told.items() if meaning}
    stated = {each.unit for each in meanings.values()} - {"unstated"}
    # In x [px], y the unit is written once.
    shared = stated.pop() if len(stated) == 1 and len(meanings) == 2 else None
    for name, (unit, family, eye, axis) in meanings.items():
        families[family, shared or unit].setdefault(eye, []).append((axis, name))
    found = []
    for (_, unit), columns in sorted(families.items()):
        eyes = {eye: axes for eye, named in columns.items() if (axes := _whole(unit, named))}
        # A tracker's own mean of both eyes jumps when it loses one; a user's x and y are meant.
        if len(eyes) == 3 and unit != "unstated":
            del eyes[""]
        if "" in eyes or len(set(map(len, eyes.values()))) == 1:
            eyes = {"": eyes[""]} if "" in eyes else eyes
            axes = [meanings[name].axis for name in next(iter(eyes.values()))]
            found.append(GazeColumns(unit, eyes, [int(axis == "y") for axis in axes[:2]]))
    return found


def _whole(unit: Unit, named: list[tuple[str, str]]) -> list[str]:
    """One eye's columns in the order of their axes; none if one lacks, or two claim an axis."""
    wanted = ["x", "y", "z"] if unit == "vector" else ["x", "y"]
    on_axes = sorted(pair for pair in named if pair[0] in wanted)
    if [axis for axis, _ in on_axes] == wanted:
        return [name for _, name in on_axes]
    return [named[0][1]] if unit != "vector" and len(named) == 1 and named[0][0] != "z" else []


def _meaning(name: str, tracker: Tracker) -> _Meaning | None:
    for family, (pattern, unit) in enumerate(tracker.gaze.items()):
        if found := matched(pattern, name):
            return _Meaning(unit, family, eye_in(found), found["axis"])
    if not (found := _GAZE.fullmatch(key(name))):
        return None
    unit, axis = _unit_named(found["unit"] or ""), found["axis"] or ""
    if found["vector"]:
        unit = "vector"
    elif unit == "unstated" and (found["angle"] or axis in ("azimuth", "elevation")):
        unit = "degrees"
    family = len(tracker.gaze) + (found["vector"] == "point3d")
    return _Meaning(unit, family, eye_in(found), _AXES.get(axis, axis))


def _unit_named(word: str) -> Unit:
    named = (unit for words, unit in _UNITS.items() if re.fullmatch(words, key(word)))
    return next(named, "unstated")


def eye_in(found: re.Match[str]) -> str:
    return (found.groupdict().get("eye") or "")[:1]
