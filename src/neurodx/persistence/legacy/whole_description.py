"""The description that models of neurodx 0.1.0 hold. It is kept so that they keep their answers."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from neurodx.data.cohort import Cohort, Feature
from neurodx.views.measures import Measures, one_row_each
from neurodx.views.statistics.basic import (
    SAME,
    coupling,
    dynamics,
    level_and_spread,
    outline,
    over_waveforms,
)


@dataclass(frozen=True)
class WholeDescription:
    """Of all of a subject's rows at once, so it betrays how many there are."""

    def __call__(self, cohort: Cohort) -> Cohort:
        return one_row_each(cohort, partial(_measure, cohort))


def _measure(cohort: Cohort, rows: np.ndarray) -> Measures:
    if cohort.waveform:
        each = level_and_spread(rows) | dynamics(rows) | outline(rows, cohort.features)
        return over_waveforms(each, cohort)
    x = np.ascontiguousarray(rows.T)
    measures = {
        Feature(f"{statistic} of {name}", own if unit == SAME else unit, (name,)): value
        for (statistic, unit), values in (level_and_spread(x) | dynamics(x)).items()
        for name, own, value in zip(cohort.features, cohort.units, values.tolist(), strict=True)
    }
    return measures | coupling(x, cohort)
