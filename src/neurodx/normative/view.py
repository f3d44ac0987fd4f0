"""What norms are made of: a recording's measures in the field's words, and many finer ones."""

from dataclasses import dataclass, replace
from typing import Self

from neurodx.data.cohort import Block, Cohort
from neurodx.measures.recordings import RecordingMeasures
from neurodx.views.description import Description
from neurodx.views.measures import Columns, columns_of, with_columns


@dataclass(frozen=True)
class NormMeasures:
    """A row for each recording. The first block is that of `neurodx.measure`."""

    plain: RecordingMeasures | None = None  # None takes both from the cohort
    fine: Description | None = None

    def fitted(self, training: Cohort) -> Self:
        plain = self.plain or RecordingMeasures().fitted(training)
        if plain.kind == "columns":
            return replace(self, plain=plain)
        return replace(self, plain=plain, fine=self.fine or Description().fitted(training))

    def __call__(self, cohort: Cohort) -> Cohort:
        if self.plain is None:
            return self.fitted(cohort)(cohort)
        plain = self.plain(cohort)
        parts = [columns_of(plain)]
        if self.fine is not None:
            features, values = columns_of(cohort.per_recording(self.fine))
            further = [at for at, each in enumerate(features) if each.name not in plain.features]
            parts.append(Columns([features[at] for at in further], values[:, further]))
        blocks = tuple(Block(len(each.features)) for each in parts)
        return replace(with_columns(plain, Columns.joined(parts)), blocks=blocks)
