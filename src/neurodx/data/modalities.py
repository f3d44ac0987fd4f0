"""A cohort of several modalities: it has a row for each visit, and holds its sources as parts.

Whom and which visits it has, and their labels and scores, is for the visits to say. So whatever
takes or shuffles a plain cohort does the same to this one, and `within` applies that to a part.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort, Recordings

ONLY = ""  # the name of the part, where one source holds all modalities
Links = tuple[np.ndarray, np.ndarray]  # positions on the one side, and on the other


@dataclass(frozen=True)
class Modality:
    part: str
    kind: str | None = None  # of recording, within that part; None takes all as one

    @property
    def name(self) -> str:
        kind = "" if self.kind is None else self.kind or "unnamed"
        return f"{self.part} {kind}".strip() or "all together"


def recordings_of(cohort: Cohort) -> Recordings:
    unnamed = np.full(len(cohort), "", dtype=object)
    return cohort.recordings or Recordings(unnamed, np.arange(len(cohort)), cohort.counts)


def kinds_of(cohort: Cohort) -> list[str | None]:
    """[None] where it names none."""
    kinds = recordings_of(cohort).modalities
    return [None] if kinds is None else sorted(set(kinds))


def modalities_of(cohort: Cohort) -> list[Modality]:
    return [Modality(name, kind) for name, part in cohort.parts.items() for kind in kinds_of(part)]


def of_modality(part: Cohort, kind: str | None, features: Sequence[str] | None = None) -> Cohort:
    """A plain cohort of those recordings that have a value, and by default of such features."""
    own = recordings_of(part)
    part = replace(part if features is None else part.with_features(features), recordings=own)
    known = np.logical_or.reduceat(~np.isnan(part.values), own.counts.cumsum() - own.counts)
    kept = np.any(known, axis=1)
    if kind is not None and own.modalities is not None:
        kept &= np.array([each.casefold() == kind.casefold() for each in own.modalities])
    part = part.take_recordings(kept)
    if features is None and not part.waveform:
        part = part.with_features(list(compress(part.features, np.any(known[kept], axis=0))))
    own = recordings_of(part)._replace(modalities=None)
    part = replace(part, recordings=own, reader=None)
    return _merged(part) if kind is None and known.size and _can_merge(part) else part


def within(part: Cohort, visits: Cohort) -> Cohort:
    """The recordings of these visits, with what the visits know of them and of their people."""
    own, theirs = recordings_of(part), recordings_of(visits)
    at, of_part = links(visits.apart(), part.apart())
    if theirs.scores is not None:
        scores = pd.Series(theirs.scores[at]).groupby(of_part).mean()
        own = own._replace(scores=scores.reindex(range(len(own.names))).to_numpy())
    part = replace(part, recordings=own).take_recordings(np.isin(range(len(own.names)), of_part))
    places = dict(zip(visits.subjects, range(len(visits)), strict=True))
    people = np.array([places[name] for name in part.subjects], dtype=int)
    return replace(
        part,
        labels=visits.labels[people],
        groups=None if visits.groups is None else visits.groups[people],
        classes=visits.classes,
        covariates=visits.covariates,
        target=visits.target,
    )


def links(cases: Cohort, of_part: Cohort, by_visit: bool = True) -> Links:
    """Which case goes with which of a part's. A recording without a name goes with every visit."""
    theirs = defaultdict(list)
    for at, key in enumerate(_keys(of_part, by_visit)):
        theirs[key].append(at)
    pairs = [
        (at, other)
        for at, (subject, visit) in enumerate(_keys(cases, by_visit))
        for name in dict.fromkeys([visit, ""])
        for other in theirs.get((subject, name), ())
    ]
    ours, others = np.array(pairs, dtype=int).reshape(-1, 2).T
    return ours, others


def averaged(values: np.ndarray, linked: Links, size: int) -> np.ndarray:
    """From rows for a part's cases to a row for each of `size` cases; NaN where one has none."""
    known = ~np.isnan(rows := values[linked[1]])
    sums, counts = np.zeros((2, size, values.shape[1]))
    np.add.at(sums, linked[0], np.where(known, rows, 0))
    np.add.at(counts, linked[0], known)
    return sums / np.where(counts > 0, counts, np.nan)


def who_has(cohort: Cohort) -> pd.DataFrame:
    """Subject × modality: how many recordings."""
    parts = {m.name: of_modality(cohort.parts[m.part], m.kind) for m in modalities_of(cohort)}
    counts = {
        name: pd.Series(within(part, cohort).apart().subjects).value_counts()
        for name, part in parts.items()
    }
    return pd.DataFrame(counts).reindex(cohort.subjects).fillna(0).astype(int)


def _keys(cases: Cohort, by_visit: bool) -> list[tuple[str, str]]:
    names = recordings_of(cases).names if by_visit else [""] * len(cases)
    return list(zip(cases.subjects, names, strict=True))


def _can_merge(part: Cohort) -> bool:
    return part.rate is None and part.long is None and part.saccades is None


def _merged(part: Cohort) -> Cohort:
    """The rows of a visit as one recording, as if no modality had been named."""
    own = recordings_of(part)
    starts = np.ones(len(own.names), dtype=bool)
    starts[1:] = (np.diff(own.owners) > 0) | (own.names[1:] != own.names[:-1])
    counts = np.add.reduceat(own.counts, np.flatnonzero(starts)) if len(starts) else own.counts
    return replace(part, recordings=own.take(starts)._replace(counts=counts), as_recorded=None)
