"""Any series as a network can learn it from few people: frame by frame, at every time scale."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import BaseEstimator

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError, require_count, require_share
from neurodx.views.frame_measures import SHORTEST, Framer, coupling, each_channel

MOST_SCALES = 9  # 1, 2, 4 … 256 steps
WAVEFORMS_AT_ONCE = 1024


@dataclass
class Frames(BaseEstimator):
    """Measures each recording in overlapping frames, and cuts those into windows.

    A frame is a share of its recording, so a long one gives no more windows than a short one.
    A waveform is a recording that gives one window.

    Parameters
    ----------
    frames, share
        How many frames a recording has, and the share of it that each spans.
    length, step
        The frames in a window, and between the starts of two windows.
    scales : int, optional
        How many of the time scales 1, 2, 4 … are measured. None takes all that fit four times
        into a typical training recording, up to 256 steps.
    """

    frames: int = 32
    share: float = 0.125
    length: int = 10
    step: int = 3
    scales: int | None = None

    def __post_init__(self) -> None:
        require_share("model.view.share", self.share)
        require_count("model.view.length", self.length)
        require_count("model.view.step", self.step)
        require_count("model.view.frames", self.frames, least=self.length)
        if self.scales is not None:
            require_count("model.view.scales", self.scales)

    def check(self, cohort: Cohort) -> None:
        if (typical := _typical_length(cohort)) < 2 * SHORTEST:
            raise UserError(
                f"A typical recording has {typical} steps, and the network needs series of "
                f"{2 * SHORTEST} or more. Use a model that reads single rows (table_best)."
            )

    def fitted(self, training: Cohort) -> Self:
        scales = (_typical_length(training) // SHORTEST).bit_length()
        return replace(self, scales=self.scales or min(scales, MOST_SCALES))

    def __call__(self, cohort: Cohort) -> Cohort:
        scales = self.fitted(cohort).scales
        assert scales is not None
        with np.errstate(all="ignore"):
            if cohort.waveform:
                return self._of_waveforms(cohort, scales)
            return cohort.per_recording(lambda apart: self._of_series(apart, scales))

    def _of_series(self, cohort: Cohort, scales: int) -> Cohort:
        framer, recordings = Framer(self.frames, self.share), []
        for rows in cohort.by_subject():
            series = np.ascontiguousarray(rows.T)
            measures = {
                f"{measure} of {name}": values
                for measure, each in each_channel(series, framer, scales).items()
                for name, values in zip(cohort.features, each, strict=True)
            }
            measures |= coupling(series, framer, cohort.features)
            recordings.append(np.array(list(measures.values()), np.float32))
        windows = sliding_window_view(np.array(recordings), self.length, axis=2)[:, :, :: self.step]
        values = np.concatenate(windows.swapaxes(1, 2))  # window × measure × frame
        counts = np.full(len(cohort), windows.shape[2])
        return _seen(replace(cohort, counts=counts, segment="window"), values, tuple(measures))

    def _of_waveforms(self, cohort: Cohort, scales: int) -> Cohort:
        framer, parts = Framer(self.length, self.share), []
        for start in range(0, len(cohort.values), WAVEFORMS_AT_ONCE):
            measures = each_channel(cohort.values[start:][:WAVEFORMS_AT_ONCE], framer, scales)
            parts.append(np.stack(list(measures.values()), axis=1, dtype=np.float32))
        return _seen(replace(cohort, waveform=False), np.concatenate(parts), tuple(measures))


def _typical_length(cohort: Cohort) -> int:
    return cohort.values.shape[1] if cohort.waveform else int(np.median(cohort.apart().counts))


def _seen(cohort: Cohort, values: np.ndarray, names: tuple[str, ...]) -> Cohort:
    values[~np.isfinite(values)] = np.nan
    return replace(cohort, values=values, features=names, units=("",) * len(names))
