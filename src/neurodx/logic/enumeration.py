"""Small problems: score every model at once, with one bit of an array for each.

A set of models is a packed bit array. A number for every model is a list of such arrays,
one for each binary digit, so that sums are exact however large the weights are.
"""

from collections import defaultdict
from functools import reduce

import numpy as np

from neurodx.logic.errors import Clock, Unsatisfiable
from neurodx.logic.problem import Clause, Problem

MOST_ENUMERATED = 24  # variables; a set of models then takes 2 MB


class Enumeration:
    def __init__(self, problem: Problem, clock: Clock) -> None:
        self.width = len(problem.variables)
        everything = np.packbits(np.ones(2**self.width, dtype=bool))
        falsifying = {}
        for variable in range(1, self.width + 1):
            run = np.repeat([False, True], 2 ** (self.width - variable))
            falsifying[-variable] = np.packbits(np.tile(run, 2 ** (variable - 1)))
            falsifying[variable] = ~falsifying[-variable]

        def breaking(clause: Clause) -> np.ndarray:
            clock.seconds_left()
            return reduce(np.bitwise_and, [falsifying[lit] for lit in clause] or [everything])

        self.best = reduce(lambda kept, clause: kept & ~breaking(clause), problem.hard, everything)
        if not self.best.any():
            raise Unsatisfiable

        by_weight = defaultdict(list)
        for clause, weight in problem.soft.items():
            by_weight[weight].append(clause)
        total = _Sum()
        for weight, clauses in by_weight.items():
            count = _Sum()
            for clause in clauses:
                count.add(breaking(clause), 0)
            shifts = [shift for shift in range(weight.bit_length()) if weight >> shift & 1]
            digits = count.digits()
            for shift in shifts:
                clock.seconds_left()
                for place, digit in digits:
                    total.add(digit, place + shift)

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
