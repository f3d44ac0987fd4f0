"""The manifest: whose each row of a source is, and what is known of its subject and recording."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort, Gathered, Recordings, gathered
from neurodx.data.columns import MEASUREMENT, UNUSED, Role, Use, Uses, ask, notes_on, setting
from neurodx.data.files.codes import USUAL_CODES, codes_in, without_marks
from neurodx.data.files.columns import stacked
from neurodx.data.files.names import find, key, require
from neurodx.data.files.numbers import place_of
from neurodx.data.files.tables import Table
from neurodx.data.meanings import Meaning, meaning_of
from neurodx.data.people import covariates, guards, subjects
from neurodx.data.people.choosing import Choice, chosen
from neurodx.data.people.labels import labels_of, no_column, why_unlabelled
from neurodx.data.people.recordings import NOUNS, RowRecordings, row_recordings
from neurodx.data.people.settings import People, Purpose
from neurodx.data.people.source import Rows, Source
from neurodx.data.people.subjects import LabelsTable, column_in
from neurodx.data.recorded import Recorded, with_how_recorded
from neurodx.data.structure import Units
from neurodx.errors import UserError


@dataclass(frozen=True)
class Manifest:
    place: str
    tables: dict[Path, Table]
    cells: pd.DataFrame  # of all files, indexed by file and row
    owners: pd.Categorical
    recordings: RowRecordings
    gathered: Gathered  # the rows in the cohort's order
    target: str | None
    labels: dict[str, str]
    unlabelled: dict[str, str]
    groups: dict[str, str]
    kept: np.ndarray  # the position of each chosen row among all that were loaded
    choice: Choice
    people: People
    purpose: Purpose
    columns: Sequence[str]  # all that the files have
    uses: Uses  # of those that have a role so far
    covariates: dict[str, pd.Series] = field(default_factory=dict)  # by subject
    row_covariates: dict[str, pd.Series] = field(default_factory=dict)

    @cached_property
    def recording_numbers(self) -> np.ndarray:
        """For each row, the position of its recording in the cohort."""
        order, _, counts, recordings = self.gathered
        counts = counts if recordings is None else recordings.counts
        numbers = np.empty(len(order), dtype=int)
        numbers[order] = np.repeat(np.arange(len(counts)), counts)
        return numbers

    @cached_property
    def by_person(self) -> Units:
        return Units(self.gathered.order, self.gathered.counts)

    @cached_property
    def by_recording(self) -> Units:
        order, _, _, recordings = self.gathered
        return self.by_person if recordings is None else Units(order, recordings.counts)

    @property
    def subjects(self) -> np.ndarray:
        return self.gathered.subjects

    def classes(self, names: Iterable[str]) -> dict[str, np.ndarray]:
        """For each class, a mask of those of these people who are in it."""
        labels = np.array([self.labels.get(name, "") for name in names], dtype=object)
        return {label: labels == label for label in sorted(set(labels) - {""})}

    def take(self, rows: np.ndarray) -> Self:
        """The rows at these positions, which may repeat."""
        owners = self.owners.take(rows)
        taken = (None if each is None else each.take(rows) for each in self.recordings)
        recordings = RowRecordings(*taken)
        return replace(
            self,
            cells=self.cells.take(rows),
            owners=owners,
            recordings=recordings,
            gathered=gathered(pd.Series(owners), *recordings),
            row_covariates={name: each.take(rows) for name, each in self.row_covariates.items()},
        )

    def with_covariates(self, names: Iterable[str]) -> Self:
        """With those of these columns that the data has."""
        columns = {name: column_in(self.cells, name) for name in names}
        rows = {
            name: subjects.covariate_values(column, self.people)
            for name, column in columns.items()
            if column is not None
        }
        firsts = {name: subjects.first_of_each(each, self.owners) for name, each in rows.items()}
        return replace(
            self, covariates=self.covariates | firsts, row_covariates=self.row_covariates | rows
        )

    def with_uses(self, decided: Mapping[str, Use]) -> Self:
        """With a reader's own, and the covariates among the columns that it has passed over."""
        uses, classes = self.uses | dict(decided), self.classes(self.subjects)
        for name in self.cells.columns.difference(list(uses), sort=False):
            if self.purpose is not Purpose.PREDICTION:
                values = subjects.covariate_values(self.cells[name], self.people)
                use = covariates.beside(name, values, self.by_person, self.by_recording, classes)
                uses[name] = use or UNUSED
            elif (meaning := meaning_of(name)) in (Meaning.AGE, Meaning.SEX):
                uses[name] = covariates.named(Role.COVARIATE, meaning)
        found = [name for name in uses if uses[name].role == Role.COVARIATE]
        unread = [name for name in found if not find(name, self.covariates)]
        uses = {name: uses.get(name, UNUSED) for name in self.columns} | uses
        return replace(self.with_covariates(unread), uses=uses)

    def _about_codes(self) -> list[str]:
        """An age of 999 would spoil every check. A dose may well lie far from the others."""
        columns = {name: each.to_numpy() for name, each in self.covariates.items()}
        if self.target and self.recordings.scores is not None:
            columns[self.target] = self.recordings.scores
        return [
            f"{code:g} in column '{name}' looks like a code. If it means missing, add "
            f"{setting('missing', [f'{name}:{code:g}'])}; or drop the column."
            for name, values in columns.items()
            if values.dtype.kind == "f"
            for code in np.intersect1d(codes_in(values), USUAL_CODES)[:1]
        ]

    def cohort(
        self,
        values: np.ndarray | list[np.ndarray],
        features: Sequence[str],
        uses: Mapping[str, Use] | None = None,
        questions: Sequence[str] = (),
        recorded: Sequence[Recorded] = (),
        **details: Any,
    ) -> Cohort:
        """`values` has a segment for each row, or is a list of the columns.

        It stops with the reader's `questions` and its own. Without `uses`, the columns that the
        reader has used are those named as its features.
        """
        if uses is None:
            own = set(map(key, features))
            uses = {name: MEASUREMENT for name in self.cells if key(name) in own}
        known = self.with_uses(uses)
        order = self.by_person.order_or_all
        ordered = stacked(values, order) if isinstance(values, list) else values[order]
        cohort = known._cohort(ordered, features, **details)
        if self.purpose is Purpose.PREDICTION:
            return cohort
        questions = [*questions, *known._about_codes()]
        if self.purpose is Purpose.TRAINING:
            questions += covariates.about_pairs(known.uses, self.people)
        if not self.people.distinct:
            questions = [*guards.about_takes(cohort), *questions]
        ask(questions, self.place)
        cohort = replace(cohort, notes=(*cohort.notes, *notes_on(known.uses)))
        return with_how_recorded(cohort, recorded)

    def _cohort(self, values: np.ndarray, features: Sequence[str], **details: Any) -> Cohort:
        _, names, counts, recordings = self.gathered
        groups = None
        if len(self.groups) == len(names):
            groups = np.array([self.groups[name] for name in names], dtype=object)
        known = pd.DataFrame(self.covariates).reindex(names)
        described = [name for name in known if find(name, self.people.describe)]
        details["notes"] = (*self.choice.notes, *details.get("notes", ()))
        return Cohort(
            values=np.require(values, np.float64, ["C", "W"]),
            counts=counts,
            subjects=names,
            labels=np.array([self.labels.get(name, "") for name in names], dtype=object),
            classes=tuple(sorted(set(self.labels.values()), key=str.casefold)),
            features=tuple(features),
            units=("",) * len(features),
            covariates=known.drop(columns=described),
            described=known[described],
            uses=self.uses,
            left_out=self.choice.left_out,
            withheld=self.choice.withheld,
            where=self.choice.where or None,
            recordings=recordings and self._with_own_covariates(recordings),
            target=self.target,
            unlabelled=self.unlabelled,
            groups=groups,
            **details,
        )

    def _with_own_covariates(self, recordings: Recordings) -> Recordings:
        """Those that differ between the recordings of a person, as their age may."""
        own = {}
        for name, values in self.row_covariates.items():
            firsts = values.groupby(self.recording_numbers).first()
            differs = firsts.groupby(recordings.owners).nunique().max() > 1
            if differs and not find(name, self.people.describe):
                own[name] = firsts
        return recordings._replace(covariates=pd.DataFrame(own)) if own else recordings


def manifest_of(source: Source, people: People, purpose: Purpose) -> Manifest:
    """Of the rows that the settings keep."""
    rows, choice = chosen(Rows.of(source, people, purpose), people, purpose)
    source, cells, entries, owners = rows.source, rows.cells, rows.entries, rows.owners
    place, columns = str(source.root), list(dict.fromkeys([*cells, *source.other_columns]))
    table = source.labels or source.described
    recordings, visits = row_recordings(cells, owners, rows.in_names, table, people)
    new = purpose is Purpose.PREDICTION
    labels = labels_of(rows, people, purpose)
    manifest = Manifest(
        place,
        source.tables,
        without_marks(cells, people.missing),
        owners,
        recordings,
        gathered(pd.Series(owners), *recordings),
        target=None if recordings.scores is None else people.target or "score",
        labels=labels,
        unlabelled={} if new else why_unlabelled(rows, labels, columns, people),
        groups={} if new else _groups(cells, owners, rows.in_names.get("group"), table, people),
        kept=rows.kept,
        choice=choice,
        people=people,
        purpose=purpose,
        columns=columns,
        uses=covariates.by_settings(columns, people),
    )
    if source.described:
        manifest = _with_listed_covariates(manifest, source.described, None, ())
    if source.labels:
        listed = _listed_uses(manifest, source.labels)
        found = [name for name, use in listed.items() if use.role == Role.COVARIATE]
        manifest = _with_listed_covariates(manifest, source.labels, visits, found)
        manifest = replace(manifest, uses=listed | manifest.uses)
    manifest = manifest.with_covariates(people.known_columns)

    if purpose is Purpose.TRAINING:
        _require_what_is_named(manifest, entries, columns, table, people)
    return manifest


def _groups(
    cells: pd.DataFrame,
    owners: pd.Categorical,
    in_names: pd.Series | None,
    table: LabelsTable | None,
    people: People,
) -> dict[str, str]:
    """A column, the pattern and the table of labels must agree."""
    groups: dict[str, str] = {}
    sources = [each for each in (column_in(cells, people.group), in_names) if each is not None]
    if sources:
        repeated = owners.take(np.tile(np.arange(len(owners)), len(sources)))
        groups = subjects.stated(pd.concat(sources), repeated, "group")
    if table and (column := column_in(table.cells, people.group)) is not None:
        listed = subjects.stated(column, table.owners, "group")
        in_table = table.by_subject(listed, owners.categories)
        groups = subjects.reconciled(groups, in_table, "group", table.path)
    return groups


def _listed_uses(manifest: Manifest, table: LabelsTable) -> Uses:
    """Of the columns that only the table of labels has."""
    people, everyone = manifest.people, gathered(pd.Series(table.owners))
    own = [name for name in table.cells if not find(name, manifest.columns)]
    uses, persons = covariates.by_settings(own, people), Units(everyone.order, everyone.counts)
    spelled = {there: here for here, there in table.names(manifest.subjects).items()}
    classes = manifest.classes(spelled.get(name, "") for name in everyone.subjects)
    visits = Units(everyone.order, np.ones(len(table.cells), dtype=int))
    for name, cells in without_marks(table.cells[own], people.missing).items():
        if name not in uses:
            values = subjects.covariate_values(cells, people)
            uses[name] = covariates.beside(name, values, persons, visits, classes) or UNUSED
    return uses


def _with_listed_covariates(
    manifest: Manifest, table: LabelsTable, visits: np.ndarray | None, found: Sequence[str]
) -> Manifest:
    """`visits` has each row's position in the table, where that has a row for each visit."""
    people, everyone = manifest.people, manifest.owners.categories
    names = pd.Series(table.names(everyone), everyone, dtype=object)
    cells = without_marks(table.cells, people.missing)
    by_subject, by_row = dict(manifest.covariates), dict(manifest.row_covariates)
    for name in (*people.known_columns, *(n for n in found if not find(n, people.known_columns))):
        if (column := column_in(cells, name)) is not None:
            values = subjects.covariate_values(column, people)
            by_subject[name] = names.map(subjects.first_of_each(values, table.owners))
            if visits is not None:
                by_row[name] = values.reindex(visits)
    return replace(manifest, covariates=by_subject, row_covariates=by_row)


def _require_what_is_named(
    manifest: Manifest,
    entries: pd.DataFrame,
    in_data: list[str],
    table: LabelsTable | None,
    people: People,
) -> None:
    cells, place = manifest.cells, manifest.place
    columns = [*in_data, *(table.cells if table else ())]
    label_is_named = people.label not in (None, People.label)
    if label_is_named and not manifest.labels and not find(str(people.label), columns):
        raise UserError(no_column(in_data, table, people, place))
    if people.recording:
        by_pattern = manifest.recordings.names is not None
        require(people.recording, columns if by_pattern else in_data, "recording", place)
    for part in ("group", *NOUNS):
        if getattr(people, part) and not people.in_pattern(part):
            require(getattr(people, part), columns, part, place)
    for option in ("covariates", "describe"):
        for name in getattr(people, option):
            if not find(name, manifest.covariates):
                require(name, columns, option, place)

    lacking = ~entries["subject"].isin(list(manifest.groups))
    if (people.group or people.in_pattern("group")) and lacking.any():
        at = lacking.argmax()
        raise UserError(
            f"{place_of(entries, at)}: subject '{entries['subject'].iloc[at]}' has no group. "
            "Fill it in; a person who belongs to none gets a group of their own."
        )
    modalities = manifest.recordings.modalities
    if modalities is not None and (lacking := modalities == "").any():
        raise UserError(
            f"{place_of(cells, lacking.argmax())}: the modality is empty. Give every row its own."
        )
