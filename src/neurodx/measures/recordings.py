"""The measures of a recording. Each is of the whole recording, and of nothing else."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neurodx.data.cohort import Cohort, Feature
from neurodx.data.long import transformed_by
from neurodx.measures import saccades
from neurodx.stats.summaries import level_spread_and_step, mean, sample_deviation
from neurodx.views import gait_description
from neurodx.views.measures import Columns, columns_of, with_columns

SUMMARIES = ("mean", "standard deviation", "step-to-step change")
CELLS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class RecordingMeasures:
    """A view with a row for each recording: a few measures, in the field's own words.

    kind: one of KINDS. None takes it from the cohort.
    """

    kind: str | None = None

    def fitted(self, training: Cohort) -> Self:
        return replace(self, kind=self.kind or _kind_of(training))

    def __call__(self, cohort: Cohort) -> Cohort:
        measure = KINDS[self.kind or _kind_of(cohort)]

        def measured(recordings: Cohort) -> Cohort:
            with np.errstate(all="ignore"):
                features, values = measure(recordings)
            columns = Columns(features, np.where(np.isfinite(values), values, np.nan))
            counts = np.ones(len(recordings), dtype=int)
            return replace(with_columns(recordings, columns), counts=counts)

        segment = "subject" if cohort.recordings is None else "recording"
        return replace(cohort.per_recording(measured), segment=segment)


def as_recorded(cohort: Cohort) -> Cohort:
    """Each recording's measures at its own rate. A model sees them at the cohort's."""
    view = RecordingMeasures().fitted(cohort)
    measured = transformed_by(view, cohort)
    if view.kind != "series" or cohort.rate is None:
        return measured
    values = measured.values.reshape(-1, len(cohort.features), len(SUMMARIES)).copy()
    rates = np.full(len(values), cohort.rate)
    for at, own in enumerate(cohort.as_recorded or ()):
        rates[at] = own.rate or np.nan
        if own.summaries:
            values[at] = [own.summaries[name] for name in cohort.features]
    # A step is twice as long at half the rate.
    values[..., -1] *= rates[:, None]
    features = list(columns_of(measured).features)
    features[len(SUMMARIES) - 1 :: len(SUMMARIES)] = [
        Feature(f"change per second of {name}", f"{unit}/s" if unit else "", (name,))
        for name, unit in zip(cohort.features, cohort.units, strict=True)
    ]
    return with_columns(measured, Columns(features, values.reshape(len(values), -1)))


def _kind_of(cohort: Cohort) -> str:
    if cohort.saccades is not None:
        return "saccades"
    if cohort.waveform:
        return "scaled saccades" if cohort.segment == "saccade" else "waveforms"
    if cohort.apart().whole_counts.max() == 1:
        return "columns"
    return "walks" if set(gait_description.COLUMNS) <= set(cohort.features) else "series"


def _columns(recordings: Cohort) -> Columns:
    """A new person may bring several rows."""
    return columns_of(recordings)._replace(values=_summaries(recordings)[..., 0])


def _series(recordings: Cohort) -> Columns:
    features = [
        Feature(f"{summary} of {name}", unit, (name,))
        for name, unit in zip(recordings.features, recordings.units, strict=True)
        for summary in SUMMARIES
    ]
    return Columns(features, _summaries(recordings).reshape(len(recordings), -1))


def _summaries(recordings: Cohort) -> np.ndarray:
    """Recording × feature × summary. Recordings of one length are measured together."""
    found = np.empty((len(recordings), len(recordings.features), len(SUMMARIES)))
    for length in np.unique(recordings.counts):
        alike = np.flatnonzero(recordings.counts == length)
        cells = len(alike) * length * len(recordings.features)
        for some in np.array_split(alike, min(cells // CELLS_AT_ONCE + 1, len(alike))):
            rows = recordings.values[recordings.starts[some, None] + np.arange(length)]
            found[some] = level_spread_and_step(rows.mT)
    return found


def _waveforms(recordings: Cohort) -> Columns:
    """Each waveform is a series, and a recording has the mean of its waveforms' measures."""
    unit = recordings.units[0]
    features = [Feature(f"{each} of a waveform", unit, ()) for each in SUMMARIES]
    values = [mean(level_spread_and_step(rows).T) for rows in recordings.by_subject()]
    return Columns(features, np.array(values))


def _walks(recordings: Cohort) -> Columns:
    """The gait measures, and the coefficients of variation that most papers report."""
    gait = columns_of(gait_description.GaitDescription()(recordings))
    variation = {}
    for (name, unit), feet in gait_description.PHASES.items():
        if unit == "s":
            walks = recordings.with_features(feet).by_subject()
            shares = [mean(sample_deviation(walk.T) / mean(walk.T)) for walk in walks]
            variation[Feature(f"CV of {name}", "%", feet)] = 100 * np.array(shares)
    return Columns.joined([gait, Columns.of(variation)])


KINDS: dict[str, Callable[[Cohort], Columns]] = {
    "columns": _columns,
    "series": _series,
    "waveforms": _waveforms,
    "walks": _walks,
    "saccades": saccades.of_traces,
    "scaled saccades": saccades.of_scaled,
}
