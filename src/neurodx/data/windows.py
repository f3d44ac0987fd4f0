"""A saccade as the SCA2 paper presents it: 192 samples at 200 Hz, scaled to [-0.5, 0.5]."""

import numpy as np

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
