"""Merging: the models of a constraint that do best by a profile of bases."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib.util import find_spec
from itertools import product
from typing import Protocol

import numpy as np

from neurodx.logic.enumeration import MOST_ENUMERATED, Enumeration
from neurodx.logic.errors import Clock, MergeError, TooManyModels
from neurodx.logic.operators import OPERATORS, Objective, Score
from neurodx.logic.problem import CNF, Problem

Model = tuple[bool, ...]
METHODS = ("auto", "enumerate", "solver")


class Optimum(Protocol):
    """The least cost of a problem, and the models that have it, over the variables in use."""

    cost: int

    def first(self, count: int, clock: Clock) -> np.ndarray: ...


class Merged:
    """The merged base: `score`, and the best models as the list `models` or by iteration."""

    def __init__(
        self,
        problem: Problem,
        optimum: Optimum,
        score: Score,
        max_models: int,
        time_limit: float | None,
    ) -> None:
        self.score = score
        self._optimum, self._max_models, self._time_limit = optimum, max_models, time_limit
        self._used = np.array(problem.variables, dtype=int) - 1
        self._unused = np.setdiff1d(np.arange(max(problem.variables, default=0)), self._used)

    def __repr__(self) -> str:
        return f"Merged(score={self.score})"

    @cached_property
    def models(self) -> list[Model]:
        """Every best model, sorted: the truth of the variables 1, 2, ... up to the largest."""
        room = self._max_models >> len(self._unused)
        if not room or len(found := self._first(room + 1)) > room:
            raise TooManyModels(
                f"More than {self._max_models:,} models share the best score, {self.score}. "
                "Iterate over the result to get them one by one, or raise max_models."
            )
        return sorted(self._completed(found))

    def __iter__(self) -> Iterator[Model]:
        """Every best model once, however many there are, in no set order."""
        given, count = 0, 256
        while True:
            found = self._first(count)  # the searches are deterministic: each begins like the last
            yield from self._completed(found[given:])
            if len(found) < count:
                return
            given, count = count, 4 * count

    def _first(self, count: int) -> np.ndarray:
        return self._optimum.first(count, Clock(self._time_limit))

    def _completed(self, found: np.ndarray) -> Iterator[Model]:
        """A variable that no clause names takes both values."""
        model = np.zeros(len(self._used) + len(self._unused), dtype=bool)
        for values in found:
            model[self._used] = values
            for others in product((False, True), repeat=len(self._unused)):
                model[self._unused] = others
                yield tuple(model.tolist())


def merge(
    bases: Iterable[CNF],
    operator: str = "sum",
    constraint: CNF | None = None,
    *,
    method: str = "auto",
    max_models: int = 20_000,
    time_limit: float | None = 60,
) -> Merged:
    """Merge belief bases exactly, under a constraint that must hold.

    Parameters
    ----------
    bases
        Each is a list of clauses, and a clause is a list of DIMACS literals: -2 is "not 2".
    operator
        "sum", "max" and "gmax" take the models whose Hamming distances to the bases have the
        least sum, the least maximum, or come first when sorted from the largest down.
        "ps" takes those that satisfy the greatest summed share of each base's clauses.
    constraint
        Clauses that every model must satisfy.
    method
        "enumerate", "solver" (it needs OR-Tools), or "auto", which enumerates up to 24 variables.
    max_models
        The longest list that `models` gives. Beyond it, iterate over the result.
    time_limit
        Seconds for the score, and again for each search for models; None for no limit.

    Examples
    --------
    >>> merged = merge([[[1], [2]], [[-1], [-2]]], "gmax")
    >>> merged.models, merged.score
    ([(False, True), (True, False)], (1, 1))
    """
    if not isinstance(operator, str) or operator not in OPERATORS:
        raise MergeError(f"operator={operator!r} is not known. Known: {', '.join(OPERATORS)}.")
    if method not in METHODS:
        raise MergeError(f"method={method!r} is not known. Known: {', '.join(METHODS)}.")
    if max_models < 1 or not (time_limit is None or time_limit >= 0):
        raise MergeError("max_models must be at least 1, and time_limit cannot be negative.")
    clock, problem = Clock(time_limit), Problem.parse(bases, constraint)
    objective = OPERATORS[operator](problem.bases)
    optimum = _optimum(problem, objective, method, clock)
    return Merged(problem, optimum, objective.score(optimum.cost), int(max_models), time_limit)


def ps_merge(
    bases: Iterable[CNF],
    constraint: CNF | None = None,
    *,
    method: str = "auto",
    max_models: int = 20_000,
    time_limit: float | None = 60,
) -> Merged:
    """Merge belief bases by partial satisfiability. They may be inconsistent.

    Parameters
    ----------
    bases, constraint, method, max_models, time_limit
        As for `merge`, whose operator "ps" this is.

    Examples
    --------
    >>> merged = ps_merge([[[1]], [[-1], [2], [3]]])
    >>> merged.models, merged.score
    ([(True, True, True)], Fraction(5, 3))
    """
    return merge(
        bases, "ps", constraint, method=method, max_models=max_models, time_limit=time_limit
    )


def _optimum(problem: Problem, objective: Objective, method: str, clock: Clock) -> Optimum:
    small = len(problem.variables) <= MOST_ENUMERATED
    if method == "enumerate" and not small:
        raise MergeError(f"Enumeration takes {MOST_ENUMERATED} variables at most. Use the solver.")
    if small and method != "solver":
        return Enumeration(problem, objective, clock)
    if not find_spec("ortools"):
        raise MergeError(
            f"The solver, which merges more than {MOST_ENUMERATED} variables, needs OR-Tools. "
            "Install it: pip install 'neurodx[solver]'"
        )
    from neurodx.logic.solver import Search

    return Search(problem, objective, clock)
