"""The label, the group and the covariates of the people whom some recordings are of."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from neurodx.data.eyes.recordings import PARTICIPANT, Recording
from neurodx.data.files.codes import without_marks
from neurodx.data.files.names import as_labels, find, require
from neurodx.data.files.numbers import place_of
from neurodx.data.people.labels import LabelsTable
from neurodx.data.people.naming import one_each
from neurodx.data.people.subjects import covariate_of
from neurodx.data.registers.naming import class_named
from neurodx.errors import UserError

_NAME_IT = (
    "Name it like C020, P003 or S008, or put it in a folder control, presymptomatic or sick, with "
    "no conflict between the two; or set data.labels to a table of subject and label, or "
    "data.pattern to find the label in names."
)


@dataclass(frozen=True)
class People:
    """Columns count for more than names: a table of labels overrules names and folders."""

    recordings: Sequence[Recording]
    table: LabelsTable | None

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(each.whose.subject for each in self.recordings))

    def labels(self, column: str) -> dict[str, str]:
        labels = self._in_recordings(column, "label")
        remedy = _NAME_IT
        if self.table and self.table.given is not None:
            labels, remedy = self.table.labels(self.names, labels), self.table.remedy
        else:
            unstated = [each for each in self.recordings if each.whose.subject not in labels]
            named = (
                (each.place, each.whose.subject, _class(each.whose.label)) for each in unstated
            )
            labels |= one_each(named, "label")
        self._require_each(labels, "label", remedy)
        return {subject: _class(label) for subject, label in labels.items()}

    def groups(self, column: str | None) -> dict[str, str] | None:
        stated = [(each.place, each.whose.subject, each.whose.group) for each in self.recordings]
        if column:
            cells, owners = self._cells(column, "group")
            places = (place_of(cells, at) for at in range(len(cells)))
            stated += zip(places, owners, as_labels(cells), strict=True)
        if not (groups := one_each(stated, "group")) and not column:
            return None
        remedy = "Fill it in; a person who belongs to none gets a group of their own."
        self._require_each(groups, "group", remedy)
        return groups

    def covariates(
        self, columns: Sequence[str], missing: Sequence[str], decimal: str | None
    ) -> pd.DataFrame:
        found = {}
        for name in columns:
            cells, owners = self._cells(name, "covariates")
            unmarked = without_marks(cells.to_frame(), missing)[name]
            found[name] = covariate_of(unmarked, owners, decimal)
        return pd.DataFrame(found)

    def refuse_shared_participants(self) -> None:
        """Tobii writes a file for each recording, and says only within it whose that is."""
        seen: dict[str, str] = {}
        for whose, place, facts in self.recordings:
            column = find(PARTICIPANT, facts)
            for name in set(as_labels(facts[column]).categories) - {""} if column else ():
                if (first := seen.setdefault(name, whose.subject)) != whose.subject:
                    raise UserError(
                        f"{place}: its {column} is '{name}', as is that of '{first}'. Join them "
                        f"with \"data.subject='{column}'\", or add data.distinct=true."
                    )

    def _in_recordings(self, column: str, what: str) -> dict[str, str]:
        stated = (
            (each.place, each.whose.subject, value.casefold())
            for each in self.recordings
            if (own := find(column, each.facts))
            for value in as_labels(each.facts[own]).categories
        )
        return one_each(stated, what)

    def _cells(self, column: str, setting: str) -> tuple[pd.Series, pd.Categorical]:
        """A column of the recordings and of the table of labels, and the subject of each cell."""
        tables = [(each.whose.subject, each.facts) for each in self.recordings]
        if self.table:
            cells, listed = self.table.cells, self.table.people
            tables += [
                (who, cells[listed == name]) for who, name in self.table.names(self.names).items()
            ]
        offered = {name: None for _, table in tables for name in table}
        require(
            column, offered, setting, self.table.path if self.table else self.recordings[0].place
        )
        parts = [(who, table[own]) for who, table in tables if (own := find(column, table))]
        owners = pd.Categorical([who for who, part in parts for _ in part])
        return pd.concat([part.astype(object) for _, part in parts]).rename(column), owners

    def _require_each(self, found: dict[str, str], what: str, remedy: str) -> None:
        for whose, place, _ in self.recordings:
            if whose.subject not in found:
                raise UserError(f"{place}: subject '{whose.subject}' has no {what}. {remedy}")


def _class(label: str) -> str:
    return class_named(label) or label.casefold()
