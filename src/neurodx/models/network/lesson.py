"""What one network is to learn, and from which random numbers. NumPy only."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neurodx.errors import UserError, listed

HELD_OUT_SHARE = 0.2


@dataclass
class Lesson:
    segments: np.ndarray  # segment × channel × time, standardised
    targets: np.ndarray  # each segment's class, by number
    held_out: np.ndarray  # true for the segments that only decide when to stop
    class_weights: np.ndarray
    random: np.random.Generator  # the only source of weights, batches and masks, on any device
    on_gpu: bool
    settings: dict[str, Any]


def channel_scales(segments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's mean and standard deviation, as columns. A constant one is only centred."""
    with np.errstate(over="ignore", invalid="ignore"):
        mean = segments.mean(axis=(0, 2), dtype=np.float64)[:, None]
        spread = segments.std(axis=(0, 2), dtype=np.float64)[:, None]
    if not np.isfinite(spread).all():
        raise UserError("Some training values are too large to square. Check their units.")
    return mean, np.where(spread > 1e-12 * np.abs(mean), spread, 1.0)


def dropout_masks(random: np.random.Generator, count: int, units: int, rate: float) -> np.ndarray:
    """Rows of 0 and 1 / (1 - rate), so that each unit keeps its mean."""
    return (random.random((count, units), np.float32) >= rate) * np.float32(1 / (1 - rate))


def hold_out(
    targets: np.ndarray, groups: ArrayLike | None, random: np.random.Generator
) -> np.ndarray:
    """Mark a fifth of each class's subjects; a class with one subject keeps it for training."""
    names = np.arange(len(targets)) if groups is None else np.asarray(groups)
    if names.shape != targets.shape:
        raise UserError(f"groups has shape {names.shape}; give one for each of the segments.")
    _, first, subjects = np.unique(names, return_index=True, return_inverse=True)
    chosen = np.zeros(len(first), bool)
    for target in np.unique(targets):
        members = np.flatnonzero(targets[first] == target)
        if len(members) > 1:
            count = max(1, round(HELD_OUT_SHARE * len(members)))
            chosen[random.choice(members, count, replace=False)] = True
    if not chosen.any():
        raise UserError(
            "Early stopping holds out whole subjects, but no class has two in training. "
            "Add subjects, or set patience to null."
        )
    return chosen[subjects]


def class_weights(
    setting: str | Mapping | None, classes: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Each class's weight in the loss, scaled to a mean of 1 over the training segments."""
    if isinstance(setting, Mapping):
        unnamed = [label for label in classes.tolist() if label not in setting]
        unknown = [label for label in setting if label not in classes.tolist()]
        if unknown and unnamed:  # Unknown alone is fine: a binary task has only some classes.
            raise UserError(
                f"class_weight names {listed(unknown)}, but the classes are {listed(classes)}."
            )
        weights = np.array([setting.get(label, 1) for label in classes.tolist()], float)
    elif setting == "balanced":
        weights = 1 / np.bincount(targets, minlength=len(classes)).clip(1)
    else:
        weights = np.ones(len(classes))
    if not weights[targets].any():
        raise UserError("class_weight is 0 for every class. Give some class a weight.")
    return (weights / weights[targets].mean()).astype(np.float32)
