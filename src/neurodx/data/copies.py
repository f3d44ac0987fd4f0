"""Recordings that are in a cohort twice. A match is a copy where chance cannot explain it."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from neurodx.data.chance import Rarity, row_hashes, run_hashes
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.text.wording import counted, listed

MARGIN = 18  # bits, beyond the number of pairs: columns that go together overstate a match
SURE = 100  # bits in a single row, which is then a copy whatever rows stand around it
RUN = 24  # cells in a stretch of rows that is looked for elsewhere
MOST_RUNS = 500_000  # that are compared; a hash picks them, so that copies keep the same ones
MOST_ROWS = 50  # of a match, that are weighed

Match = tuple[int, int, np.ndarray]  # two recordings, and the positions of rows that they share


def refuse_copies(cohort: Cohort) -> None:
    recordings = cohort.apart()
    values = cohort.values.reshape(len(cohort.values), -1)
    hashes, rarity = row_hashes(values), Rarity(values)
    needed = MARGIN + 2 * np.log2(len(recordings))

    def bits(rows: np.ndarray) -> np.ndarray:
        _, distinct = np.unique(hashes[rows], return_index=True)
        return rarity.of_rows(values[rows[distinct[:MOST_ROWS]]])

    _refuse_doubled_rows(recordings, hashes, lambda rows: bits(rows).sum() >= 2 * MARGIN)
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
    if copies:
        raise UserError(_message(cohort, copies))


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
    length = -(-RUN // width)
    runs, owners = run_hashes(hashes, length), recordings.owners
    within = owners[: len(runs)] == owners[length - 1 :]
    starts = np.flatnonzero(within & (runs % np.uint64(len(runs) // MOST_RUNS + 1) == 0))
    found = pd.DataFrame({"run": runs[starts], "owner": owners[starts], "start": starts})
    found = found.drop_duplicates(["run", "owner"])
    sizes = np.bincount(found.owner, minlength=len(recordings))
    found["first"] = found.groupby("run").owner.transform("first")
    for (first, second), shared in found[found.owner != found["first"]].groupby(["first", "owner"]):
        rows = shared.start.to_numpy()[:MOST_ROWS, None] + np.arange(length)
        yield first, second, rows.ravel(), len(shared) / min(sizes[first], sizes[second])


def _refuse_doubled_rows(
    recordings: Cohort, hashes: np.ndarray, unlikely: Callable[[np.ndarray], bool]
) -> None:
    """Each row is there twice, as when a table was pasted below itself."""
    doubled = {}
    for at, (start, count) in enumerate(zip(recordings.starts, recordings.counts, strict=True)):
        if _is_doubled(hashes[start : start + count]):
            doubled[at] = start + np.arange(count)
    throughout = len(doubled) == len(recordings) >= 8
    found = [at for at, rows in doubled.items() if throughout or unlikely(rows)]
    if len(people := pd.unique(recordings.subjects[found])):
        raise UserError(
            f"Every row of {counted(len(people), 'subject')} ({listed(people)}) is there twice or "
            "more, as when the second half of a table repeats the first. Remove the copies."
        )


def _is_doubled(rows: np.ndarray) -> bool:
    """As a whole, or row by row, as it is after sorting; or three times."""
    return any(
        (rows == np.resize(rows[: len(rows) // times], len(rows))).all()
        or (rows == rows[::times].repeat(times)).all()
        for times in (2, 3)
        if len(rows) % times == 0
    )


def _message(cohort: Cohort, copies: dict[int, int]) -> str:
    names = [f"'{subject}'" for subject in cohort.apart().subjects]
    if cohort.recordings is not None:
        named = zip(names, cohort.recordings.names, strict=True)
        names = [f"{subject} ({name})" if name else subject for subject, name in named]
    pairs = [f"{names[first]} and {names[second]}" for second, first in sorted(copies.items())]
    more = f" In all, {len(pairs)} are there twice: also {listed(pairs[1:], 3)}." * (len(pairs) > 1)
    return (
        f"Subjects {pairs[0]} have the same recording, or a part of it, and chance cannot explain "
        f"that.{more} A copy would be both trained and tested on: remove it."
    )
