"""Any series as a network can learn it from few people: frame by frame, at every time scale."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import BaseEstimator

from neurodx.data.cohort import Cohort, Feature
from neurodx.errors import UserError, require_count, require_share
from neurodx.views.measures import Columns, with_columns
from neurodx.views.span import Span
from neurodx.views.statistics.framed import SHORTEST, Framer, coupling, each_channel

MOST_SCALES = 9  # 1, 2, 4 … 256 steps
WAVEFORMS_AT_ONCE = 1024


@dataclass
class Frames(BaseEstimator):
    """Measures each recording in overlapping frames, and cuts those into windows.

    Recordings are measured in stretches of one length, for shorter frames scatter more, and
    would betray a short recording. A long one gives no more windows than a short one.
    A waveform is a recording that gives one window.

    Parameters
    ----------
    frames, share
        How many frames a stretch has, and the share of it that each spans.
    length, step
        The frames in a window, and between the starts of two windows.
    scales : int, optional
        How many of the time scales 1, 2, 4 … are measured. None takes all that fit four times
        into a stretch, up to 256 steps.
    span : Span, optional
        The stretches. None takes them from the training recordings.
    """

    frames: int = 32
    share: float = 0.125
    length: int = 10
    step: int = 3
    scales: int | None = None
    span: Span | None = None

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
        span = Span(training.values.shape[1]) if training.waveform else self.span
        span = span or Span.of(training)
        scales = min(max(span.length // SHORTEST, 1).bit_length(), MOST_SCALES)
        return replace(self, scales=self.scales or scales, span=span)

    def __call__(self, cohort: Cohort) -> Cohort:
        fitted = self.fitted(cohort)
        scales, span = fitted.scales, fitted.span
        assert scales and span
        with np.errstate(all="ignore"):
            if cohort.waveform:
                return self._of_waveforms(cohort, scales)
            return cohort.per_recording(lambda apart: self._of_series(apart, scales, span))

    def _of_series(self, cohort: Cohort, scales: int, span: Span) -> Cohort:
        framer, windows = Framer(self.frames, self.share), []
        firsts = range(0, self.frames - self.length + 1, self.step)
        for rows in cohort.by_subject():
            # Each window has a stretch of its own, placed so that they cover the recording evenly.
            starts = np.linspace(0, span.starts(len(rows))[-1], len(firsts)).round().astype(int)
            starts, own = np.unique(starts, return_inverse=True)
            stretches = np.array([rows[start:][: span.length].T for start in starts])
            measures = _measures(stretches, cohort.features, framer, scales)
            frames = np.stack(list(measures.values()), axis=1, dtype=np.float32)
            windows.append(sliding_window_view(frames, self.length, axis=2)[own, :, firsts])
        transformed = replace(cohort, counts=np.full(len(cohort), len(firsts)), segment="window")
        return _with_frames(transformed, np.concatenate(windows), tuple(measures))

    def _of_waveforms(self, cohort: Cohort, scales: int) -> Cohort:
        framer, parts = Framer(self.length, self.share), []
        for start in range(0, len(cohort.values), WAVEFORMS_AT_ONCE):
            measures = each_channel(cohort.values[start:][:WAVEFORMS_AT_ONCE], framer, scales)
            parts.append(np.stack(list(measures.values()), axis=1, dtype=np.float32))
        return _with_frames(
            cohort, np.concatenate(parts), tuple(Feature(n, "", ()) for n in measures)
        )


def _measures(
    x: np.ndarray, channels: tuple[str, ...], frame: Framer, scales: int
) -> dict[Feature, np.ndarray]:
    """Stretch × channel × time goes in, and stretch × frame comes out for each measure."""
    measures = {
        Feature(f"{measure} of {name}", "", (name,)): each[at :: len(channels)]
        for measure, each in each_channel(np.concatenate(x), frame, scales).items()
        for at, name in enumerate(channels)
    }
    pairs = [coupling(each, frame, channels) for each in x]
    return measures | {name: np.array([each[name] for each in pairs]) for name in pairs[0]}


def _typical_length(cohort: Cohort) -> int:
    return cohort.values.shape[1] if cohort.waveform else int(np.median(cohort.apart().counts))


def _with_frames(cohort: Cohort, values: np.ndarray, features: tuple[Feature, ...]) -> Cohort:
    values[~np.isfinite(values)] = np.nan
    return with_columns(cohort, Columns(features, values))
