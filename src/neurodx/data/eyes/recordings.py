"""A table of samples as recordings: whose each is, and the saccades in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from neurodx.data.files.folders import located
from neurodx.data.files.grid import INDEX
from neurodx.data.files.names import as_names, find, require
from neurodx.data.people import strangers, subjects
from neurodx.data.people.naming import Whose, whose_files, whose_name
from neurodx.data.registers.naming import label_of

# The columns by which Tobii and Pupil Labs part the recordings of one file.
PARTICIPANT, _RECORDINGS = "Participant name", ("Recording name", "recording id")


class Recording(NamedTuple):
    whose: Whose  # by its names
    place: str
    facts: pd.DataFrame  # the distinct rows of the columns that tell of the person


class File(NamedTuple):
    place: str
    path: Path  # as it is named
    source: Path
    whose: Whose  # by that name


@dataclass(frozen=True)
class Parting:
    """The settings are those of conf/data/eye_traces.yaml."""

    subject: str
    recording: str | None
    pattern: str | None
    facts: Sequence[str]  # the columns for the label, the group and the covariates
    training: bool

    def recordings(
        self, cells: pd.DataFrame, file: File
    ) -> Iterator[tuple[Recording, pd.DataFrame]]:
        """Each recording, and its samples. A table that names nobody is one person's."""
        table = located({file.place: cells})
        people = find(self.subject, table) or _with_several(table, [PARTICIPANT])
        trials = self._trials(table, file)
        facts = [name for name in table if find(name, [*self.facts, PARTICIPANT])]
        if not people:
            self._require_one_person(table, file)
        nameless = pd.Series("", table.index)
        owners = subjects.owners_of(table[people]) if people else as_names(nameless)
        parts = as_names(table[trials] if trials else nameless)
        known = {people, trials, *facts}
        samples = table[[name for name in table if not (name in known or name.startswith(INDEX))]]

        for (owner, part), rows in samples.groupby([owners, parts], sort=False).indices.items():
            alone = len(owners.categories) == 1
            whose = self._in_column(owner, file, alone) if people else file.whose
            whose = whose._replace(recording=f"{whose.recording} {part}".strip())
            within = ", ".join(filter(None, [owner, part]))
            place = f"{file.place} ({within})" if within else file.place
            told = table[facts].iloc[rows if facts else rows[:1]].drop_duplicates()
            yield Recording(whose, place, told), samples.iloc[rows]

    def _trials(self, table: pd.DataFrame, file: File) -> str | None:
        if not self.recording:
            return _with_several(table, _RECORDINGS)
        if self.training:
            return require(str(self.recording), table, "recording", file.place)
        return find(str(self.recording), table)

    def _require_one_person(self, table: pd.DataFrame, file: File) -> None:
        """And that the pattern, which has no column to look in, fits the file's name."""
        blocks = [name for name in table if not table[name].is_unique]  # nobody is one sample
        strangers.refuse_several_people(table[blocks], file.place, self.subject)
        whose_files([file.path], file.source, lambda _: file.whose, self.pattern, self.training)

    def _in_column(self, owner: str, file: File, alone: bool) -> Whose:
        """A name in a column counts for more than the file's."""
        whose = Whose(owner)
        if self.pattern:
            whose = whose_name(owner, file.path, file.source, self.pattern, self.training)
        by_file = file.whose.label if alone else ""
        by_name = label_of(owner) if owner != file.whose.subject else ""
        return whose._replace(label=whose.label or by_file or by_name)


def _with_several(table: pd.DataFrame, names: Sequence[str]) -> str | None:
    columns = (column for name in names if (column := find(name, table)))
    return next((column for column in columns if table[column].nunique() > 1), None)
