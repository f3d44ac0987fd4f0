"""What a fitted model takes: new people are read, cleaned and named as its own cohort was."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from neurodx.data import prepared
from neurodx.data.cohort import Cohort
from neurodx.data.reader import PLACES, Reader, existing
from neurodx.data.table import TableReader
from neurodx.errors import UserError
from neurodx.persistence.mlmodel import Column, request_columns
from neurodx.text.wording import suggest

People: TypeAlias = Cohort | pd.DataFrame | Path | str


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
    def of(cls, training: Cohort) -> Self:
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

    def read(self, people: People) -> Cohort:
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
        for key in settings.keys() - known:
            raise UserError(f"This model's reader has no setting '{key}'. {suggest(key, known)}")
        return replace(self, reader=replace(self.reader, **settings))

    def read_external(self, source: People, **settings: Any) -> Cohort:
        """People whose truth is known, for `read`. The reader's `settings` may differ for them."""
        if isinstance(source, Cohort):
            return replace(source)
        reader = self.with_settings(**settings).reader
        if isinstance(source, pd.DataFrame):
            return reader.read_labelled(source, self.features)
        if str(source).endswith(prepared.SUFFIX) or source in ("simulated", "published"):
            return reader.load(str(source))
        return reader.read_labelled(existing(source), self.features)


def _without_places(reader: Reader) -> Reader:
    """Paths and addresses tell of people and machines. Only a table of labels' name is of use."""
    places = {each.name: each.default for each in fields(reader) if each.name in PLACES}
    if labels := vars(reader).get("labels"):
        places["labels"] = Path(labels).name
    return replace(reader, **places)
