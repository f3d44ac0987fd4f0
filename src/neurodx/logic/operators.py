"""Each operator as a sum of whole penalties, which its best models make least."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from neurodx.logic.problem import Base, Clause, variables_of

Score = Fraction | int | tuple[int, ...]


class DistancePenalty(NamedTuple):
    """A model pays weights[k] if its Hamming distance to any of the bases is above k."""

    bases: list[Base]
    weights: list[int]


@dataclass(frozen=True)
class Objective:
    score: Callable[[int], Score]  # of a model whose penalties add up to this cost
    clauses: Mapping[Clause, int] = field(default_factory=dict)  # what breaking each costs
    distances: Sequence[DistancePenalty] = ()


def partial_satisfiability(bases: list[Base]) -> Objective:
    """Weighted MaxSAT: each clause of a base K is worth 1/|K|."""
    scale = math.lcm(*map(len, bases))
    weights: Counter[Clause] = Counter()
    for base in bases:
        for clause in base:
            weights[clause] += scale // len(base)
    return Objective(lambda cost: len(bases) - Fraction(cost, scale), clauses=weights)


def summed_distance(bases: list[Base]) -> Objective:
    return Objective(int, distances=_each_base(bases, growth=1))


def largest_distance(bases: list[Base]) -> Objective:
    weights = [1] * max(map(_farthest, bases))
    return Objective(int, distances=[DistancePenalty(list(dict.fromkeys(bases)), weights)])


def sorted_distances(bases: list[Base]) -> Objective:
    """GMax: one base beyond a distance outweighs all the bases beyond the one before it."""
    growth = 2 ** len(bases).bit_length()

    def score(cost: int) -> tuple[int, ...]:
        distances = [0] * len(bases)
        while cost:  # Digit k counts the bases that lie beyond k.
            cost, beyond = divmod(cost, growth)
            for place in range(beyond):
                distances[place] += 1
        return tuple(distances)

    return Objective(score, distances=_each_base(bases, growth))


def _each_base(bases: list[Base], growth: int) -> list[DistancePenalty]:
    return [
        DistancePenalty([base], [copies * growth**k for k in range(_farthest(base))])
        for base, copies in Counter(bases).items()
    ]


def _farthest(base: Base) -> int:
    """A bound on the distance to a consistent base: one literal satisfies each clause."""
    return max(1, min(len(base), len(variables_of(base))))


OPERATORS = {
    "ps": partial_satisfiability,
    "sum": summed_distance,
    "max": largest_distance,
    "gmax": sorted_distances,
}
