"""A description of each window: one recording gives many examples of how its owner varies."""

from dataclasses import dataclass, field, replace

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.views.description import Description
from neurodx.views.measures import columns_of, with_columns
from neurodx.views.segments import View, Windows


@dataclass
class DescribedWindows(Windows):
    description: View = field(default_factory=Description)

    def __call__(self, cohort: Cohort) -> Cohort:
        if cohort.waveform:
            raise UserError("Waveforms cannot be cut into described windows. Use table_best.")
        return super().__call__(cohort)

    def _windows(self, cohort: Cohort) -> Cohort:
        windows = super()._windows(cohort)
        # A series shorter than a window was looped to fill it. Here the rest is missing instead.
        looped = np.arange(self.length) >= cohort.counts[windows.owners, None]
        steps = np.where(looped[..., None], np.nan, windows.values.transpose(0, 2, 1))
        # The description takes each window for a subject.
        apart = replace(
            cohort,
            values=steps.reshape(-1, len(cohort.features)),
            counts=np.full(len(windows.values), self.length),
            subjects=cohort.subjects[windows.owners],
            labels=cohort.labels[windows.owners],
            groups=None,
        )
        rows = self.description(apart)
        return replace(with_columns(windows, columns_of(rows)), repairs=rows.repairs)
