"""The measures of a window that can be put in words."""

import re
from dataclasses import replace

import numpy as np

from neurodx.data.cohort import Cohort, Feature
from neurodx.views.measures import Columns, columns_of
from neurodx.views.statistics.basic import (
    SAME,
    Statistics,
    coupling,
    dynamics,
    level_and_spread,
    outline,
    over_waveforms,
    winsorised_mean,
)
from neurodx.views.statistics.scales import lags, over_time_scales

FEWEST_FOR_SERIES = 30  # rows; of fewer, measures of rhythm and shape are mostly noise
MOST_SCALES = 512  # channels × time scales
MOST_CHANNELS = 500  # beyond them, only level and spread are measured


def is_few_rows(cohort: Cohort, length: int) -> bool:
    """Such as three vowels or twenty tasks: several measurements, but no series."""
    return not cohort.waveform and 1 < length < FEWEST_FOR_SERIES


def readable(cohort: Cohort, windows: np.ndarray) -> Columns:
    """`windows` is window × feature × time."""
    if cohort.waveform:
        return _waveforms(cohort, windows)
    _, channels, length = windows.shape
    if length == 1:
        return columns_of(cohort)._replace(values=windows[..., 0])
    x = windows.reshape(-1, length)
    series = length >= FEWEST_FOR_SERIES and channels <= MOST_CHANNELS
    basic = winsorised_mean(x) if is_few_rows(cohort, length) else {}
    basic |= level_and_spread(x) | (dynamics(x, cohort.rate) if series else {})
    families = [{(name + " of {}", unit): values} for (name, unit), values in basic.items()]
    if series and channels * len(lags(length)) <= MOST_SCALES:
        families += over_time_scales(x, cohort.rate)
    parts = [_of_channels(cohort, family) for family in families]
    if series and channels > 1:
        parts.append(Columns.of(coupling(windows.swapaxes(0, 1), _with_stated_units(cohort))))
    return Columns.joined(parts)


def _of_channels(cohort: Cohort, family: Statistics) -> Columns:
    """A channel's like measures lie side by side, where the ensemble pools their evidence."""
    values = np.stack(list(family.values()), axis=1)
    features = [
        Feature(name.replace("{}", channel), own if unit == SAME else unit, (channel,))
        for channel, own in zip(cohort.features, cohort.units, strict=True)
        for name, unit in family
    ]
    return Columns(features, values.reshape(-1, len(features)))


def _waveforms(cohort: Cohort, windows: np.ndarray) -> Columns:
    """Each waveform is measured, and then each measure over the window's waveforms."""
    x = windows.swapaxes(1, 2).reshape(-1, windows.shape[1])
    each = level_and_spread(x) | dynamics(x) | outline(x, cohort.features)
    by_window = {key: values.reshape(len(windows), -1) for key, values in each.items()}
    return Columns.of(over_waveforms(by_window, cohort))


def _with_stated_units(cohort: Cohort) -> Cohort:
    """A header such as "stride (s)" states a unit, and seconds less metres would mean nothing."""
    stated = (re.search(r"[(\[]([^()\[\]]+)[)\]]$", name) for name in cohort.features)
    units = (
        unit or (each[1] if each else "") for unit, each in zip(cohort.units, stated, strict=True)
    )
    return replace(cohort, units=tuple(units))
