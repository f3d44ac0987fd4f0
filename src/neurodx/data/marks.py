"""Knowing recordings again, without keeping a name or a value.

A recording's mark is a few short hashes for each column, each of a run of values. So it outlasts
renaming, columns that are ignored or reordered, and cleaning that leaves most rows alone.
Nothing can be read off a mark, but whoever guesses values can test them against it.
"""

import base64
import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, hstack, vstack
from scipy.special import bdtrc

from neurodx.data.chance import Rarity, cell_hashes, run_hashes
from neurodx.data.cohort import Cohort
from neurodx.data.files.names import key
from neurodx.errors import UserError

RUN = 10  # values
SIGNAL, SIGNAL_RUN = 1000, 40  # so many rows are a signal, in which short runs are common
PROBES = 24  # runs of a long recording, over all its columns; two a column at least
MOST_COLUMNS = 256
BITS_A_VALUE = 10  # so few that countless values share a hash
ODDS = 1000  # to one, against taking any stranger in a whole cohort for a known person
WEAK = 1 / 8  # the chance that a mark finds anyone in a cohort of strangers, for a weak match
_PROBE = np.dtype([("column", "<u4"), ("hash", "<u4"), ("bits", "u1")])
_TABLE = re.compile("table-([0-9a-f]{24})-((?:[0-9a-f]{2})+)")
_EXACT = re.compile("[0-9a-f]{12}")  # 0.1.0's mark: a hash of all of a subject's bytes


class _Mark(NamedTuple):
    run: int
    probes: np.ndarray


def marks(whole: Cohort, people: np.ndarray | None = None) -> list[str]:
    """A line of text for each recording of these people (a mask; by default all), as it was read.

    A last line knows them by their places in this very table, however common their values are.
    """
    people = np.ones(len(whole), dtype=bool) if people is None else people
    cohort = whole if people.all() else whole.take(people)
    columns = _columns(cohort)
    names = np.array(sorted(columns)[:MOST_COLUMNS], dtype=np.uint32)
    chosen = [columns[name] for name in names]
    rarity = Rarity(cohort.values, chosen)
    recordings = cohort.apart().by_subject()
    found = [_written(_mark(rows[:, chosen], names, rarity)) for rows in recordings]
    return [*found, f"table-{_table(whole)}-{np.packbits(people).tobytes().hex()}"]


def recognised(marks: Sequence[str], cohort: Cohort) -> np.ndarray:
    """A mask of the subjects who hold a marked recording.

    A few coarse scores prove nothing about one person, but do if many marks each find someone.
    """
    lines = set(map(str, marks))
    tables, digest = [each for line in lines if (each := _TABLE.fullmatch(line))], _table(cohort)
    if same := [list(bytes.fromhex(each[2])) for each in tables if each[1] == digest]:
        return np.unpackbits(np.bitwise_or.reduce(np.array(same, np.uint8)), count=len(cohort)) > 0
    exact = set(filter(_EXACT.fullmatch, lines))
    columns = _columns(cohort)
    by_run = defaultdict(list)
    for run, probes in map(_read, lines - exact - {each[0] for each in tables}):
        by_run[run].append(probes[np.isin(probes["column"], list(columns))])
    indexes = [_Index(run, probes, columns) for run, probes in by_run.items()]
    evidence = [index.evidence(cohort) for index in indexes]
    known = np.array([bool(exact) and _hashed(rows) in exact for rows in cohort.by_subject()])
    if not evidence:
        return known
    bits = hstack(evidence, format="csc")  # subject × mark
    known |= bits.max(axis=1).toarray() >= np.log2(ODDS * len(marks) * len(cohort))
    likely = bits >= np.log2(len(cohort) / WEAK)
    alone = likely.sum(axis=0) == 1  # Of two with the same scores, one may be a stranger.
    if bdtrc(alone.sum() - 1, len(marks), WEAK) < ODDS**-2:
        known |= likely[:, alone].sum(axis=1) > 0
    return known


def _table(cohort: Cohort) -> str:
    return _hashed(cohort.values) + _hashed(cohort.counts.astype("<i8"))


def _hashed(rows: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(rows).data).hexdigest()[:12]


def _mark(rows: np.ndarray, names: np.ndarray, rarity: Rarity) -> _Mark:
    run = SIGNAL_RUN if len(rows) >= SIGNAL else min(len(rows), RUN)
    each = min(max(PROBES // len(names), 2), len(rows) - run + 1)
    columns = np.tile(np.arange(len(names)), each)
    starts = np.linspace(0, len(rows) - run, len(columns)).round().astype(int)
    cells = starts[:, None] + np.arange(run), columns[:, None]
    values = rows[cells]  # probe × run
    probes = np.zeros(len(columns), dtype=_PROBE)
    probes["column"] = names[columns]
    probes["hash"] = _short_hashes(values.T, run)[0]
    # Chance may match the values, or only their hash.
    bits = rarity.of_runs(values, columns)
    probes["bits"] = np.round(-np.log2(np.minimum(2.0**-bits + 2.0 ** -_hash_bits(run), 1)))
    _, distinct = np.unique(cell_hashes(values), axis=0, return_index=True)  # thirty zeros are one
    telling = probes[np.sort(distinct)]
    return _Mark(run, telling[telling["bits"] > np.log2(len(rows) - run + 1)])


class _Index:
    """The probes of all marks with one length of run, sorted for looking up."""

    def __init__(self, run: int, marks: list[np.ndarray], columns: dict[int, int]) -> None:
        probes = np.concatenate(marks)
        self.run, self.names = run, np.unique(probes["column"])
        self.columns = [columns[name] for name in self.names]
        self.sizes = np.array([len(each) for each in marks])
        keys = _keys(probes["column"], probes["hash"])
        order = np.argsort(keys)
        self.keys, self.bits = keys[order], probes["bits"][order]
        self.owners = np.repeat(np.arange(len(marks)), self.sizes)[order]

    def evidence(self, cohort: Cohort) -> coo_array:
        """Subject × mark: the bits by which they match."""
        return vstack([coo_array(self._bits(rows)[None]) for rows in cohort.by_subject()])

    def _bits(self, rows: np.ndarray) -> np.ndarray:
        hashes = _short_hashes(rows[:, self.columns], self.run)
        keys = np.unique(_keys(self.names, hashes))
        starts, stops = (np.searchsorted(self.keys, keys, side) for side in ("left", "right"))
        held = starts < stops
        if not held.any():
            return np.zeros(len(self.sizes))
        hits = np.concatenate(list(map(np.arange, starts[held], stops[held])))
        # The more runs the rows have, the likelier that one matches by chance.
        bits = np.maximum(self.bits[hits] - np.log2(len(hashes)), 0)
        matched = np.bincount(self.owners[hits], minlength=len(self.sizes))
        evidence = np.bincount(self.owners[hits], bits, minlength=len(self.sizes))
        least_share = 0.2 if self.run >= RUN else 0.7  # cleaning cuts the runs of long recordings
        return evidence * (matched >= least_share * self.sizes)


def _columns(cohort: Cohort) -> dict[int, int]:
    return {zlib.crc32(key(name).encode()): at for at, name in enumerate(cohort.features)}


def _hash_bits(run: int) -> int:
    return min(BITS_A_VALUE * run, 32)


def _short_hashes(rows: np.ndarray, run: int) -> np.ndarray:
    return run_hashes(cell_hashes(rows), run) >> np.uint64(64 - _hash_bits(run))


def _keys(columns: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    return columns.astype(np.uint64) << np.uint64(32) | hashes.astype(np.uint64)


def _written(mark: _Mark) -> str:
    return f"{mark.run}-{base64.b64encode(zlib.compress(mark.probes.tobytes())).decode()}"


def _read(text: str) -> _Mark:
    try:
        run, probes = text.split("-")
        return _Mark(int(run), np.frombuffer(zlib.decompress(base64.b64decode(probes)), _PROBE))
    except (ValueError, zlib.error) as error:
        raise UserError(
            f"'{text[:20]}' is no mark of a recording. Use the file as it was written."
        ) from error
