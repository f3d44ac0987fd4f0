"""A recording's fingerprint: hashes of runs of its values, weighed by how rare those values are.

Fingerprints show the copies within a cohort, and know a model's training people again. A stored
one is a few short hashes for each column, so it outlasts renaming, columns that are ignored or
reordered, and cleaning that leaves most rows alone. A second is of the rounded values. Whoever
guesses values can test them against either.
"""

import base64
import hashlib
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.names import key
from neurodx.data.threads import blocks_of, in_threads
from neurodx.errors import UserError
from neurodx.execution.blas import one_blas_thread

RUN = 10  # values
SIGNAL, SIGNAL_RUN = 1000, 40  # so many rows are a signal, in which short runs are common
PROBES = 24  # runs of a long recording, over all its columns; two a column at least
MOST_COLUMNS, RANKED_COLUMNS = 256, 32
BITS_A_VALUE = 10  # so few that countless values share a hash
ODDS = 1000  # to one, against taking any stranger in a whole cohort for a known person
WEAK = 1 / 8  # the chance of finding anyone in a cohort of strangers, for a weak match
DERIVED = 0.1  # of its variance is left, once a column is set beside those that it is made from
RELATED_COLUMNS = 64  # the coarsest, among which derived ones are looked for
DECIMALS = np.arange(-12, 13)  # to which a column may be rounded
_PROBE = np.dtype([("column", "<u4"), ("hash", "<u4"), ("bits", "u1")])
_TABLE = re.compile("table-([0-9a-f]{24})-((?:[0-9a-f]{2})+)")

MARGIN = 18  # bits, beyond the number of pairs: columns that go together overstate a match
SURE = 100  # bits in a single row, which is then a copy whatever rows stand around it
STRETCH = 24  # cells in a stretch of rows that is looked for elsewhere
MOST_RUNS = 500_000  # that are compared; a hash picks them, so that copies keep the same ones
MOST_ROWS = 50  # of a match, that are weighed

Match = tuple[int, int, np.ndarray]  # two recordings, and the positions of rows that they share

_SAMPLE = 200_000  # cells, which are enough to tell how often values recur
_STIR = np.uint64(0x9E3779B97F4A7C15)


class Rarity:
    """The bits of evidence in a match: about 10 for a measurement, and 2 for a score of 0 to 4."""

    def __init__(self, values: np.ndarray) -> None:
        most_rows = max(_SAMPLE // values.shape[1], 1000)
        sample = values[:: len(values) // most_rows + 1]
        # A row that is there twice may be a copy, which must not count. Chance repeats more often.
        _, firsts, counts = np.unique(row_hashes(sample), return_index=True, return_counts=True)
        rows = firsts.repeat(np.where(counts == 2, 1, counts))
        self.columns = [_Column(column) for column in sample[rows].T]
        coarsest = np.argsort(-np.array([column.tie for column in self.columns]), kind="stable")
        coarsest = coarsest[:RELATED_COLUMNS]
        for at in coarsest[_are_derived(sample[firsts[:1000, None], coarsest])]:
            self.columns[at].tie = 1

    def of_runs(self, runs: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """From recording × probe × value. Each probe lies in the column at its position."""
        bits = [self.columns[column].bits(runs[:, at]) for at, column in enumerate(columns)]
        return _once_each(runs, np.stack(bits, axis=1))

    def of_rows(self, rows: np.ndarray) -> np.ndarray:
        bits = [column.bits(values) for column, values in zip(self.columns, rows.T, strict=True)]
        return _once_each(rows, np.column_stack(bits))


class _Column:
    def __init__(self, sample: np.ndarray) -> None:
        values, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
        total = max(counts.sum(), 2)
        others = np.sort(counts)[:-1]  # a floor or a filler makes no other value likelier
        # A little more than was seen, for a small sample cannot show that ties never occur.
        self.tie = min((others @ (others - 1) + 0.25) / (total * (total - 1)), 1)
        self.values = np.append(values, np.inf)
        self.shares = np.append((counts - 1) / total, 0)

    def bits(self, values: np.ndarray) -> np.ndarray:
        at = np.searchsorted(self.values[:-1], values)
        seen = self.values[at] == values
        chance = np.maximum(self.tie, self.shares[at] * seen)
        return np.where(np.isnan(values), 0, -np.log2(chance))


def _are_derived(rows: np.ndarray) -> np.ndarray:
    """For each column: whether it follows from earlier ones, as a sum, product or ratio does."""
    derived = np.zeros(rows.shape[1], dtype=bool)
    judged = min(rows.shape[1], len(rows) // 2)
    if not judged:
        return derived
    values = np.ma.masked_invalid(rows[:, :judged])
    for scaled in (values, np.ma.log(np.abs(values))):
        centred = (scaled - scaled.mean(axis=0)).filled(0)
        with one_blas_thread():
            left = np.diag(np.linalg.qr(centred, mode="r")) ** 2
        derived[:judged] |= left < DERIVED * (centred**2).sum(axis=0)
    return derived


class _Fingerprint(NamedTuple):
    run: int
    probes: np.ndarray


def fingerprints_of(whole: Cohort, people: np.ndarray | None = None) -> list[str]:
    """Lines of text for the recordings of these people (a mask; by default all), as they were read.

    A last line knows them by their places in this very table, however common their values are.
    """
    people = np.ones(len(whole), dtype=bool) if people is None else people
    cohort = whole if people.all() else whole.take(people)
    names, chosen = (each[:MOST_COLUMNS] for each in np.unique(_names(cohort), return_index=True))
    values, counts = cohort.values[:, chosen], cohort.apart().counts
    found = _lines(values, counts, names, SIGNAL_RUN)
    decimals = np.array([_fewest_decimals(column[:_SAMPLE]) for column in values.T])
    steps = values * 10.0**decimals
    if (np.abs(steps - np.rint(steps)) > 0.01).any():
        found += _lines(np.rint(steps), counts, _when_rounded(names, decimals), RUN)
    return [*found, f"table-{_table(whole)}-{np.packbits(people).tobytes().hex()}"]


def _lines(values: np.ndarray, counts: np.ndarray, names: np.ndarray, longest: int) -> list[str]:
    rarity, firsts, found = Rarity(values), counts.cumsum() - counts, list[_Fingerprint]()
    for rows in np.unique(counts):
        run = longest if rows >= SIGNAL else min(rows, RUN)
        found += _fingerprints(values, firsts[counts == rows], rows, run, names, rarity)
    return list(map(_written, found))


def _fewest_decimals(values: np.ndarray) -> int:
    """That still show how a value differs from the next. Rounding further spoils the column."""
    changes = np.abs(np.diff(values[~np.isnan(values)]))
    usual = np.median(changes[changes > 0]) if changes.any() else 1
    return int(np.clip(-np.floor(np.log10(usual / 3)), DECIMALS[0], DECIMALS[-1]))


def _when_rounded(names: np.ndarray, decimals: np.ndarray) -> np.ndarray:
    """The hashes of these columns' names, once they are rounded so."""
    return names + (decimals - DECIMALS[0] + 1).astype(np.uint32)


def recognised(stored: Sequence[str], cohort: Cohort) -> np.ndarray:
    """A mask of the subjects who hold a recording that these fingerprints are of."""
    lines = set(map(str, stored))
    tables = [each for line in lines if (each := _TABLE.fullmatch(line))]
    digest = _table(cohort)
    if same := [list(bytes.fromhex(each[2])) for each in tables if each[1] == digest]:
        people = np.bitwise_or.reduce(np.array(same, np.uint8))
        return np.unpackbits(people, count=len(cohort)) > 0
    found = list(map(_read, lines - {each[0] for each in tables}))
    held = np.concatenate([np.zeros(0, np.uint32), *(each.probes["column"] for each in found)])
    names = _names(cohort)
    exact, rounded = np.isin(names, held), _when_rounded(names[:, None], DECIMALS)
    columns, places = np.nonzero(np.isin(rounded, held))
    steps = cohort.values[:, columns] * 10.0 ** DECIMALS[places]
    either_way = [np.rint(steps + nudge) for nudge in (-0.01, 0.01)]  # 0.15 was 0.149, or 0.151
    known = _matched(found, names[exact], [cohort.values[:, exact]], cohort.counts)
    return known | _matched(found, rounded[columns, places], either_way, cohort.counts)


def _matched(
    stored: list[_Fingerprint], names: np.ndarray, readings: list[np.ndarray], counts: np.ndarray
) -> np.ndarray:
    """A few coarse scores prove nothing of one person, but do if many fingerprints find someone."""
    from scipy.sparse import coo_array, hstack, vstack
    from scipy.special import bdtrc

    by_run = defaultdict(list)
    for run, probes in stored:
        if len(probes := probes[np.isin(probes["column"], names)]):
            by_run[run].append(probes)
    if not by_run:
        return np.zeros(len(counts), dtype=bool)
    people = np.split(np.stack(readings, axis=1), counts.cumsum()[:-1])
    indexes = [_Index(run, probes, names) for run, probes in by_run.items()]
    evidence = [
        vstack([coo_array(each.evidence(rows)[None]) for rows in people]) for each in indexes
    ]
    bits = hstack(evidence, format="csc")  # subject × fingerprint
    known = bits.max(axis=1).toarray() >= np.log2(ODDS * bits.shape[1] * len(people))
    likely = bits >= np.log2(len(people) / WEAK)
    alone = likely.sum(axis=0) == 1  # Of two with the same scores, one may be a stranger.
    if bdtrc(alone.sum() - 1, bits.shape[1], WEAK) < ODDS**-2:
        known |= likely[:, alone].sum(axis=1) > 0
    return known


def _table(cohort: Cohort) -> str:
    return _hashed(cohort.values) + _hashed(cohort.counts.astype("<i8"))


def _hashed(rows: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(rows).data).hexdigest()[:12]


def _fingerprints(
    values: np.ndarray, firsts: np.ndarray, rows: int, run: int, names: np.ndarray, rarity: Rarity
) -> Iterator[_Fingerprint]:
    """Of the recordings that begin at `firsts`, which all have so many rows."""
    each = min(max(PROBES // len(names), 2), rows - run + 1)
    columns = np.tile(np.arange(len(names)), each)
    starts = np.linspace(0, rows - run, len(columns)).round().astype(int)
    cells = np.add.outer(firsts, starts)[..., None] + np.arange(run), columns[:, None]
    runs = values[cells]  # recording × probe × run
    probes = np.zeros(runs.shape[:2], dtype=_PROBE)
    probes["column"] = names[columns]
    probes["hash"] = _short_hashes(runs.T, run)[0].T
    # Chance may match the values, or only their hash.
    bits = rarity.of_runs(runs, columns)
    probes["bits"] = np.round(-np.log2(np.minimum(2.0**-bits + 2.0 ** -_hash_bits(run), 1)))
    for own, hashes in zip(probes, run_hashes(cell_hashes(runs.T), run)[0].T, strict=True):
        telling = own[np.sort(np.unique(hashes, return_index=True)[1])]  # thirty zeros are one
        yield _Fingerprint(run, telling[telling["bits"] > np.log2(rows - run + 1)])


class _Index:
    """The probes of all fingerprints with one length of run, sorted for looking up."""

    def __init__(self, run: int, fingerprints: list[np.ndarray], names: np.ndarray) -> None:
        probes = np.concatenate(fingerprints)
        self.run, self.names = run, names
        self.sizes = np.array([len(each) for each in fingerprints])
        keys = _keys(probes["column"], probes["hash"])
        order = np.argsort(keys)
        self.keys, self.bits = keys[order], probes["bits"][order]
        self.owners = np.repeat(np.arange(len(fingerprints)), self.sizes)[order]

    def evidence(self, rows: np.ndarray) -> np.ndarray:
        """The bits by which one subject matches each fingerprint, from row × reading × column."""
        hashes = _short_hashes(rows, self.run)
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


def _names(cohort: Cohort) -> np.ndarray:
    """As hashes. Where only some columns are kept, these pick them, alike for every cohort."""
    return np.array([zlib.crc32(key(name).encode()) for name in cohort.features], dtype=np.uint32)


def _hash_bits(run: int) -> int:
    return min(BITS_A_VALUE * run, 32)


def _short_hashes(rows: np.ndarray, run: int) -> np.ndarray:
    return run_hashes(cell_hashes(rows), run) >> np.uint64(64 - _hash_bits(run))


def _keys(columns: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    return columns.astype(np.uint64) << np.uint64(32) | hashes.astype(np.uint64)


def _written(fingerprint: _Fingerprint) -> str:
    packed = base64.b64encode(zlib.compress(fingerprint.probes.tobytes()))
    return f"{fingerprint.run}-{packed.decode()}"


def _read(text: str) -> _Fingerprint:
    try:
        run, probes = text.split("-")
        return _Fingerprint(
            int(run), np.frombuffer(zlib.decompress(base64.b64decode(probes)), _PROBE)
        )
    except (ValueError, zlib.error) as error:
        raise UserError(
            f"'{text[:20]}' is no fingerprint of a recording. Use the file as it was written."
        ) from error


class Copies(NamedTuple):
    of_others: dict[int, int]  # a recording, and another person's that it repeats
    doubled: np.ndarray  # the subjects who have each of their rows twice


def copies_in(cohort: Cohort) -> Copies:
    """A match is a copy where chance cannot explain it."""
    recordings = cohort.apart()
    values = cohort.values.reshape(len(cohort.values), -1)
    hashes, rarity = row_hashes(values), Rarity(values)
    needed = MARGIN + 2 * np.log2(len(recordings))

    def bits(rows: np.ndarray) -> np.ndarray:
        """Of each distinct row: its values, and how often it comes."""
        rows = np.unique(rows)
        _, firsts, counts = np.unique(hashes[rows], return_index=True, return_counts=True)
        return rarity.of_rows(values[rows[firsts[:MOST_ROWS]]]) + np.log2(counts[:MOST_ROWS]) / 2

    doubled = _doubled_subjects(recordings, hashes, lambda rows: bits(rows).sum() >= 2 * MARGIN)
    names = recordings.subjects  # one person's copy of their own recording leaks nothing
    copies: dict[int, int] = {}
    for first, second, rows in _whole_matches(recordings, hashes):
        if names[first] != names[second] and bits(rows).sum() >= needed:
            copies.setdefault(second, first)
    for first, second, rows, share in _partial_matches(recordings, hashes, values.shape[1]):
        if names[first] == names[second]:
            continue
        evidence = bits(rows)
        if evidence.max() >= SURE or (share >= 0.5 and evidence.sum() >= needed):
            copies.setdefault(second, first)
    return Copies(copies, doubled)


def _whole_matches(recordings: Cohort, hashes: np.ndarray) -> Iterator[Match]:
    """The same rows, in any order."""
    firsts: dict[int, int] = {}
    for at, total in enumerate(np.add.reduceat(hashes, recordings.starts)):
        if (first := firsts.setdefault(total, at)) != at:
            yield first, at, recordings.starts[at] + np.arange(recordings.counts[at])


def _partial_matches(
    recordings: Cohort, hashes: np.ndarray, width: int
) -> Iterator[tuple[int, int, np.ndarray, float]]:
    """Stretches of rows that recur, with the share of the shorter recording that they make."""
    length = -(-STRETCH // width)
    runs, owners = run_hashes(hashes, length), recordings.owners
    within = owners[: len(runs)] == owners[length - 1 :]
    starts = np.flatnonzero(within & (runs % np.uint64(len(runs) // MOST_RUNS + 1) == 0))
    if np.diff(np.sort(runs[starts])).all():  # as in most cohorts, and quick to see
        return
    found = pd.DataFrame({"run": runs[starts], "owner": owners[starts], "start": starts})
    found = found.drop_duplicates(["run", "owner"])
    sizes = np.bincount(found.owner, minlength=len(recordings))
    found["first"] = found.groupby("run").owner.transform("first")
    for (first, second), shared in found[found.owner != found["first"]].groupby(["first", "owner"]):
        rows = shared.start.to_numpy()[:MOST_ROWS, None] + np.arange(length)
        yield first, second, rows.ravel(), len(shared) / min(sizes[first], sizes[second])


def _doubled_subjects(
    recordings: Cohort, hashes: np.ndarray, unlikely: Callable[[np.ndarray], bool]
) -> np.ndarray:
    """Each row is there twice, as when a table was pasted below itself."""
    doubled = {}
    for at, (start, count) in enumerate(zip(recordings.starts, recordings.counts, strict=True)):
        if _is_doubled(hashes[start : start + count]):
            doubled[at] = start + np.arange(count)
    throughout = len(doubled) == len(recordings) >= 8
    found = [at for at, rows in doubled.items() if throughout or unlikely(rows)]
    return pd.unique(recordings.subjects[found])


def _is_doubled(rows: np.ndarray) -> bool:
    """As a whole, or row by row, as it is after sorting; or three times."""
    return bool((rows[1:] == rows[0]).any()) and any(
        (rows == np.resize(rows[: len(rows) // times], len(rows))).all()
        or (rows == rows[::times].repeat(times)).all()
        for times in (2, 3)
        if len(rows) % times == 0
    )


def repeated_file(
    columns: list[np.ndarray], files: np.ndarray, owners: np.ndarray
) -> tuple[int, int, int] | None:
    """Two files that hold the same rows of the same people, and the number of those rows."""
    if files[0] == files[-1] or pd.Series(files).groupby(owners).nunique().max() == 1:
        return None
    hashes = row_hashes(np.column_stack(columns))
    rows = pd.DataFrame({"hash": hashes, "owner": owners, "file": files})
    rows["nth"] = rows.groupby(["file", "owner"]).cumcount()
    same_rows = rows.groupby(["hash", "owner", "nth"], sort=False)
    firsts = same_rows["file"].transform("first").to_numpy()
    again, sizes = firsts != files, np.bincount(files)
    for (first, second), count in Counter(zip(firsts[again], files[again], strict=True)).items():
        if count >= max(3, 0.9 * min(sizes[first], sizes[second])):
            return first, second, count
    return None


def ranks_of(cohort: Cohort, covariates: Mapping[str, pd.Series]) -> pd.DataFrame:
    """The fingerprint that a run keeps: each subject's rank in their class, in some columns."""
    order = np.argsort(_names(cohort))[:RANKED_COLUMNS]
    medians = pd.DataFrame(cohort.values[:, order]).groupby(cohort.owners).median()
    values = np.column_stack([medians, *(each.astype(float) for each in covariates.values())])
    names = [*(cohort.features[column] for column in order), *covariates]
    kinds = ["measure"] * len(order) + ["covariate"] * len(covariates)
    return pd.DataFrame(
        {
            "kind": np.repeat(kinds, len(cohort)),
            "feature": np.repeat(names, len(cohort)),
            "subject": np.tile(cohort.subjects, len(names)),
            "rank": pd.DataFrame(values).groupby(cohort.labels).rank().to_numpy().T.ravel(),
        }
    )


def ranks_agree(first: pd.DataFrame, second: pd.DataFrame, labels: pd.Series) -> bool:
    """In the measures, and in the covariates, that both have."""
    tables = [each.assign(feature=each["feature"].map(key)) for each in (first, second)]
    both = pd.merge(*tables, on=["kind", "feature", "subject"]).dropna()
    for _, rows in both.groupby("kind"):
        within = [rows["feature"], rows["subject"].map(labels)]
        if are_related(rows[["rank_x", "rank_y"]], within, len(labels)) is False:
            return False
    return True


def are_related(pairs: pd.DataFrame, within: list[pd.Series], people: int) -> bool | None:
    """Whether two columns go together as strangers' would not. None if either never varies."""
    x, y = (pairs - pairs.groupby(within).transform("mean")).to_numpy().T
    if not (x.any() and y.any()):
        return None
    return bool(x @ y / np.sqrt((x @ x) * (y @ y)) > min(3.5 / np.sqrt(people), 0.9))


def _once_each(values: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """Sum the bits of each row. A value that recurs in it counts once: thirty zeros are one."""
    order = np.argsort(values, axis=-1, kind="stable")
    ordered = np.take_along_axis(values, order, axis=-1)
    is_new = np.ones(values.shape, dtype=bool)
    is_new[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    return (np.take_along_axis(bits, order, axis=-1) * is_new).sum(axis=-1)


def cell_hashes(values: np.ndarray) -> np.ndarray:
    """Stored fingerprints rest on these."""
    return stirred(_cell_bits(values))


def _cell_bits(values: np.ndarray) -> np.ndarray:
    """In single precision, for formats differ in the last digits."""
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32) + np.float32(0)  # which also turns -0 into 0
    rounded[np.isnan(rounded)] = np.inf
    return rounded.view(np.uint32).astype(np.uint64)


def row_hashes(values: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(values), dtype=np.uint64)
    weights = stirred(np.arange(values.shape[1], dtype=np.uint64)) | np.uint64(1)

    def fill(block: slice) -> None:
        hashes[block] = stirred(_cell_bits(values[block]) @ weights)

    in_threads(fill, blocks_of(*values.shape))
    return hashes


def run_hashes(hashes: np.ndarray, length: int) -> np.ndarray:
    """Along the first axis, one hash for each run of so many."""
    count = max(len(hashes) - length + 1, 0)
    runs = hashes[:count].copy()
    for shift in range(1, length):
        runs *= _STIR
        runs += hashes[shift : shift + count]
    return stirred(runs)


def stirred(numbers: np.ndarray) -> np.ndarray:
    """Each bit of the result depends on all bits of the number."""
    numbers = numbers + _STIR
    for _ in range(2):
        numbers ^= numbers >> np.uint64(32)
        numbers *= _STIR
    numbers ^= numbers >> np.uint64(32)
    return numbers
