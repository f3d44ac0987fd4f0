"""The role that reading gave each column, and why: as a table, in sentences and as a question."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from neurodx.errors import UserError
from neurodx.text.wording import listed


class Role(StrEnum):
    """A column that says whose a row is has the role of its setting, such as `subject`."""

    FEATURE = "feature"
    SIGNAL = "signal"  # the features are made from it
    COVARIATE = "covariate"
    CLOCK = "clock"
    LEFT_OUT = "left out"


class Use(NamedTuple):
    role: str
    why: str


Uses = dict[str, Use]

MEASUREMENT = Use(Role.FEATURE, "a measurement")
UNUSED = Use(Role.LEFT_OUT, "not used, unless data.covariates names it")


def _by_use(uses: Mapping[str, Use]) -> dict[Use, list[str]]:
    names = defaultdict(list)
    for name, use in uses.items():
        names[use].append(name)
    return names


def notes_on(uses: Mapping[str, Use]) -> list[str]:
    """On the columns that are not learned from, unless a setting gave them their role."""
    found = {name: use for name, use in uses.items() if not use.why.startswith("data.")}
    notes = []
    if covariates := [name for name, use in found.items() if use.role == Role.COVARIATE]:
        notes.append(
            f"Covariates, which are checked and not learned from: {listed(covariates, 20)}."
        )
    left_out = [
        f"{listed(names, 20)} ({why})"
        for (role, why), names in _by_use(found).items()
        if role in (Role.CLOCK, Role.LEFT_OUT)
    ]
    if left_out:
        notes.append(f"Left out: {'; '.join(left_out)}.")
    return notes


def setting(name: str, values: Iterable[str]) -> str:
    """A list as it is typed on the command line."""
    typed = json.dumps(list(values), ensure_ascii=False, separators=(",", ":"))
    return "'data.{}={}'".format(name, typed.replace("'", r"'\''"))


def ask(questions: list[str], place: str) -> None:
    """Stop once, with all that is open."""
    if len(questions) > 1:
        own = (question.removeprefix(place).lstrip(":, ") for question in questions)
        numbered = " ".join(f"({number}) {each}" for number, each in enumerate(own, 1))
        raise UserError(f"{place}: {len(questions)} things need your judgement. {numbered}")
    if questions:
        [question] = questions
        raise UserError(question if question.startswith(place) else f"{place}: {question}")
