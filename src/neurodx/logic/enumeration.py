"""Small problems: score every model at once, with one bit of an array for each.

A set of models is a packed bit array. A number for every model is a list of such arrays,
one for each binary digit, so that sums are exact however large the weights are.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce

import numpy as np

from neurodx.logic.errors import Clock, InconsistentBase, Unsatisfiable
from neurodx.logic.operators import DistancePenalty, Objective
from neurodx.logic.problem import Base, Clause, Problem, variables_of

MOST_ENUMERATED = 24  # variables; a set of models then takes 2 MB


class Enumeration:
    def __init__(self, problem: Problem, objective: Objective, clock: Clock) -> None:
        self.width = len(problem.variables)
        sets = _Sets(problem, clock)
        self.best = sets.models(problem.hard)
        if not self.best.any():
            raise Unsatisfiable

        total = _Sum()

        def charge(paying: np.ndarray, weight: int, place: int = 0) -> None:
            clock.seconds_left()
            for shift in range(weight.bit_length()):
                if weight >> shift & 1:
                    total.add(paying, place + shift)

        by_weight = defaultdict(list)
        for clause, weight in objective.clauses.items():
            by_weight[weight].append(clause)
        for weight, clauses in by_weight.items():
            count = _Sum()
            for clause in clauses:
                count.add(sets.breaking(clause), 0)
            for place, digit in count.digits():
                charge(digit, weight, place)
        for penalty in objective.distances:
            for near, weight in zip(sets.near_all(penalty), penalty.weights, strict=True):
                charge(~near, weight)

        self.cost = 0
        for place, digit in reversed(total.digits()):
            if (cheaper := self.best & ~digit).any():
                self.best = cheaper
            else:
                self.cost += 1 << place

    def first(self, count: int, clock: Clock) -> np.ndarray:
        """Up to `count` best models, model × variable."""
        numbers = np.flatnonzero(np.unpackbits(self.best))[:count]
        digits = np.unpackbits(numbers.astype(">u4").view(np.uint8)).reshape(-1, 32)
        return digits[:, 32 - self.width :].astype(bool)


class _Sets:
    """Sets of a problem's models. Variable 1 is the highest bit of a model's number."""

    def __init__(self, problem: Problem, clock: Clock) -> None:
        self.bases, self.width, self.clock = problem.bases, len(problem.variables), clock
        self.everything = np.packbits(np.ones(2**self.width, dtype=bool))
        self.falsifying = {}
        for variable in range(1, self.width + 1):
            run = np.repeat([False, True], 2 ** (self.width - variable))
            self.falsifying[-variable] = np.packbits(np.tile(run, 2 ** (variable - 1)))
            self.falsifying[variable] = ~self.falsifying[-variable]

    def breaking(self, clause: Clause) -> np.ndarray:
        self.clock.seconds_left()
        return reduce(np.bitwise_and, [self.falsifying[lit] for lit in clause] or [self.everything])

    def models(self, base: Base) -> np.ndarray:
        return reduce(lambda kept, clause: kept & ~self.breaking(clause), base, self.everything)

    def near_all(self, penalty: DistancePenalty) -> list[np.ndarray]:
        """For each distance that has a weight, the models within it of all the bases."""
        near = [self.everything] * len(penalty.weights)
        for base in penalty.bases:
            for distance, within in zip(range(len(near)), self._balls(base), strict=False):
                near[distance] = near[distance] & within
        return near

    def _balls(self, base: Base) -> Iterator[np.ndarray]:
        """The models within 0, 1, 2 ... flips of the base, for as long as that is not all."""
        within, variables = self.models(base), variables_of(base)
        if not within.any():
            raise InconsistentBase.at(self.bases.index(base))
        while not np.array_equal(within, self.everything):
            yield within
            self.clock.seconds_left()
            wider = within.copy()
            for variable in variables:
                wider |= self._flipped(within, variable)
            within = wider

    def _flipped(self, models: np.ndarray, variable: int) -> np.ndarray:
        apart = 2 ** (self.width - variable)  # bits between a model and its neighbour
        if apart < 8:
            false, true = models & self.falsifying[variable], models & self.falsifying[-variable]
            return false >> apart | true << apart
        runs = models.view(f"V{apart // 8}").reshape(-1, 2)
        flipped = np.empty_like(runs)
        flipped[:, 0], flipped[:, 1] = runs[:, 1], runs[:, 0]
        return flipped.view(np.uint8).ravel()


class _Sum:
    """A carry-save adder: a place holds up to two digits, and a third makes it carry."""

    def __init__(self) -> None:
        self.places: defaultdict[int, list[np.ndarray]] = defaultdict(list)

    def add(self, digit: np.ndarray, place: int) -> None:
        while len(self.places[place]) == 2:
            a, b = self.places[place]
            odd, carry = a ^ b, a & b
            carry |= odd & digit
            odd ^= digit
            self.places[place] = [odd]
            digit, place = carry, place + 1
        self.places[place].append(digit)

    def digits(self) -> list[tuple[int, np.ndarray]]:
        """(place, digit), the lowest first."""
        place = 0
        while place <= max(self.places):
            if len(held := self.places[place]) == 2:
                self.add(np.zeros_like(held[0]), place)
            place += 1
        return [(place, held[0]) for place, held in sorted(self.places.items()) if held]
