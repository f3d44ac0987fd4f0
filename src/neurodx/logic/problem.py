"""A profile of bases and its constraint, checked and numbered closely."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from typing import Self

from neurodx.logic.errors import MergeError

MOST_VARIABLES = 1_000_000
CNF = Iterable[Iterable[int]]
Clause = tuple[int, ...]
Base = tuple[Clause, ...]


@dataclass(frozen=True)
class Problem:
    """Clauses number only the variables in use: literal ±i stands for `variables[i - 1]`."""

    variables: list[int]
    hard: Base
    bases: list[Base]

    @classmethod
    def parse(cls, bases: Iterable[CNF], constraint: CNF | None) -> Self:
        profile = [
            _clauses(base, f"Base {number}")
            for number, base in enumerate(_items(bases, "The profile", "bases"), 1)
        ]
        if not profile:
            raise MergeError("The profile is empty. Give at least one base.")
        if [] in profile:
            raise MergeError(f"Base {profile.index([]) + 1} is empty. Give it at least one clause.")
        hard = _clauses([] if constraint is None else constraint, "The constraint")
        variables = variables_of(chain(*profile, hard))
        dense = {sign * old: sign * new for new, old in enumerate(variables, 1) for sign in (1, -1)}

        def renumbered(cnf: list[Clause]) -> Base:
            return tuple(tuple(dense[literal] for literal in clause) for clause in cnf)

        return cls(variables, renumbered(hard), [renumbered(base) for base in profile])


def variables_of(clauses: Iterable[Clause]) -> list[int]:
    return sorted({abs(literal) for clause in clauses for literal in clause})


def _items(value: Iterable, place: str, parts: str) -> list:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise MergeError(f"{place} must be a list of {parts}, but is {value!r}.")
    return list(value)


def _clauses(cnf: CNF, place: str) -> list[Clause]:
    clauses = []
    for number, clause in enumerate(_items(cnf, place, "clauses"), 1):
        here = f"{place}, clause {number}"
        literals = {_literal(literal, here) for literal in _items(clause, here, "literals")}
        clauses.append(tuple(sorted(literals)))
    return clauses


def _literal(literal: int, place: str) -> int:
    if isinstance(literal, bool) or not isinstance(literal, int | Integral) or literal == 0:
        raise MergeError(
            f"{place}: {literal!r} is not a literal. Number the variables from 1, "
            "write -2 for 'not 2', and leave out DIMACS's closing 0."
        )
    if abs(literal) > MOST_VARIABLES:
        raise MergeError(f"{place}: variables go up to {MOST_VARIABLES:,}. Number them closely.")
    return int(literal)
