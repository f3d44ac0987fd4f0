"""What a fitted model takes: new people are read, cleaned and named as its own cohort was."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from itertools import combinations
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from neurodx.arguments import checked, require_kinds
from neurodx.data import prepared
from neurodx.data.cohort import Cohort
from neurodx.data.joining import joined
from neurodx.data.modalities import ONLY, links, recordings_of, within
from neurodx.data.reader import PLACES, Reader, existing
from neurodx.data.table import TableReader
from neurodx.errors import UserError
from neurodx.persistence.mlmodel import Column, request_columns
from neurodx.text.wording import listed, suggest

Source: TypeAlias = Cohort | pd.DataFrame | Path | str
People: TypeAlias = Source | Mapping[str, Source]  # by modality, if a model has several


@dataclass(frozen=True)
class Inputs:
    reader: Reader
    features: tuple[str, ...]
    units: tuple[str, ...]
    waveform: bool
    segment: str  # what a row is called
    one_row: bool  # each training case had a single one
    request: list[Column]  # the columns of a table that is sent to a server

    @classmethod
    def of(cls, training: Cohort) -> "Inputs":
        if training.parts:
            return JoinedInputs.of(training)
        reader = _without_places(training.reader or TableReader())
        return cls(
            reader,
            training.features,
            training.units,
            training.waveform,
            training.segment,
            one_row=bool(training.whole_counts.max() == 1),
            request=request_columns(reader, training),
        )

    @property
    def class_names(self) -> dict[str, str]:
        return dict(self.reader.class_names)

    @checked
    def read(self, people: People) -> Cohort:
        if isinstance(people, Mapping) or (isinstance(people, Cohort) and people.parts):
            raise UserError("This model has one modality. Give it that part alone.")
        if isinstance(people, Cohort):
            cohort = self.reader.conformed(people.with_features(self.features))
        elif isinstance(people, pd.DataFrame):
            cohort = self.reader.read_new(people, self.features)
        elif str(people).endswith(prepared.SUFFIX):
            cohort = self.reader.load(str(people)).with_features(self.features)
        else:
            cohort = self.reader.read_new(existing(people), self.features)
        return replace(cohort, units=self.units, waveform=self.waveform, segment=self.segment)

    def refuse_further_rows(self, cases: Cohort) -> None:
        if cases.withheld:
            cases = cases.take(~np.isin(cases.subjects, list(cases.withheld)))
        if self.one_row and cases.counts.max(initial=0) > 1:
            raise UserError(
                f"Subject '{cases.subjects[cases.counts.argmax()]}' has {cases.counts.max()} "
                "rows, and the model learned from one row a subject. Give each row its own "
                "subject, or for a score its own recording."
            )

    def with_settings(self, **settings: Any) -> Self:
        known = [each.name for each in fields(self.reader)]
        if unknown := settings.keys() - known:
            key = min(unknown)
            raise UserError(f"This model's reader has no setting '{key}'. {suggest(key, known)}")
        require_kinds(type(self.reader), settings)
        return replace(self, reader=replace(self.reader, **settings))

    def read_external(self, source: People, **settings: Any) -> Cohort:
        """People whose truth is known, for `read`. The reader's `settings` may differ for them."""
        if isinstance(source, Cohort):
            return replace(source)
        if isinstance(source, Mapping):
            return self.read(source)
        if isinstance(where := settings.get("where"), Mapping):  # It adds to the model's own.
            settings["where"] = {**(self.reader.settings.get("where") or {}), **where}
        reader = self.with_settings(**settings).reader
        if isinstance(source, pd.DataFrame):
            return reader.read_labelled(source, self.features)
        if str(source).endswith(prepared.SUFFIX) or source in ("simulated", "published"):
            return reader.load(str(source))
        return reader.read_labelled(existing(source), self.features)


@dataclass(frozen=True)
class JoinedInputs(Inputs):
    """Each part is read by its own reader. A person may bring any."""

    parts: dict[str, Inputs]

    @classmethod
    def of(cls, training: Cohort) -> Self:
        parts = {name: Inputs.of(each) for name, each in training.parts.items()}
        first, *others = parts.values()
        request = {
            str(column["name"]): column | ({"required": False} if others else {})
            for each in parts.values()
            for column in each.request
        }
        about = training.features, training.units, False, training.segment, False
        return cls(first.reader, *about, list(request.values()), parts)

    @property
    def class_names(self) -> dict[str, str]:
        return {n: full for each in self.parts.values() for n, full in each.class_names.items()}

    def read(self, people: People) -> Cohort:
        sources = self._sources(people)
        cohort = joined({name: _as_part(self.parts[name], own) for name, own in sources.items()})
        values = pd.DataFrame(cohort.values, columns=cohort.features).reindex(columns=self.features)
        return replace(cohort, values=values.to_numpy(), features=self.features, units=self.units)

    def with_settings(self, **settings: Any) -> Self:
        parts = {
            name: each.with_settings(**self._own(name, settings))
            for name, each in self.parts.items()
        }
        return replace(self, parts=parts, reader=next(iter(parts.values())).reader)

    def read_external(self, source: People, **settings: Any) -> Cohort:
        return joined(
            {
                name: self.parts[name].read_external(own, **self._own(name, settings))
                for name, own in self._sources(source).items()
            }
        )

    def _own(self, name: str, settings: dict[str, Any]) -> dict[str, Any]:
        """Those for all parts, and those under this one's name."""
        shared = {key: each for key, each in settings.items() if key not in self.parts}
        return shared | settings.get(name, {})

    def _sources(self, people: People) -> Mapping[str, Source]:
        if isinstance(people, Cohort) and people.parts:
            people = {name: within(each, people) for name, each in people.parts.items()}
        if isinstance(people, Mapping):
            if unknown := people.keys() - self.parts.keys():
                name = min(unknown)
                raise UserError(f"This model has no part '{name}'. {suggest(name, self.parts)}")
            if not people:
                raise UserError(f"Give any of {listed(self.parts)}.")
            return people
        if ONLY in self.parts:
            return {ONLY: people}
        if isinstance(people, Path | str):
            path = existing(people)
            entries = [path, *(sorted(path.iterdir()) if path.is_dir() else ())]
            stems = {entry.name.casefold().partition(".")[0]: entry for entry in entries}
            if named := {n: stems[n.casefold()] for n in self.parts if n.casefold() in stems}:
                return named
        return self._parts_in(people)

    def _parts_in(self, source: Source) -> dict[str, Source]:
        """Those whose columns it has. One table may hold several, and leave a person's empty."""
        found, causes = {}, {}
        for name, inputs in self.parts.items():
            own = source
            if isinstance(source, pd.DataFrame) and set(inputs.features) <= set(source):
                own = source.dropna(how="all", subset=list(inputs.features))
            try:
                found[name] = own, inputs.read(own).apart()
            except UserError as error:
                causes[name] = f"As {name}: {error}"
        if not found:
            raise UserError(f"This is none of the model's parts. {' '.join(causes.values())}")
        unused = {c for _, each in found.values() for c in each.uses}
        unused -= {c for _, each in found.values() for c in each.features}
        for name, cause in causes.items():
            if set() < unused.intersection(features := self.parts[name].features) < set(features):
                raise UserError(f"This has only some of a part's columns. {cause}")
        for first, second in combinations(found, 2):
            if _overlap(found[first][1], found[second][1]):
                raise UserError(
                    f"This could be {first} or {second}. Name the file or its folder after its "
                    f"part, or give {{'{first}': …}}."
                )
        return {name: own for name, (own, _) in found.items()}


def _as_part(inputs: Inputs, source: Source) -> Cohort:
    """A table of visits repeats, or leaves empty, what was measured once for a person."""
    cohort = inputs.read(source)
    if not inputs.one_row or cohort.whole_counts.max(initial=0) <= 1:
        return cohort
    own, rows = recordings_of(cohort), pd.DataFrame(cohort.values)
    of_rows = np.repeat(np.arange(len(own.counts)), own.counts)
    known = rows.notna().any(axis=1)
    kept = ~rows.assign(of=of_rows).duplicated() & (
        known | ~known.groupby(of_rows).transform("any")
    )
    cohort = replace(
        cohort,
        values=cohort.values[kept],
        counts=np.bincount(cohort.owners[kept]),
        recordings=own._replace(counts=np.bincount(of_rows[kept])),
    )
    inputs.refuse_further_rows(cohort.apart())
    return cohort


def _overlap(one: Cohort, other: Cohort) -> bool:
    """Whether two readers took the same columns of the same recording."""
    return bool(set(one.features) & set(other.features)) and len(links(one, other)[0]) > 0


def _without_places(reader: Reader) -> Reader:
    """Paths and addresses tell of people and machines. Only a table of labels' name is of use."""
    places = {each.name: each.default for each in fields(reader) if each.name in PLACES}
    if labels := vars(reader).get("labels"):
        places["labels"] = Path(labels).name
    return replace(reader, **places)
