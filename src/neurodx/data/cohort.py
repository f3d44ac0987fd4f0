"""The cohort: segments lie in recordings, recordings belong to subjects, subjects to groups."""

import hashlib
import json
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from itertools import compress
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from neurodx.data.columns import MEASUREMENT, Role, Use
from neurodx.errors import UserError
from neurodx.text.wording import counted, figure, listed

Names: TypeAlias = Sequence[str] | np.ndarray | pd.Series
YEAR = np.timedelta64(31_557_600, "s")  # 365.25 days
NOT_LISTED = "not in the table of labels"  # in `Cohort.unlabelled`: nothing is to be put right


class Recordings(NamedTuple):
    """A cohort's visits, walks or trials, in the order in which their segments lie."""

    names: np.ndarray
    owners: np.ndarray  # the position of each one's subject
    counts: np.ndarray  # segments
    scores: np.ndarray | None = None  # NaN where one has none
    when: np.ndarray | None = None  # datetime64, or timedelta64 from any origin; NaT if unknown
    modalities: np.ndarray | None = None  # the modalities of one visit share its name
    covariates: pd.DataFrame | None = None  # a row for each, such as the age at that visit

    @property
    def years(self) -> np.ndarray:
        """Since each subject's first dated recording; NaN where the time is not known."""
        if self.when is None:
            return np.full(len(self.names), np.nan)
        first = pd.Series(self.when).groupby(self.owners).transform("min").to_numpy()
        return (self.when - first) / YEAR

    @property
    def stated(self) -> dict[str, np.ndarray]:
        """Those of the scores, times and modalities that it has."""
        optional = {"scores": self.scores, "when": self.when, "modalities": self.modalities}
        return {name: values for name, values in optional.items() if values is not None}

    def take(self, kept: np.ndarray) -> Self:
        """Those that a mask chooses. Their owners keep their positions."""
        arrays = {"names": self.names, "owners": self.owners, "counts": self.counts} | self.stated
        chosen: dict[str, Any] = {name: values[kept] for name, values in arrays.items()}
        if self.covariates is not None:
            chosen["covariates"] = self.covariates[kept].reset_index(drop=True)
        return self._replace(**chosen)


class Gathered(NamedTuple):
    """Rows in a cohort's order: by subject, and each subject's by recording."""

    order: np.ndarray
    subjects: np.ndarray
    counts: np.ndarray
    recordings: Recordings | None


class LongRecording(NamedTuple):
    """A recording of which a cohort holds only an excerpt. `neurodx.data.long` reads it whole."""

    read: Callable[[], np.ndarray]
    features: tuple[str, ...]
    segments: int
    digest: str  # of its files


class AsRecorded(NamedTuple):
    """A recording at its own rate, where a cohort has the lowest of several."""

    rate: float | None
    # If it was resampled, from before that:
    samples: int | None
    summaries: Mapping[str, Sequence[float]]  # each channel's `level_spread_and_step`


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
    share: float = 1.0  # of the recording that was changed or left out

    def mostly_copied(self, rows: int) -> set[str]:
        """Reasons cite medians, and copies move a median far only where they are the majority."""
        return {name for name, copies in self.copied.items() if copies > rows / 2}


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """Subjects with many segments each, and perhaps a label or scores. `neurodx.read` makes one.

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
    described: pd.DataFrame = field(default_factory=pd.DataFrame)  # alike, but never checked
    uses: Mapping[str, Use] = field(default_factory=dict)  # of the columns that were read
    notes: tuple[str, ...] = ()  # what reading found, left out or repaired, in sentences
    repairs: Mapping[str, Repairs] = field(default_factory=dict)  # of those who needed any
    left_out: Mapping[str, str] = field(default_factory=dict)  # who was read but is not here: why
    withheld: Mapping[str, str] = field(default_factory=dict)  # new people not to answer: why
    where: Mapping[str, Any] | None = None  # what of `data.where` chose among a person's own rows
    recordings: Recordings | None = None  # None where each subject has one, with no score or date
    target: str | None = None  # what the recordings' scores are called
    unlabelled: Mapping[str, str] = field(default_factory=dict)  # who has no label: the remedy
    groups: np.ndarray | None = None  # each subject's family or site, which no split may part
    long: tuple[LongRecording | None, ...] | None = None  # for each recording, if any is long
    # For each recording of raw gaze, `eyes.kinematics.MEASURES` × saccade. They are no features.
    saccades: tuple[np.ndarray, ...] | None = None
    as_recorded: tuple[AsRecorded, ...] | None = None  # for each recording
    blocks: tuple[Block, ...] = ()  # where the features come from several views
    reader: Any = None  # the `Reader` with which a model of this cohort reads new people
    channels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of a view's features
    stratified_by: np.ndarray | None = None  # for each subject, in place of the label
    parts: Mapping[str, "Cohort"] = field(default_factory=dict)  # see `neurodx.data.modalities`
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
        *,
        scores: np.ndarray | None = None,
        when: np.ndarray | None = None,
        modalities: Names | None = None,
        **details: Any,
    ) -> Self:
        """Gather rows by the subject and the recording that each names. als2 comes before als10.

        `scores`, `when` and `modalities` have an entry for each row, and also part recordings.
        """
        order, subjects, counts, parts = gathered(owners, recordings, scores, when, modalities)
        if scores is not None:
            details.setdefault("target", "score")
        if groups is not None:
            details["groups"] = np.array([groups[name] for name in subjects], dtype=object)
        details.setdefault("classes", tuple(sorted(set(labels.values()) - {""})))
        details.setdefault("units", ("",) * len(features))
        return cls(
            values=np.asarray(values, dtype=np.float64)[order],
            counts=counts,
            recordings=parts,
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

    def summary(self, brief: bool = False) -> list[str]:
        """Its size by class, its features and its notes, as lines."""

        def size(chosen: np.ndarray) -> str:
            parts = [counted(chosen.sum(), "subject")]
            if brief and (classes := self.present_classes):
                sizes = (f"{np.sum(self.labels == name):,} {name}" for name in classes)
                parts[0] += f" ({listed(sizes, most=20)})"
            if self.groups is not None:
                parts[0] += f" in {counted(len(set(self.groups[chosen])), 'group')}"
            if self.recordings is not None:
                parts.append(counted(chosen[self.recordings.owners].sum(), "recording"))
            return ", ".join([*parts, counted(self.whole_counts[chosen].sum(), self.segment)])

        kind = "SIMULATED cohort" if self.simulated else "Cohort"
        names = self.features
        most = (4 if self.parts else 12) if brief else 40
        used = f"{names[0]} … {names[-1]}" if self.waveform else listed(names, most)
        apart = () if brief else self.present_classes
        return [
            f"{kind} {self.name}: {size(np.ones(len(self), dtype=bool))}",
            *(f"  {name}: {size(self.labels == name)}" for name in apart),
            *self._about_labels_and_recordings(),
            f"{counted(len(names), 'feature')}: {used}",
            *(self._own_notes() if brief and len(self.parts) > 1 else self.notes),
        ]

    def _own_notes(self) -> list[str]:
        of_parts = tuple(note for part in self.parts.values() for note in part.notes)
        own = [note for note in self.notes if not note.endswith(of_parts)]
        if more := len(self.notes) - len(own):
            own.append(f"The report has {counted(more, 'note')} on how the parts were read.")
        return own

    def tell(self) -> None:
        """Log the notes, for those who work in Python and see no command's summary."""
        for note in self.notes:
            logging.getLogger("neurodx").warning(note)

    def _about_labels_and_recordings(self) -> Iterator[str]:
        if self.unlabelled and (lacking := np.sum(self.labels == "")):
            yield f"  no label: {counted(lacking, 'subject')}"
        recordings = self.recordings
        if recordings is None:
            return
        of_all = f"of {counted(len(recordings.names), 'recording')}"
        if recordings.scores is not None:
            scores = recordings.scores[~np.isnan(recordings.scores)]
            span = f", from {figure(scores.min())} to {figure(scores.max())}" if len(scores) else ""
            yield f"Score {self.target}: in {len(scores):,} {of_all}{span}."
        if recordings.when is not None:
            years = recordings.years[~np.isnan(recordings.years)]
            longest = years.max(initial=0)
            yield f"Dated: {len(years):,} {of_all}, up to {longest:.2g} years after the first."
        if recordings.modalities is not None:
            sizes = sorted(Counter(recordings.modalities).items())
            kinds = (f"{name or 'unknown'} ({count:,})" for name, count in sizes)
            yield f"Modalities: {listed(kinds, 20)}."

    @property
    def columns(self) -> pd.DataFrame:
        """A row for each column that was read: its name, its role, and why it has that."""
        known = dict.fromkeys(self.covariates, Use(Role.COVARIATE, "known of the person"))
        uses = self.uses or dict.fromkeys(self.features, MEASUREMENT) | known
        rows = [(name, str(role), why) for name, (role, why) in uses.items()]
        return pd.DataFrame(rows, columns=["column", "role", "why"])

    def feature(self, column: int) -> Feature:
        """A column that no view has made is its own channel."""
        name = self.features[column]
        return Feature(name, self.units[column], self.channels.get(name, (name,)))

    @property
    def present_classes(self) -> tuple[str, ...]:
        """A part of a cohort keeps the names of all its classes, as a fold must."""
        return tuple(name for name in self.classes if name in self.labels)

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
        owners, counts = self.recordings.owners, self.recordings.counts
        own = self.recordings._replace(owners=np.arange(len(owners)))
        return replace(self, counts=counts, recordings=own, **self._people(owners))

    def per_recording(self, change: Callable[[Self], Self]) -> Self:
        """Apply a change of each subject's segments to each recording, so that it crosses none."""
        if self.recordings is None:
            return change(self)
        changed = change(replace(self.apart(), recordings=None))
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
            recordings = self.recordings.take(kept)
            recordings = recordings._replace(owners=keep.cumsum()[recordings.owners] - 1)
        return replace(
            self,
            values=self.values[np.repeat(keep, self.counts)],
            counts=self.counts[keep],
            recordings=recordings,
            **self._of_recordings(kept),
            **self._people(keep),
        )

    def take_recordings(self, kept: np.ndarray) -> Self:
        """The recordings that a mask chooses, of those subjects who are left with any."""
        if self.recordings is None:
            return self.take(kept)
        recordings = self.recordings.take(kept)
        people, owners = np.unique(recordings.owners, return_inverse=True)
        return replace(
            self,
            values=self.values[np.repeat(kept, self.recordings.counts)],
            counts=np.bincount(owners, recordings.counts).astype(int),
            recordings=recordings._replace(owners=owners),
            **self._of_recordings(kept),
            **self._people(people),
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
        """A hash of the subjects, their labels, scores and values, wherever they were read from."""
        names = [list(self.subjects), list(self.labels), self.counts.tolist(), self.features]
        if self.recordings is not None:
            names.append(self.recordings.counts.tolist())
        if self.groups is not None:
            names.append(list(self.groups))
        if self.long is not None:
            names.append([each and each.digest for each in self.long])
        if self.rate is not None:
            names.append([self.rate])
        if self.recordings is not None:
            for name, values in self.recordings.stated.items():
                names.append([name, *map(str, values)])
        names += [[name, part.fingerprint] for name, part in self.parts.items()]
        digest = hashlib.sha256(json.dumps(names).encode())
        digest.update(np.ascontiguousarray(self.values).data)
        return digest.hexdigest()[:16]

    def _of_recordings(self, kept: np.ndarray) -> dict[str, Any]:
        columns = {name: getattr(self, name) for name in ("long", "saccades", "as_recorded")}
        return {name: each and tuple(compress(each, kept)) for name, each in columns.items()}

    def _people(self, chosen: np.ndarray | slice) -> dict[str, Any]:
        columns = {n: getattr(self, n) for n in ("subjects", "labels", "groups", "stratified_by")}
        return {name: None if each is None else each[chosen] for name, each in columns.items()}


def gathered(
    owners: Names,
    names: Names | None = None,
    scores: np.ndarray | None = None,
    when: np.ndarray | None = None,
    modalities: Names | None = None,
) -> Gathered:
    """Each argument has an entry for each row. Rows that agree in all of them are a recording.

    A subject's recordings lie in order of time, and else of their names.
    """
    subjects, ranks = _ranked(owners)
    if names is None and scores is None and when is None and modalities is None:
        return Gathered(np.argsort(ranks, kind="stable"), subjects, np.bincount(ranks), None)

    places = ranks
    if when is not None:
        places = subdivided(places, pd.factorize(when, sort=True, use_na_sentinel=False)[0])
    for column in (names, modalities):
        if column is not None:
            places = subdivided(places, _ranked(column)[1])
    if scores is not None:
        alike = subdivided(places, pd.factorize(scores, use_na_sentinel=False)[0])
        places = subdivided(places, pd.factorize(alike)[0])  # in the order of their first rows
    order, counts = np.argsort(places, kind="stable"), np.bincount(places)
    firsts = order[counts.cumsum() - counts]

    def texts(column: Names) -> np.ndarray:
        return pd.Series(column).take(firsts).to_numpy(dtype=object, copy=True)

    recordings = Recordings(
        np.full(len(firsts), "", dtype=object) if names is None else texts(names),
        ranks[firsts],
        counts,
        None if scores is None else np.asarray(scores, dtype=np.float64)[firsts],
        None if when is None else np.asarray(when)[firsts],
        None if modalities is None else texts(modalities),
    )
    if scores is not None or when is not None:
        recordings = recordings._replace(names=_distinct_names(recordings))
    return Gathered(order, subjects, np.bincount(ranks), recordings)


def subdivided(groups: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """A number from 0 for each pair of the two, which rises with the first and then the second."""
    return pd.factorize(groups.astype(np.int64) * (int(parts.max()) + 1) + parts, sort=True)[0]


def _distinct_names(recordings: Recordings) -> np.ndarray:
    """Recordings that only a time or a score tells apart are numbered, from 1 for each subject."""
    table = pd.DataFrame({"owner": recordings.owners, "name": recordings.names, "modalities": ""})
    table = table.assign(**recordings.stated)
    namesakes = table.duplicated(["owner", "name", "modalities"], keep=False)
    if not namesakes.any():
        return recordings.names
    by = [name for name in table if name != "modalities"]
    visits = table.groupby(by, sort=False, dropna=False).ngroup()
    numbers = visits.groupby([table["owner"], table["name"]]).rank(method="dense").astype(int)
    names = recordings.names.copy()
    for at in np.flatnonzero(namesakes | (names == "")):
        names[at] = f"{names[at]} ({numbers[at]})" if names[at] else str(numbers[at])
    return names


def _ranked(names: Names) -> tuple[np.ndarray, np.ndarray]:
    """The distinct names in natural order, and the place of each given one among them."""
    codes, distinct = pd.factorize(pd.Series(names))
    found = np.array(distinct, dtype=object)
    order = sorted(range(len(found)), key=lambda at: _natural_order(found[at]))
    return found[order], np.argsort(order)[codes]


def _natural_order(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if odd % 2 else part for odd, part in enumerate(parts)], name
