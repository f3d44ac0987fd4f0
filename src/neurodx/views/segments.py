"""The two plain views: a subject's rows as they are, and its series cut into windows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import numpy as np
from sklearn.base import BaseEstimator

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError, require_count
from neurodx.text.wording import suggest

View = Callable[[Cohort], Cohort]


@runtime_checkable
class ChecksCohorts(Protocol):
    def check(self, cohort: Cohort) -> None:
        """Refuse a cohort that this view cannot show, before any training."""


@runtime_checkable
class Adaptive(Protocol):
    def fitted(self, training: Cohort) -> View:
        """The view with settings, such as a length, that suit these training subjects."""


@dataclass
class Rows(BaseEstimator):
    """Each row is a segment, with all its features or with those named."""

    features: Sequence[str] | None = None

    def __call__(self, cohort: Cohort) -> Cohort:
        if self.features is None:
            return cohort
        for name in self.features:
            if name not in cohort.features:
                raise UserError(
                    f"model.view.features: the data has no feature '{name}'. "
                    + suggest(name, cohort.features)
                )
        return cohort.with_features(self.features)


@dataclass
class Windows(BaseEstimator):
    """Signals for a network: waveforms as they are, time steps as window × channel × time.

    No window crosses from one recording into another.
    """

    length: int = 32
    step: int = 8

    def __post_init__(self) -> None:
        require_count("model.view.length", self.length)
        require_count("model.view.step", self.step)

    def check(self, cohort: Cohort) -> None:
        typical = int(np.median(cohort.apart().counts))
        if not cohort.waveform and typical < self.length:
            raise UserError(
                f"A typical recording has {typical} rows, too few for windows of {self.length}. "
                "Lower model.view.length, or use a model that reads single rows (table_best)."
            )

    def __call__(self, cohort: Cohort) -> Cohort:
        return cohort if cohort.waveform else cohort.per_recording(self._windows)

    def _windows(self, cohort: Cohort) -> Cohort:
        counts = np.maximum(cohort.counts - self.length, 0) // self.step + 1
        owners = np.repeat(np.arange(len(cohort)), counts)
        firsts = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]) * self.step
        # A series shorter than one window starts over until it fills it.
        steps = (firsts[:, None] + np.arange(self.length)) % cohort.counts[owners, None]
        windows = cohort.values[cohort.starts[owners, None] + steps]
        return replace(cohort, values=windows.transpose(0, 2, 1), counts=counts, segment="window")
