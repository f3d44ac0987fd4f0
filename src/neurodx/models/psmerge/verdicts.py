"""The paper's two steps, and the rule for the ties and unseen patterns that they leave open."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from joblib import cpu_count

from neurodx.models.psmerge.patterns import blocks, distances, distinct, find
from neurodx.models.psmerge.table import TOLERANCE, Table, dissent, leaders

TIE_RULES = ("nearest", "last", "abstain")
STEPS = (
    "merged base",
    "constrained merge",
    "nearest patterns",
    "last class",
    "abstained",
    "this and similar patterns",
)
MERGED, CONSTRAINED, NEAREST, LAST, ABSTAINED, SIMILAR = range(len(STEPS))


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One entry per record. Counts are of its own pattern, or else of the nearest seen ones."""

    answer: np.ndarray  # the class's position; -1 for none
    step: np.ndarray  # a position in STEPS
    support: np.ndarray  # record × class
    records: np.ndarray  # record × class
    subjects: np.ndarray  # record × class; a lower bound where patterns were pooled
    variance: np.ndarray
    distance: np.ndarray  # bits between the record and the patterns counted
    reach: np.ndarray  # bits between the record and the patterns that settled the answer

    def take(self, rows: np.ndarray | int) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(self)})

    def posterior(self) -> np.ndarray:
        """Dirichlet parameters: one for each class, plus the evidence shared out by support.

        The evidence is Kish's effective number of independent sources, so a subject counts once
        at most, however many records are theirs. It is worth less the further away it lies.
        """
        total = self.support.sum(axis=1)
        worth = np.divide(total, self.variance, out=np.zeros_like(total), where=total > 0)
        return 1 + self.support * (worth / (1 + self.distance))[:, None]


def decide(table: Table, packed: np.ndarray, ties: str) -> Verdicts:
    queries, places = distinct(packed)
    size, shape = len(queries), (len(queries), table.support.shape[1])
    verdicts = Verdicts(
        answer=np.zeros(size, dtype=int),
        step=np.full(size, CONSTRAINED),
        support=np.zeros(shape),
        records=np.zeros(shape, dtype=int),
        subjects=np.zeros(shape, dtype=int),
        variance=np.zeros(size),
        distance=np.zeros(size, dtype=int),
        reach=np.zeros(size, dtype=int),
    )
    seen, at = find(queries, table.patterns)
    _pool(verdicts, table, seen, at, starts=np.arange(len(seen)))
    best = leaders(verdicts.support)
    verdicts.step[dissent(verdicts.support) <= table.least_dissent * (1 + TOLERANCE)] = MERGED
    if table.nearness:
        verdicts.step[:] = SIMILAR

    tied = np.flatnonzero(best.sum(axis=1) > 1)
    if ties == "nearest" and len(tied):
        verdicts.step[tied] = NEAREST
        patterns = np.asfortranarray(table.patterns)

        def settle(block: slice) -> None:
            _back_off(verdicts, table, best, tied[block], distances(queries[tied[block]], patterns))

        # NumPy frees the interpreter's lock, and each block writes only its own rows.
        first, *others = blocks(len(tied), len(patterns), cells=1 << 21)
        settle(first)
        if others:
            with ThreadPoolExecutor(cpu_count()) as pool:
                list(pool.map(settle, others))
        tied = np.flatnonzero(best.sum(axis=1) > 1)

    verdicts.answer[:] = shape[1] - 1 - best[:, ::-1].argmax(axis=1)
    verdicts.step[tied] = LAST
    if ties == "abstain":
        verdicts.answer[tied], verdicts.step[tied] = -1, ABSTAINED
    return verdicts.take(places)


def _back_off(
    verdicts: Verdicts, table: Table, best: np.ndarray, rows: np.ndarray, apart: np.ndarray
) -> None:
    """Ask ring after ring of patterns, nearest first, until one of the `best` classes leads."""
    used, first = np.iinfo(apart.dtype).max, True
    while len(rows):
        radius = apart.min(axis=1)
        row, at = np.divmod(np.flatnonzero(apart == radius[:, None]), apart.shape[1])
        starts = np.searchsorted(row, np.arange(len(rows)))
        if first:
            _pool(verdicts, table, rows, at, starts)
            verdicts.distance[rows], first = radius, False
        best[rows] &= leaders(np.add.reduceat(table.support[at], starts) * best[rows])
        verdicts.reach[rows] = radius
        apart[row, at] = used
        go_on = (best[rows].sum(axis=1) > 1) & (apart.min(axis=1) < used)
        rows, apart = rows[go_on], apart[go_on]


def _pool(
    verdicts: Verdicts, table: Table, rows: np.ndarray, at: np.ndarray, starts: np.ndarray
) -> None:
    """Give each of the rows the counts of its run of the patterns `at`."""
    verdicts.support[rows] = np.add.reduceat(table.support[at], starts)
    verdicts.records[rows] = np.add.reduceat(table.records[at], starts)
    if table.grouped:  # Who showed which pattern is not kept, so assume the same people.
        verdicts.subjects[rows] = np.maximum.reduceat(table.subjects[at], starts)
        verdicts.variance[rows] = np.add.reduceat(np.sqrt(table.variance[at]), starts) ** 2
    else:
        verdicts.subjects[rows] = verdicts.records[rows]
        verdicts.variance[rows] = np.add.reduceat(table.variance[at], starts)
