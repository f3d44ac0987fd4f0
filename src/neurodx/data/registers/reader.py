"""Registers of saccades from a folder, an archive or one table."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.archives import unpacked
from neurodx.data.files.cells import IN_MEMORY, frame_cells
from neurodx.data.people.naming import (
    Whose,
    recordings_and_groups,
    told_apart,
)
from neurodx.data.reader import existing
from neurodx.data.registers.layout import REMEDY, saccades_in
from neurodx.data.registers.naming import (
    CLASSES,
    class_folder,
    classes_in,
    refuse_strangers,
)
from neurodx.data.registers.owners import Register, registers_in, saccades_of
from neurodx.data.registers.paper import beside_the_paper
from neurodx.data.windows import FEATURES
from neurodx.errors import UserError
from neurodx.text.wording import listed


def read_registers(
    source: Path | pd.DataFrame, training: bool = True, pattern: str | None = None
) -> Cohort:
    """For training, every register needs a class."""
    if isinstance(source, pd.DataFrame):
        root = Path(IN_MEMORY)
        tables = {root: saccades_in(frame_cells(source, IN_MEMORY), IN_MEMORY)}
        cohort = _cohort(registers_in(tables, root, pattern, training), training)
        skipped = []
    else:
        with unpacked(existing(source)) as files:
            read = {path: saccades_of(path, len(files) == 1, training) for path in files}
            tables = {path: saccades for path, saccades in read.items() if saccades}
            skipped = [path.name for path in files if path not in tables]
            if not tables:
                held = listed(skipped) or "nothing"
                raise UserError(f"{source}: no table of saccades. It holds {held}. {REMEDY}")
            if not pattern:
                refuse_strangers(tables, training)
            cohort = _cohort(registers_in(tables, source, pattern, training), training)
    notes = beside_the_paper(cohort) if training else []
    if unread := dict.fromkeys(name for each in tables.values() for name in each.unread):
        notes.append(f"Columns left out, as no part of a saccade: {listed(unread, 20)}.")
    if skipped:
        notes.append(f"Not read, as they hold no saccades: {listed(skipped)}.")
    if gaps := np.isnan(cohort.values).sum():
        notes.append(f"Missing values: {gaps:,}.")
    return replace(cohort, notes=tuple(notes))


def _cohort(found: list[Register], training: bool) -> Cohort:
    registers = _without_copies(_told_apart(found))
    # S001 … S085 with several stated classes: the letter stands for "subject".
    letters = set().union(*(classes_in(each.name) for each in registers))
    by_name = len(letters) > 1 or len(set().union(*(each.stated for each in registers))) < 2
    signs: dict[str, set[str]] = defaultdict(set)
    for each in registers:
        signs[each.name] |= each.stated | (classes_in(each.name) if by_name else set())
    labels = {each.name: _label(each, signs[each.name], training) for each in registers}
    counts = [len(each.values) for each in registers]
    people = {each.place: Whose(each.name, "", each.recording, each.group) for each in registers}
    return Cohort.from_rows(
        np.concatenate([each.values for each in registers]),
        np.repeat([each.name for each in registers], counts),
        labels,
        FEATURES,
        classes=tuple(name for name in CLASSES if name in labels.values()),
        waveform=True,
        segment="saccade",
        name="sca2",
        **recordings_and_groups(people, counts),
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
        part = each.recording or Path(each.place).stem.casefold()
        first = kept.setdefault((each.name, part), each)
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
