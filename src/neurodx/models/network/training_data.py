"""What one network is to learn, and from which random numbers. NumPy only."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurodx.errors import UserError
from neurodx.models.weights import ClassWeight, class_weights
from neurodx.splitter import Splitter

HELD_OUT_SHARE = 0.2


class Head(NamedTuple):
    """What the last layer is to give: a logit for each class or, with one output, a number."""

    outputs: int
    targets: np.ndarray  # each segment's class by number, or its standardised score
    weights: np.ndarray  # in the loss: of each class, or of each segment


@dataclass
class TrainingData:
    segments: np.ndarray  # segment × channel × time, standardised
    head: Head
    held_out: np.ndarray  # true for the segments that only decide when to stop
    random: np.random.Generator  # the only source of weights, batches and masks, on any device
    on_gpu: bool
    settings: dict[str, Any]
    flat: bool = False  # a user's module takes the channels of one step as a row of features


def dropout_masks(random: np.random.Generator, count: int, units: int, rate: float) -> np.ndarray:
    """Rows of 0 and 1 / (1 - rate), so that each unit keeps its mean."""
    return (random.random((count, units), np.float32) >= rate) * np.float32(1 / (1 - rate))


def hold_out(
    targets: np.ndarray, groups: ArrayLike | None, random: np.random.Generator
) -> np.ndarray:
    """Mark about a fifth of each class, in whole groups; a class's only group stays in training."""
    chosen = Splitter(targets, groups).share(HELD_OUT_SHARE, random.permutation(len(targets)))
    if not chosen.any():
        raise UserError(
            "Early stopping holds out whole subjects, but no class has two in training. "
            "Add subjects, or set patience to null."
        )
    return chosen


def loss_weights(setting: ClassWeight, classes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each class's weight in the loss, scaled to a mean of 1 over the training segments."""
    weights = class_weights(setting, classes, targets)
    return (weights / weights[targets].mean()).astype(np.float32)
