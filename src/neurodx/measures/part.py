"""One modality's measures, and how its recordings lie in time. Each analysis takes one part."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort, Feature, Recordings
from neurodx.data.modalities import ONLY, kinds_of, recordings_of, within
from neurodx.measures.recordings import as_recorded

EVERYONE, NO_LABEL = "all", "no label"


class Finding(NamedTuple):
    """What an analysis gives: tables by name, and what a reader must know of them."""

    tables: dict[str, pd.DataFrame]
    notes: list[str]


class Visits(NamedTuple):
    """A person's recordings of one day are a visit, and its values are their mean."""

    values: np.ndarray  # measure × visit
    scores: np.ndarray
    owners: np.ndarray
    years: np.ndarray  # since the person's first

    def take(self, kept: np.ndarray) -> "Visits":
        return Visits(*(each[..., kept] for each in self))


@dataclass(frozen=True, eq=False)
class Part:
    modality: str  # "" where the cohort names none
    features: tuple[Feature, ...]
    values: np.ndarray  # measure × recording
    recordings: Recordings  # their owners are positions in the cohort
    cohort: Cohort

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.features]

    def rows(self, **columns: Any) -> pd.DataFrame:
        """A table with a row for each measure."""
        units = [each.unit for each in self.features]
        return pd.DataFrame({"measure": self.names, **columns, "unit": units})

    @cached_property
    def labels(self) -> np.ndarray:
        """For each subject of the cohort. Those without one are a class of their own."""
        labels = self.cohort.labels
        return np.where(labels == "", NO_LABEL if any(labels) else EVERYONE, labels)

    @cached_property
    def classes(self) -> list[str]:
        """Those that have this modality."""
        found = set(self.labels[self.recordings.owners])
        return [n for n in dict.fromkeys([*self.cohort.classes, EVERYONE, NO_LABEL]) if n in found]

    @cached_property
    def days(self) -> np.ndarray:
        """For each recording, the days since its owner's first; NaN where that is not known."""
        when = self.recordings.when
        if when is None:
            return np.full(len(self.recordings.owners), np.nan)
        days = pd.Series(when.astype(f"{when.dtype.kind}8[D]"))
        first = days.groupby(self.recordings.owners).transform("min")
        return (days - first).dt.days.to_numpy(dtype=float)

    @cached_property
    def visits(self) -> Visits:
        dated, recordings = ~np.isnan(self.days), self.recordings
        scores = np.full(len(dated), np.nan) if recordings.scores is None else recordings.scores
        table = pd.DataFrame(np.vstack([self.values, scores, recordings.years]).T[dated])
        means = table.groupby([recordings.owners[dated], self.days[dated]]).mean()
        rows, owners = means.to_numpy().T, means.index.get_level_values(0).to_numpy()
        return Visits(values=rows[:-2], scores=rows[-2], owners=owners, years=rows[-1])

    def at_baseline(self, days: float) -> np.ndarray:
        """The recordings of each person's first days, or all of theirs where none has a date."""
        owners = self.recordings.owners
        return (self.days <= days) | ~np.isin(owners, owners[~np.isnan(self.days)])

    def baseline(self, days: float) -> np.ndarray:
        """Measure × subject: the mean of those."""
        owners, early = self.recordings.owners, self.at_baseline(days)
        means = pd.DataFrame(self.values.T[early]).groupby(owners[early]).mean()
        return means.reindex(range(len(self.cohort))).to_numpy().T


def parts_of(cohort: Cohort) -> Iterator[Part]:
    for name, source in (cohort.parts or {ONLY: cohort}).items():
        source = within(source, cohort) if cohort.parts else source
        for kind in kinds_of(source):
            own = source
            if kind is not None:
                own = source.take_recordings(
                    np.equal(recordings_of(source).stated["modalities"], kind)
                )
            if len(own):
                yield _measured(f"{name} {kind or ''}".strip(), own, cohort)


def _measured(modality: str, own: Cohort, cohort: Cohort) -> Part:
    """A modality has the measures that any of its recordings has."""
    measured, recordings = as_recorded(own), recordings_of(own)
    counts = own.apart().whole_counts
    if own.saccades is not None:  # Those without a whole window are measured too.
        counts = np.array([each.shape[1] for each in own.saccades])
    if own.as_recorded is not None:
        counts = np.array([each.samples or counts[at] for at, each in enumerate(own.as_recorded)])
    owners = pd.Index(cohort.subjects).get_indexer(own.subjects)[recordings.owners]
    known = np.flatnonzero(~np.isnan(measured.values).all(axis=0))
    return Part(
        modality,
        tuple(measured.feature(at) for at in known.tolist()),
        measured.values.T[known],
        recordings._replace(counts=counts, owners=owners),
        replace(cohort, segment=own.segment, repairs=own.repairs),
    )
