"""The smallest change that would give a record another answer.

A change moves features to other levels, so it never asks for bits that no value could have.
Fewest features wins; among those, the shortest way to the thresholds.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, product
from math import comb

import numpy as np

from neurodx.models.psmerge.cuts import Cuts
from neurodx.models.psmerge.patterns import blocks, pack, unpack
from neurodx.models.psmerge.table import Table
from neurodx.models.psmerge.verdicts import decide

EFFORT = 4_000_000  # pattern comparisons for one record and one size of change
OVERHEAD = 1000  # what trying a change costs besides, in such comparisons
Judge = Callable[[np.ndarray], np.ndarray]
Options = tuple[np.ndarray, np.ndarray, bool]  # levels, their answers, proven smallest


@dataclass(frozen=True, eq=False)
class Flip:
    levels: np.ndarray
    answer: int
    smallest: bool  # False where there were too many smaller changes to try them all


def smallest_flips(
    table: Table, cuts: Cuts, ties: str, X: np.ndarray, spread: np.ndarray
) -> list[Flip | None]:
    """One per row; None where no training pattern has another answer."""

    def judge(levels: np.ndarray) -> np.ndarray:
        return decide(table, pack(cuts.encode(levels)), ties).answer

    states, places = np.unique(cuts.levels(X), axis=0, return_inverse=True)
    answers, found = judge(states), {}
    waiting, size = np.arange(len(states)), 1
    affordable = EFFORT // (table.patterns.size + OVERHEAD)
    for moves in _moves(cuts.sizes, affordable):
        for block in blocks(len(waiting), moves.size, cells=1 << 22):
            rows = waiting[block]
            tried = ((states[rows, None] + moves) % cuts.sizes).astype(states.dtype)
            outcomes = judge(tried.reshape(-1, moves.shape[1])).reshape(len(rows), -1)
            for row, levels, outcome in zip(rows, tried, outcomes, strict=True):
                if (other := _differs(outcome, answers[row])).any():
                    found[row] = levels[other], outcome[other], True
        waiting, size = np.setdiff1d(waiting, list(found)), size + 1
        if not len(waiting):
            break
    else:
        known = cuts.decode(unpack(table.patterns, len(cuts.layout[0])))
        outcome = judge(known)
        for row in waiting:
            if (other := _differs(outcome, answers[row])).any():
                found[row] = _walk(judge, states[row], answers[row], known[other], size)

    return [
        _shortest(found[place], values, cuts, spread) if place in found else None
        for place, values in zip(places.ravel(), X[:, cuts.features], strict=True)
    ]


def _differs(outcome: np.ndarray, answer: int) -> np.ndarray:
    return (outcome != answer) & (outcome >= 0)


def _moves(sizes: np.ndarray, most: int) -> Iterator[np.ndarray]:
    """All changes of one feature, then of two, ..., as shifts of level; while they are few."""
    for size in range(1, len(sizes) + 1):
        if comb(len(sizes), size) * (sizes.mean() - 1) ** size > most:
            return
        moves = [
            (features, shifts)
            for features in combinations(range(len(sizes)), size)
            for shifts in product(*(range(1, sizes[feature]) for feature in features))
        ]
        table = np.zeros((len(moves), len(sizes)), dtype=np.int16)
        features, shifts = np.array(moves).transpose(1, 0, 2)
        np.put_along_axis(table, features, shifts, axis=1)
        yield table


def _walk(judge: Judge, state: np.ndarray, answer: int, goals: np.ndarray, least: int) -> Options:
    """Go towards the nearest of the goals, a feature at a time, until the answer changes."""
    goal = goals[(goals != state).sum(axis=1).argmin()]
    turn = np.cumsum(goal != state)
    path = np.where(turn <= np.arange(1, turn[-1] + 1)[:, None], goal, state)
    outcome = judge(path)
    first = _differs(outcome, answer).argmax()
    return path[[first]], outcome[[first]], bool(first + 1 == least)


def _shortest(options: Options, values: np.ndarray, cuts: Cuts, spread: np.ndarray) -> Flip:
    levels, answers, smallest = options
    each = np.arange(len(values))
    reached = np.clip(values, cuts.edges[each, levels], cuts.edges[each, levels + 1])
    best = (np.abs(reached - values) / spread).sum(axis=1).argmin()
    return Flip(levels[best], int(answers[best]), smallest)
