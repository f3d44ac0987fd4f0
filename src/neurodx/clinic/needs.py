"""What a model needs of a new person. Nothing else in this package knows its readers."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from neurodx.data.cohort import Cohort
from neurodx.data.modalities import ONLY
from neurodx.data.people.settings import People
from neurodx.data.reader import Layout
from neurodx.estimators.base import SubjectEstimator
from neurodx.estimators.inputs import Inputs, JoinedInputs


@dataclass(frozen=True)
class Part:
    """One kind of file. Of several, a person may bring any."""

    name: str
    inputs: Inputs

    @property
    def layout(self) -> Layout | None:
        return self.inputs.reader.layout(self.inputs.features)

    @property
    def people(self) -> People | None:
        """A reader of the user's own may have none of these settings."""
        reader = self.inputs.reader
        return reader if isinstance(reader, People) else None

    @property
    def columns(self) -> list[tuple[list[str], str]]:
        """The needed ones. Neighbours that hold the same stand together."""
        columns = self.layout.columns if self.layout else dict.fromkeys(self.inputs.features, "")
        return [(list(names), holds) for holds, names in groupby(columns, columns.__getitem__)]


def parts_of(model: SubjectEstimator) -> list[Part]:
    inputs = model.inputs_
    parts = inputs.parts if isinstance(inputs, JoinedInputs) else {ONLY: inputs}
    return [Part(*each) for each in parts.items()]


def read(model: SubjectEstimator, sources: Mapping[str, Path], person: str) -> Cohort:
    """`sources` has a file or a folder for each part that was brought, by the part's name."""
    if person:
        model = copy(model)
        model.inputs_ = model.inputs_.with_settings(person=person)
    return model.read(sources.get(ONLY, sources))
