"""The features of a table for training: its measurements, and what the settings add or take."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from neurodx.data.files.codes import refuse_codes
from neurodx.data.files.columns import matching, numbered, require_in_each
from neurodx.data.files.names import find, require
from neurodx.data.files.numbers import number_columns
from neurodx.data.files.words import is_demographic
from neurodx.data.people.owned import OwnedTable
from neurodx.data.people.tables import Layout
from neurodx.data.table.categories import flags, kinds_in
from neurodx.data.table.roles import Role, no_measurements
from neurodx.data.table.waveform import curve_among
from neurodx.errors import UserError
from neurodx.text.wording import listed

if TYPE_CHECKING:
    from neurodx.data.table.reader import TableReader


@dataclass(frozen=True)
class Features:
    columns: dict[str, np.ndarray]
    waveform: bool
    notes: list[str] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)  # columns that become covariates


def training_features(table: OwnedTable, settings: "TableReader") -> Features:
    offered, kept, roles = _offered(table, settings)
    numbers = number_columns(table.cells[offered], settings.decimal)
    roles |= {name: Role.EMPTY for name, values in numbers.items() if np.isnan(values).all()}
    text = [name for name in offered if name not in numbers]
    numbers = {name: values for name, values in numbers.items() if name not in roles}
    curve = numbered(numbers) if settings.rows == "waveform" else curve_among(numbers)
    samples = set(curve)
    named = {name: values for name, values in numbers.items() if name not in samples}
    found = no_measurements(table, named, text, [numbers[name] for name in curve[1::8]])
    roles |= {name: role for name, role in found.items() if name not in kept}
    used = [name for name in offered if name not in roles]
    if not used:
        raise UserError(
            f"{table.place}: no column of measurements. Features are columns of plain numbers, "
            f"with any unit in the header. {' '.join(_notes(roles))}".strip()
        )
    facts = [name for name, role in roles.items() if role is Role.FACT]
    require_in_each(table.files, table.cells, [*used, *(name for name in facts if name in numbers)])
    measured = {name: numbers[name] for name in used if name in numbers and name not in kept}
    refuse_codes(measured, table.cells, "name the column in data.keep")
    waveform, taken = _kind_of_row(used, curve, settings.rows, table.place)
    columns: dict[str, np.ndarray] = {}
    for name in curve if waveform and set(used) == samples else used:
        if name in numbers:
            columns[name] = numbers[name]
        else:
            cells = table.cells[name]
            columns |= flags(cells, kinds_in(cells, len(table.owners.categories), table.place))
    return Features(columns, waveform, [taken, *_notes(roles)], facts)


def _offered(
    table: OwnedTable, settings: "TableReader"
) -> tuple[list[str], set[str], dict[str, Role]]:
    """The columns that may be features; those that must be; and why others are not."""
    names = list(table.cells)
    for setting in ("ignore", "keep", "features"):
        for wanted in getattr(settings, setting):
            if not matching([wanted], names):
                require(wanted, names, setting, table.place)
    spelled_out = [name for name in settings.features if not {"*", "?"} & set(name)]
    kept = matching([*settings.keep, *spelled_out], names)
    taken = {find(name, names) for name in Layout.of(settings).columns}
    taken -= kept - {find(settings.subject, names), find(settings.label, names)}
    ignored = matching(settings.ignore, names)
    chosen = kept | matching(settings.features or ["*"], names)
    roles = {}
    for name in names:
        if name in ignored and name not in taken:
            roles[name] = Role.IGNORED
        elif name not in chosen and name not in taken:
            roles[name] = Role.FACT if is_demographic(name) else Role.UNCHOSEN
    return [name for name in names if name not in taken and name not in roles], kept, roles


def _kind_of_row(used: list[str], curve: list[str], rows: str, place: str) -> tuple[bool, str]:
    """Whether a row is a waveform, and the sentence that says so."""
    beside = sorted(set(used) - set(curve), key=used.index)
    if rows == "waveform" and len(curve) > 2 and beside:
        raise UserError(
            f"{place}: {listed(beside)} is no part of the waveform {curve[0]} … {curve[-1]}. "
            "Drop it with data.ignore, or learn from all columns with data.rows=step."
        )
    if rows == "waveform" or (rows == "auto" and not beside):
        return True, f"Each row is a waveform of {len(used)} samples (data.rows=waveform)."
    taken = "Each row is a time step, and each feature a channel (data.rows=step)."
    if rows == "auto" and curve:
        taken += f" To learn from the curve {curve[0]} … {curve[-1]} alone, use data.features."
    return False, taken


def _notes(roles: dict[str, Role]) -> list[str]:
    names = {role: [name for name in roles if roles[name] is role] for role in Role}
    return [f"{role.value}: {listed(which, 20)}." for role, which in names.items() if which]
