"""A saccade as the SCA2 paper presents it: 192 samples at 200 Hz, scaled to [-0.5, 0.5]."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from neurodx.data.eyes.signals import DROPOUT, bridged, shift_in
from neurodx.data.runs import runs_of
from neurodx.errors import UserError

RATE = 200  # Hz
SAMPLES = 192
FEATURES = tuple(f"t{sample}" for sample in range(SAMPLES))
OFFSETS = (np.arange(SAMPLES) - (SAMPLES - 1) / 2) / RATE  # seconds from the saccade's middle


def require_windows(features: tuple[str, ...]) -> None:
    if tuple(features) != FEATURES:
        raise UserError("The model was not trained on saccades of 192 samples. Use another.")


def normalised(windows: np.ndarray) -> np.ndarray:
    """Each row of angles turned so that it rises, and scaled to span [-0.5, 0.5]."""
    before, after = np.split(windows, 2, axis=1)
    direction = np.where(after.sum(axis=1) < before.sum(axis=1), -1, 1)[:, None]
    low, high = windows.min(axis=1, keepdims=True), windows.max(axis=1, keepdims=True)
    return direction * ((windows - low) / (high - low) - 0.5)


def saccade_windows(
    gaze: np.ndarray, rate: float, events: np.ndarray, seen: np.ndarray | None
) -> tuple[np.ndarray, int]:
    """The window of each saccade, along its own direction; and how many were not whole.

    Beyond the `seen` samples around a saccade, the eye stays where it last was. Without them, a
    window that is not whole is left out.
    """
    if not len(events):
        return np.empty((0, SAMPLES)), 0
    lost = np.isnan(gaze).any(axis=0)
    gaze = bridged(gaze, lost)
    shift = shift_in(gaze, events)
    gaze = uniform_filter1d(gaze, int(rate / RATE) | 1)  # against aliasing
    at = (events.mean(axis=1, keepdims=True) - 0.5) + OFFSETS * rate
    if seen is None:
        # Each sample must lie between two known ones that no blink parts.
        known = np.flatnonzero(~lost)
        gaps = np.concatenate([[np.inf], np.diff(known) - 1, [np.inf]])
        whole = (gaps[np.searchsorted(known, at)] <= DROPOUT * rate).all(axis=1)
        at, shift = at[whole], shift[:, whole]
    else:
        runs = runs_of(seen)
        own = runs[runs[:, 1].searchsorted(events[:, 1])]
        within = at.clip(own[:, :1], own[:, 1:] - 1)
        whole, at = (within == at).all(axis=1), within
    cut = np.array([np.interp(at, np.arange(len(axis)), axis) for axis in gaze])
    return normalised(np.einsum("aet,ae->et", cut, shift)), int((~whole).sum())
