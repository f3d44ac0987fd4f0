"""The cohort: segments lie in recordings, recordings belong to subjects, subjects to groups."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from neurodx.errors import UserError
from neurodx.text.wording import counted, listed

if TYPE_CHECKING:
    from neurodx.data.reader import Reader

Names: TypeAlias = Sequence[str] | np.ndarray | pd.Series


class Recordings(NamedTuple):
    """A cohort's visits, walks or trials, in the order in which their segments lie."""

    names: np.ndarray
    owners: np.ndarray  # the position of each one's subject
    counts: np.ndarray  # segments


class LongRecording(NamedTuple):
    """A recording of which a cohort holds only an excerpt. `neurodx.data.long` reads it whole."""

    read: Callable[[], np.ndarray]
    features: tuple[str, ...]
    segments: int
    digest: str  # of its files


class Block(NamedTuple):
    """The columns that one of several views gave."""

    size: int
    readable: bool = True  # they can be put in words
    levels: int = 0  # so many, from the first, give each channel's level and nothing else


class Feature(NamedTuple):
    name: str
    unit: str  # "" where it has none
    channels: tuple[str, ...]  # the columns, as they were read, that it was made from


class Repairs(NamedTuple):
    """What cleaning did to one subject's segments."""

    sentences: tuple[str, ...]
    copied: Mapping[str, int]  # features that rest on a copy of the other foot: in how many rows


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """Subjects with one diagnosis and many segments each. `neurodx.read` makes one.

    Each recording's segments lie together in `values`, in time order; NaN marks a gap.
    """

    values: np.ndarray  # segment × feature; a view may make it segment × channel × time
    counts: np.ndarray  # segments per subject, each at least 1
    subjects: np.ndarray  # names
    labels: np.ndarray  # a class name per subject; "" where unknown
    classes: tuple[str, ...]
    features: tuple[str, ...]  # names along axis 1 of `values`
    units: tuple[str, ...]  # one per feature; "" where it has none
    waveform: bool = False  # a row is a waveform, and not one time step of several channels
    rate: float | None = None  # rows a second, where they are the evenly spaced samples of a signal
    segment: str = "segment"  # what a row is called: "saccade", "stride"
    name: str = "cohort"
    simulated: bool = False
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)  # indexed by subject name
    notes: tuple[str, ...] = ()  # what reading found, left out or repaired, in sentences
    repairs: Mapping[str, Repairs] = field(default_factory=dict)  # of those who needed any
    left_out: Mapping[str, str] = field(default_factory=dict)  # who was read but is not here: why
    recordings: Recordings | None = None  # None where each subject has one
    groups: np.ndarray | None = None  # each subject's family or site, which no split may part
    long: tuple[LongRecording | None, ...] | None = None  # for each recording, if any is long
    blocks: tuple[Block, ...] = ()  # where the features come from several views
    reader: "Reader | None" = None  # a model trained on this cohort reads new people with it
    channels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of a view's features
    stratified_by: np.ndarray | None = None  # for each subject, in place of the label
    # `neurodx.estimators.cache` sets it. A changed copy has none.
    cache: Any = field(default=None, init=False)

    @classmethod
    def from_rows(
        cls,
        values: np.ndarray,
        owners: Names,
        labels: Mapping[str, str],
        features: Sequence[str],
        recordings: Names | None = None,
        groups: Mapping[str, str] | None = None,
        **details: Any,
    ) -> Self:
        """Gather rows by the subject and the recording that each names. als2 comes before als10."""
        subjects, ranks = _ranked(owners)
        order = np.argsort(ranks, kind="stable")
        if recordings is not None:
            names, places = _ranked(recordings)
            pairs = ranks * len(names) + places
            order = np.argsort(pairs, kind="stable")
            found, counts = np.unique(pairs, return_counts=True)
            details["recordings"] = Recordings(
                names[found % len(names)], found // len(names), counts
            )
        if groups is not None:
            details["groups"] = np.array([groups[name] for name in subjects], dtype=object)
        details.setdefault("classes", tuple(sorted(set(labels.values()) - {""})))
        details.setdefault("units", ("",) * len(features))
        return cls(
            values=np.asarray(values, dtype=np.float64)[order],
            counts=np.bincount(ranks),
            subjects=subjects,
            labels=np.array([labels.get(name, "") for name in subjects], dtype=object),
            features=tuple(features),
            **details,
        )

    def __len__(self) -> int:
        return len(self.subjects)

    def __repr__(self) -> str:
        return "\n".join(self.summary())

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    def summary(self) -> list[str]:
        """Its size by class, its features and its notes, as lines."""

        def size(chosen: np.ndarray) -> str:
            parts = [counted(chosen.sum(), "subject")]
            if self.groups is not None:
                parts[0] += f" in {counted(len(set(self.groups[chosen])), 'group')}"
            if self.recordings is not None:
                parts.append(counted(chosen[self.recordings.owners].sum(), "recording"))
            return ", ".join([*parts, counted(self.whole_counts[chosen].sum(), self.segment)])

        kind = "SIMULATED cohort" if self.simulated else "Cohort"
        names = self.features
        used = f"{names[0]} … {names[-1]}" if self.waveform else listed(names, most=40)
        return [
            f"{kind} {self.name}: {size(np.ones(len(self), dtype=bool))}",
            *(f"  {name}: {size(self.labels == name)}" for name in self.classes),
            f"{counted(len(names), 'feature')}: {used}",
            *self.notes,
        ]

    def feature(self, column: int) -> Feature:
        """A column that no view has made is its own channel."""
        name = self.features[column]
        return Feature(name, self.units[column], self.channels.get(name, (name,)))

    @property
    def strata(self) -> np.ndarray:
        """A name for each subject, by which splits, spans and ranges are balanced."""
        return self.labels if self.stratified_by is None else self.stratified_by

    @cached_property
    def owners(self) -> np.ndarray:
        """For each segment, the position of its subject."""
        return np.repeat(np.arange(len(self)), self.counts)

    @cached_property
    def starts(self) -> np.ndarray:
        """For each subject, the position of its first segment."""
        return np.cumsum(self.counts) - self.counts

    @property
    def whole_counts(self) -> np.ndarray:
        """Segments per subject, with those that an excerpt leaves out."""
        if self.long is None:
            return self.counts
        held = zip(self.long, self.apart().counts, strict=True)
        counts = [long.segments if long else count for long, count in held]
        owners = np.arange(len(self)) if self.recordings is None else self.recordings.owners
        return np.bincount(owners, counts).astype(int)

    def by_subject(self) -> list[np.ndarray]:
        """The segments of each subject."""
        return np.split(self.values, self.starts[1:])

    def apart(self) -> Self:
        """Each recording as if it were a subject, under its owner's name."""
        if self.recordings is None:
            return self
        _, owners, counts = self.recordings
        return replace(self, counts=counts, recordings=None, **self._people(owners))

    def per_recording(self, change: Callable[[Self], Self]) -> Self:
        """Apply a change of each subject's segments to each recording, so that it crosses none."""
        changed = change(self.apart())
        if self.recordings is None:
            return changed
        return replace(
            changed,
            counts=np.bincount(self.recordings.owners, changed.counts).astype(int),
            recordings=self.recordings._replace(counts=changed.counts),
            **self._people(slice(None)),
        )

    def take(self, chosen: np.ndarray) -> Self:
        """The subjects that a mask or positions choose, in the cohort's own order."""
        keep = np.zeros(len(self), dtype=bool)
        keep[chosen] = True
        recordings, kept = None, keep
        if self.recordings is not None:
            kept = keep[self.recordings.owners]
            names, owners, counts = (each[kept] for each in self.recordings)
            recordings = Recordings(names, keep.cumsum()[owners] - 1, counts)
        return replace(
            self,
            values=self.values[np.repeat(keep, self.counts)],
            counts=self.counts[keep],
            recordings=recordings,
            long=self.long and tuple(compress(self.long, kept)),
            **self._people(keep),
        )

    def with_features(self, features: Sequence[str]) -> Self:
        """Just these features, in this order."""
        if missing := [name for name in features if name not in self.features]:
            raise UserError(
                f"The data has no {listed(missing)}, which the model needs. "
                f"It has {listed(self.features)}."
            )
        columns = [self.features.index(name) for name in features]
        return replace(
            self,
            values=self.values.take(columns, axis=1),
            features=tuple(features),
            units=tuple(self.units[column] for column in columns),
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the subjects, their labels and their values, wherever they were read from."""
        names = [list(self.subjects), list(self.labels), self.counts.tolist(), self.features]
        if self.recordings is not None:
            names.append(self.recordings.counts.tolist())
        if self.groups is not None:
            names.append(list(self.groups))
        if self.long is not None:
            names.append([each and each.digest for each in self.long])
        if self.rate is not None:
            names.append([self.rate])
        digest = hashlib.sha256(json.dumps(names).encode())
        digest.update(np.ascontiguousarray(self.values).data)
        return digest.hexdigest()[:16]

    def _people(self, chosen: np.ndarray | slice) -> dict[str, Any]:
        columns = {n: getattr(self, n) for n in ("subjects", "labels", "groups", "stratified_by")}
        return {name: None if each is None else each[chosen] for name, each in columns.items()}


def _ranked(names: Names) -> tuple[np.ndarray, np.ndarray]:
    """The distinct names in natural order, and the place of each given one among them."""
    codes, found = pd.factorize(pd.Series(names))
    ordered = sorted(found, key=_natural_order)
    return np.array(ordered, dtype=object), pd.Index(ordered).get_indexer(found)[codes]


def _natural_order(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if odd % 2 else part for odd, part in enumerate(parts)], name
