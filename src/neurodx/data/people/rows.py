"""Whose each row is, by its subject's name, its file's name and `data.pattern`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.files.names import as_names
from neurodx.data.files.numbers import place_of
from neurodx.data.people import subjects
from neurodx.data.people.naming import Whose, whose_name
from neurodx.errors import UserError


@dataclass(frozen=True)
class WhoseRows:
    owners: pd.Categorical
    in_names: dict[str, pd.Series]  # for each row, the label, recording and group that names give

    def stated(
        self, part: str, column: pd.Series | None, changes: str = "refuse"
    ) -> dict[str, str]:
        """Each subject's label or group. A column and the names must agree."""
        sources = [each for each in (column, self.in_names.get(part)) if each is not None]
        if not sources:
            return {}
        if len(sources) == 1:
            return subjects.stated(sources[0], self.owners, part, changes)
        twice = self.owners.take(np.tile(np.arange(len(self.owners)), 2))
        both = pd.concat([each.astype(object) for each in sources])
        return subjects.stated(both, twice, part, changes)

    def recordings(self, column: pd.Series | None) -> pd.Categorical | None:
        """A column may part further what the names have parted."""
        named = self.in_names.get("recording")
        if column is None or list((parts := as_names(column)).categories) == [""]:
            return None if named is None else as_names(named)
        if "" in parts.categories:
            place = place_of(column, np.argmax(parts == ""))
            raise UserError(f"{place}: the recording is empty. Give every row its recording.")
        if named is None:
            return parts
        return as_names(named.astype("str") + " " + np.asarray(parts))


def whose_rows(
    names: pd.Series, files: Mapping[Path, Whose], source: Path, pattern: str | None, training: bool
) -> WhoseRows:
    """`names` is the subject column. `files` are those that had none, and were named already."""
    owners = subjects.owners_of(names)
    if not pattern:
        return WhoseRows(owners, {})
    pairs = names.index.codes[0].astype(np.int64) * len(owners.categories) + owners.codes
    _, firsts, positions = np.unique(pairs, return_index=True, return_inverse=True)
    people = []
    for (file, _), name in zip(names.index[firsts], owners[firsts], strict=True):
        path = Path(file)
        people.append(files.get(path) or whose_name(name, path, source, pattern, training))
    found = pd.DataFrame(people)
    # Names with one row each are takes of one sitting, unless the pattern calls them recordings.
    if len(people) == len(names) and "?P<recording>" not in pattern:
        found["recording"] = ""
    in_names = {
        part: pd.Series(pd.Categorical(values).take(positions), names.index)
        for part, values in found.items()
        if values.ne("").any()
    }
    return WhoseRows(subjects.owners_of(in_names.pop("subject")), in_names)
