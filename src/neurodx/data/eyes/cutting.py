"""From a recording's gaze to the windows of its saccades."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from neurodx.data import windows
from neurodx.data.eyes.finder import Finder
from neurodx.data.eyes.lost import DROPOUT
from neurodx.data.eyes.signals import bridged, shift_in


def saccade_windows(gaze: np.ndarray, rate: float, finder: Finder) -> tuple[np.ndarray, int]:
    """The window of each saccade, along its own direction; and how many had no whole window."""
    lost = np.isnan(gaze).any(axis=0)
    events = finder.saccades(gaze, lost, rate)
    if not len(events):
        return np.empty((0, windows.SAMPLES)), 0
    gaze = bridged(gaze, lost)
    shift = shift_in(gaze, events)
    gaze = uniform_filter1d(gaze, int(rate / windows.RATE) | 1)  # against aliasing
    at = (events.mean(axis=1, keepdims=True) - 0.5) + windows.OFFSETS * rate
    cut = np.array([np.interp(at, np.arange(len(axis)), axis) for axis in gaze])
    # Each sample must lie between two known ones that no blink parts.
    known = np.flatnonzero(~lost)
    gaps = np.concatenate([[np.inf], np.diff(known) - 1, [np.inf]])
    whole = (gaps[np.searchsorted(known, at)] <= DROPOUT * rate).all(axis=1)
    along = np.einsum("aet,ae->et", cut, shift)[whole]
    return windows.normalised(along), int((~whole).sum())
