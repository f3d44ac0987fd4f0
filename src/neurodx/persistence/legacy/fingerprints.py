"""Knowing people again by what 0.1.0 stored of them."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.names import key
from neurodx.data.fingerprints import are_related

RUN = 3  # successive values of an example

Tables = Mapping[str, pd.DataFrame]


def exact_among(stored: Iterable[str]) -> set[str]:
    """Its sweeps kept a hash of all of a subject's bytes."""
    return {line for line in map(str, stored) if re.fullmatch("[0-9a-f]{12}", line)}


def recognised_exactly(exact: set[str], cohort: Cohort) -> np.ndarray:
    """A mask of the subjects who have one of these hashes."""
    people = map(np.ascontiguousarray, cohort.by_subject())
    return np.array([hashlib.sha256(rows.data).hexdigest()[:12] in exact for rows in people])


def alike_without_ranks(runs: Sequence[Tables], features: Sequence[Sequence[str]]) -> bool:
    """Of two runs' people. Its runs have only segment counts, and examples of the first column."""
    ours, theirs = ([*map(key, names)] for names in features)
    if not set(ours) & set(theirs):
        return True
    first, second = (run["split"].drop_duplicates("subject").set_index("subject") for run in runs)
    counts = pd.concat([first["segments"], second["segments"]], axis=1, keys=["x", "y"])
    related = are_related(counts.rank(), [first["label"]], len(first))
    if ours[0] != theirs[0]:
        return related is not False
    found, wanted = (_example_runs(run["examples"]) for run in runs)
    return bool(related) or len(found & wanted) > min(len(found), len(wanted)) / 2


def _example_runs(examples: pd.DataFrame) -> set[tuple[object, ...]]:
    found = set()
    for subject, rows in examples.groupby("subject"):
        values = [f"{value:.6g}" for value in rows["value"]]
        starts = range(max(len(values) - RUN + 1, 1))
        found |= {(subject, *values[start : start + RUN]) for start in starts}
    return found
