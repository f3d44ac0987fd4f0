"""From a file of forces to a table of its strides, under the columns that say whose they are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.files.cells import IN_MEMORY
from neurodx.data.files.clock import LOWEST_RATE, clock_in, stamped, unstamped
from neurodx.data.files.codes import without_marks
from neurodx.data.files.folders import located
from neurodx.data.files.formats import stem_of
from neurodx.data.files.grid import add_notes, notes_of
from neurodx.data.files.names import as_names, find, require
from neurodx.data.files.numbers import number_columns
from neurodx.data.files.source import Files
from neurodx.data.files.words import words_in
from neurodx.data.gait.files import label_of
from neurodx.data.gait.strides import find_strides
from neurodx.data.people.strangers import refuse_several_people
from neurodx.errors import UserError
from neurodx.text.wording import listed

_SENSORS = [f"{foot}{sensor}" for foot in "LR" for sensor in range(1, 9)]
USUAL_HEADERS = (("left", "right"), ("time", "left", "right"), ("time", *_SENSORS, "left", "right"))
_FORCE = re.compile(r"\b(total|sum|force|v?grf|fz|load)\b")


@dataclass(frozen=True)
class ForceFiles(Files):
    """Each file is condensed to its strides as it is read, so that a folder may be of any size."""

    left: Sequence[str] = ()
    right: Sequence[str] = ()
    time: str | None = None
    rate: float | None = None
    missing: Sequence[str] = ()
    decimal: str | None = None
    walk: Sequence[str] = ("subject",)  # the subject's column, and any other that parts walks
    carried: Sequence[str] = ()  # these and the other columns that say whose a walk is
    label: str | None = None  # the column to fill from names such as control1 and park1

    def tables(
        self, paths: Sequence[Path], source: Path, expected: tuple[str, ...], worded: Sequence[str]
    ) -> dict[Path, pd.DataFrame]:
        names = (*self.carried, *self.left, *self.right)
        found = {path: self.condensed(self.cells(path, names, worded), path) for path in paths}
        labels = {path: label_of(stem_of(path)) for path in paths}
        if self.label and all(labels.values()):
            for path, table in found.items():
                if not find(self.label, table):
                    table[self.label] = labels[path]
        return found

    def frame(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.condensed(super().frame(table), Path(IN_MEMORY))

    def condensed(self, cells: pd.DataFrame, path: Path) -> pd.DataFrame:
        """A walk in which no stride is found has one row, of gaps."""
        place, table = str(path), located({str(path): cells})
        if not find(self.walk[0], table):
            refuse_several_people(table, place, self.walk[0])
        carried = [name for name in table if find(name, self.carried)]
        clock = clock_in(table, self.time, place)
        others = [name for name in table if name not in carried and name != clock]
        feet = [
            [require(name, table, side, place) for name in named] or _foot(side, others, place)
            for side, named in (("left", self.left), ("right", self.right))
        ]
        measured = without_marks(table[[*filter(None, [clock]), *feet[0], *feet[1]]], self.missing)
        numbers = pd.DataFrame(number_columns(measured, self.decimal, strict=True), table.index)
        parting = [as_names(table[name]) for name in carried if find(name, self.walk)]
        parts = []
        for _, walk in numbers.groupby(parting or np.zeros(len(table)), sort=False):
            strides = self._strides(walk, clock, feet, cells.attrs.get("rate"), place)
            strides = strides.reindex(range(max(len(strides), 1)))
            strides.index += walk.index[0][1]
            parts.append(strides.assign(**table.loc[walk.index[0], carried]))
        condensed = pd.concat(parts)
        add_notes(condensed, [*notes_of([cells]), _taken(feet, others)])
        return condensed

    def _strides(
        self,
        walk: pd.DataFrame,
        clock: str | None,
        feet: list[list[str]],
        stated_rate: float | None,
        place: str,
    ) -> pd.DataFrame:
        if clock and not stated_rate:
            walk = walk.dropna(subset=clock)
        if len(walk) < LOWEST_RATE:
            return find_strides([], [], LOWEST_RATE)
        if clock and not stated_rate:
            steps = stamped(walk[clock], self.rate, place)
        else:
            steps = unstamped(walk, stated_rate or self.rate, place)
        forces = [walk[names].to_numpy().sum(axis=1)[None, steps.order] for names in feet]
        (left, rate), (right, _) = (steps.evenly(force, lost_share=0.5) for force in forces)
        if rate < LOWEST_RATE:
            raise UserError(
                f"{place}: {rate:g} Hz. Finding strides takes {LOWEST_RATE} Hz or more."
            )
        return find_strides(left[0], right[0], rate)


def _foot(side: str, columns: list[str], place: str) -> list[str]:
    """The one column that names this side; of several, the one that names a force."""
    named = [name for name in columns if re.search(rf"\b({side}|{side[0]}[ft]?)\b", words_in(name))]
    forces = [name for name in named if _FORCE.search(words_in(name))]
    for found in named, forces, [name for name in forces if "total" in name.casefold()]:
        if len(found) == 1:
            return found
    raise UserError(
        f"{place}: no one column is plainly the force under the {side} foot, among "
        f"{listed(named or columns, 12)}. "
        f"Set data.{side} to that column, or to a list of sensors to add up."
    )


def _taken(feet: list[list[str]], columns: list[str]) -> str:
    left, right = (" + ".join(f"'{name}'" for name in names) for names in feet)
    unused = [name for name in columns if name not in feet[0] + feet[1]]
    return f"Strides come from {left} and {right}" + f", not {listed(unused)}" * bool(unused) + "."
