"""Registers of saccades from a folder, an archive or one table."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.archives import unpacked
from neurodx.data.files.cells import IN_MEMORY, SUFFIXES, frame_cells
from neurodx.data.people.naming import Whose, told_apart
from neurodx.data.reader import existing
from neurodx.data.registers.layout import REMEDY, Saccades, cells_of, saccades_in
from neurodx.data.registers.naming import (
    CLASSES,
    class_folder,
    class_named,
    classes_in,
    person_of,
    refuse_strangers,
    register_of,
)
from neurodx.data.registers.paper import beside_the_paper
from neurodx.data.windows import FEATURES, SAMPLES
from neurodx.errors import UserError, listed


@dataclass(frozen=True)
class Register:
    name: str
    values: np.ndarray
    stated: set[str]  # what its label column and its folder say
    place: str


def read_registers(source: Path | pd.DataFrame, training: bool = True) -> Cohort:
    """For training, every register needs a class."""
    skipped: list[str] = []
    if isinstance(source, pd.DataFrame):
        saccades = saccades_in(frame_cells(source, IN_MEMORY), IN_MEMORY)
        cohort = _cohort(list(_registers(saccades, "subject", "", IN_MEMORY)), training)
    else:
        with unpacked(existing(source)) as files:
            read = {path: _from_file(path, len(files) == 1, training) for path in files}
            skipped = [path.name for path in files if not read[path]]
            refuse_strangers(filter(read.get, files), training)
            if not (found := [each for registers in read.values() for each in registers]):
                held = listed(path.name for path in files) or "nothing"
                raise UserError(f"{source}: no table of saccades. It holds {held}. {REMEDY}")
            cohort = _cohort(found, training)
    notes = beside_the_paper(cohort) if training else []
    if skipped:
        notes.append(f"Not read, as they hold no saccades: {listed(skipped)}.")
    if gaps := np.isnan(cohort.values).sum():
        notes.append(f"Missing values: {gaps:,}.")
    return replace(cohort, notes=tuple(notes))


def _from_file(path: Path, alone: bool, training: bool) -> list[Register]:
    """A file that cannot be read may be passed over, unless it may be someone's register."""
    if not alone and path.suffix.lower() not in (*SUFFIXES, ".npy", ""):
        return []
    name, label = person_of(path, training), class_named(register_of(path)[1].name)
    cells = pd.DataFrame()
    try:
        cells = cells_of(path)
        return list(_registers(saccades_in(cells, str(path)), name, label, str(path)))
    except UserError:
        if alone or label or classes_in(name) or max(cells.shape) >= SAMPLES:
            raise
        return []


def _registers(saccades: Saccades, name: str, label: str, place: str) -> Iterator[Register]:
    owners = [name] * len(saccades.values) if saccades.registers is None else saccades.registers
    for owner, rows in pd.Series(owners).groupby(np.asarray(owners)).indices.items():
        where = place if saccades.registers is None else f"{place}, row {saccades.rows[rows[0]]}"
        if not owner:
            raise UserError(f"{where}: the register is empty. Give every row its register.")
        given = () if saccades.labels is None else set(saccades.labels[rows])
        stated = {class_named(each) or each for each in (label, *given)} - {""}
        yield Register(owner, saccades.values[rows], stated, where)


def _cohort(found: list[Register], training: bool) -> Cohort:
    registers = _without_copies(_told_apart(found))
    # S001 … S085 with several stated classes: the letter stands for "subject".
    letters = set().union(*(classes_in(each.name) for each in registers))
    by_name = len(letters) > 1 or len(set().union(*(each.stated for each in registers))) < 2
    signs: dict[str, set[str]] = defaultdict(set)
    for each in registers:
        signs[each.name] |= each.stated | (classes_in(each.name) if by_name else set())
    labels = {each.name: _label(each, signs[each.name], training) for each in registers}
    return Cohort.from_rows(
        np.concatenate([each.values for each in registers]),
        np.repeat([each.name for each in registers], [len(each.values) for each in registers]),
        labels,
        FEATURES,
        classes=tuple(name for name in CLASSES if name in labels.values()),
        waveform=True,
        segment="saccade",
        name="sca2",
    )


def _told_apart(registers: list[Register]) -> list[Register]:
    """control/1.csv and sick/1.csv are two people: each folder counts its own."""
    people = [Whose(each.name, folder=class_folder(each.name, each.place)) for each in registers]
    named = zip(registers, told_apart(people), strict=True)
    return [replace(each, name=whose.subject) for each, whose in named]


def _without_copies(registers: list[Register]) -> list[Register]:
    """An archive often lies beside its unpacked files."""
    kept: dict[tuple[str, str], Register] = {}
    for each in registers:
        first = kept.setdefault((each.name, Path(each.place).stem.casefold()), each)
        if not np.array_equal(first.values, each.values, equal_nan=True):
            raise UserError(
                f"{each.place}: register '{each.name}' is also in {first.place}, with other "
                "saccades. Remove or rename one."
            )
        first.stated.update(each.stated)
    return list(kept.values())


def _label(register: Register, signs: set[str], training: bool) -> str:
    known = signs & set(CLASSES)
    words = {sign for sign in signs - known if not sign.isdigit()}
    if len(known) == 1 and not words:
        return known.pop()
    if not training:
        return ""
    start = f"{register.place}: register '{register.name}'"
    if len(known) > 1:
        raise UserError(
            f"{start} has two labels, {' and '.join(sorted(known))}, in its name, folder or "
            "label column. Correct one."
        )
    seen = (
        f"has the label '{min(signs - known)}'" if signs else "has no class in its name or folder"
    )
    raise UserError(
        f"{start} {seen}. Name registers like C020, P003 and S008, or call their folders or "
        f"labels {listed(CLASSES)}. For other classes: {REMEDY[0].lower()}{REMEDY[1:]}"
    )
