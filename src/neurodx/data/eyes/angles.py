"""From pixels or a direction in space to degrees, and from two eyes to one gaze."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neurodx.data.eyes.signals import bridged
from neurodx.errors import UserError

GEOMETRY = "data.pixels_per_degree, or data.screen_px, data.screen_cm and data.distance_cm"


@dataclass(frozen=True)
class Screen:
    """Pixels count from a corner, and the eye faces the middle."""

    pixels_per_degree: float | None = None
    screen_px: Sequence[float] = ()
    screen_cm: Sequence[float] = ()
    distance_cm: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            pair = name.startswith("screen")
            numbers = value if isinstance(value, tuple) else (value,)
            positive = all(isinstance(each, int | float) and 0 < each < np.inf for each in numbers)
            if value not in (None, ()) and not (positive and len(numbers) == 1 + pair):
                wanted = "[width,height]" if pair else "a number above 0"
                raise UserError(f"data.{name} is '{value}'. Give {wanted}.")
        given = sum(map(bool, [self.screen_px, self.screen_cm, self.distance_cm]))
        if given and (given < 3 or self.pixels_per_degree):
            raise UserError(f"The screen is described in part, or twice. Set either {GEOMETRY}.")

    def __bool__(self) -> bool:
        return bool(self.pixels_per_degree or self.distance_cm)

    def degrees(self, pixels: np.ndarray, axes: list[int]) -> np.ndarray:
        """`axes` has 0 for the horizontal and 1 for the vertical."""
        if self.pixels_per_degree:
            return pixels / self.pixels_per_degree
        size, resolution = (np.array(each)[axes, None] for each in (self.screen_cm, self.screen_px))
        return np.degrees(np.arctan((pixels / resolution - 0.5) * size / self.distance_cm))


def pair_in(setting: Sequence[float] | float | None) -> tuple[float, ...]:
    return (setting,) if isinstance(setting, int | float | str) else tuple(setting or ())


def direction_of(vectors: np.ndarray) -> np.ndarray:
    """Azimuth and elevation of a line of sight. Pupil Core sometimes points it backwards."""
    x, y, z = vectors * np.sign(vectors[2])
    return np.where(z > 0, np.degrees([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))]), np.nan)


def one_gaze(eyes: list[np.ndarray]) -> np.ndarray:
    """The mean of two eyes. Where one is lost, the other goes on at their last distance apart."""
    working = [eye for eye in eyes if (np.abs(np.diff(eye)) > 0).any()] or eyes
    lost = [np.isnan(eye).any(axis=0) for eye in working]
    if len(working) == 1 or (lost[0] | lost[1]).all():
        return working[np.argmin(np.sum(lost, axis=1))]
    first, second = working
    half = bridged(second - first, lost[0] | lost[1]) / 2
    return np.where(lost[0], second - half, first + half)
