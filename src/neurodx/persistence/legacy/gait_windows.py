"""Windows of strides for a network, which stored models and configs name. New ones use Frames."""

from dataclasses import dataclass, replace

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.stats.summaries import mean, median
from neurodx.views.gait_description import PHASES, SWING, phases
from neurodx.views.segments import Windows

CHANNELS = (
    *(f"log {kind}{name}" for kind in ("", "change in ", "deviation of ") for name, _ in PHASES),
    "swing asymmetry",
)
FLOOR = 0.005  # of the median: about what a foot switch resolves, and it keeps the log finite


@dataclass
class GaitWindows(Windows):
    """No channel tells left from right, nor when in the walk a stride was taken."""

    def __call__(self, cohort: Cohort) -> Cohort:
        return phases(cohort).per_recording(self._windows)

    def _windows(self, cohort: Cohort) -> Cohort:
        with np.errstate(all="ignore"):
            values = np.hstack([_channels(rows) for rows in cohort.by_subject()]).T
        values[~np.isfinite(values)] = np.nan
        units = ("",) * len(CHANNELS)
        return super()._windows(replace(cohort, values=values, features=CHANNELS, units=units))


def _channels(recording: np.ndarray) -> np.ndarray:
    """Stride × column in, channel × stride out."""
    x = recording.T.reshape(len(PHASES), 2, -1)  # phase × foot × stride
    relative = x / median(x)[..., None]
    # The first stride has none before it, and is compared with the second.
    change = np.diff(np.pad(relative, [(0, 0), (0, 0), (1, 0)], mode="reflect"))
    sizes = np.concatenate([x, np.abs(change) + FLOOR, np.abs(relative - 1) + FLOOR])
    asymmetry = np.log(x[SWING, 0]) - np.log(x[SWING, 1])
    longer_side = np.sign(median(asymmetry) or mean(asymmetry))
    return np.vstack([np.log(mean(sizes.swapaxes(1, 2))), longer_side * asymmetry])
