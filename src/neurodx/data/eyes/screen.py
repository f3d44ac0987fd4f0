"""From a tracker's units to degrees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from neurodx.errors import UserError
from neurodx.text.wording import joined

Unit = Literal["degrees", "radians", "vector", "href", "unstated", "pixels", "fraction"]

GEOMETRY = "data.pixels_per_degree, or data.screen_px, data.screen_cm and data.distance_cm"
SIZE = "data.screen_cm and data.distance_cm"

WIDEST = 180  # degrees
HREF_DISTANCE = 15_000  # EyeLink's head-referenced gaze is a point on a plane this far away


@dataclass(frozen=True)
class Screen:
    """The eye faces its middle."""

    pixels_per_degree: float | Sequence[float] | None = None  # a file may state one for each axis
    screen_px: Sequence[float] = ()
    screen_cm: Sequence[float] = ()
    distance_cm: float | None = None
    centred: bool = False  # or else pixels count from a corner

    def __bool__(self) -> bool:
        return any([self.pixels_per_degree, self.screen_px, self.screen_cm, self.distance_cm])

    def check(self) -> None:
        """Of the user's settings."""
        for name in ("pixels_per_degree", "screen_px", "screen_cm", "distance_cm"):
            value, is_pair = getattr(self, name), name.startswith("screen")
            numbers = value if isinstance(value, tuple) else (value,)
            positive = all(isinstance(each, int | float) and 0 < each < np.inf for each in numbers)
            if value not in (None, ()) and not (positive and len(numbers) == (2 if is_pair else 1)):
                wanted = "[width,height]" if is_pair else "a number above 0"
                raise UserError(f"data.{name} is '{value}'. Give {wanted}.")
        if self.pixels_per_degree and (self.screen_cm or self.distance_cm):
            raise UserError(f"The screen is described twice. Set either {GEOMETRY}.")

    def over(self, stated: Self) -> Self:
        """What the user measured, and the rest as the file states it."""
        own = {name: value for name, value in vars(self).items() if value}
        if self.screen_cm or self.distance_cm:
            own["pixels_per_degree"] = None
        return replace(stated, **own)

    def lacks(self, unit: Unit) -> str:
        """The settings without which this unit cannot be turned into degrees."""
        if unit not in ("pixels", "fraction"):
            return ""
        if not self:
            return GEOMETRY if unit == "pixels" else SIZE
        needed = [] if self.pixels_per_degree else ["screen_cm", "distance_cm"]
        if unit == ("fraction" if self.pixels_per_degree else "pixels"):
            needed.append("screen_px")
        return joined([f"data.{name}" for name in needed if not getattr(self, name)])

    def unit_of(self, values: np.ndarray, stated: Unit) -> Unit:
        """Who describes a screen has gaze on it. None stays within a pixel of the corner."""
        if stated != "unstated" or not self:
            return stated
        return "fraction" if may_be_fractions(values) else "pixels"

    def degrees(self, values: np.ndarray, unit: Unit, axes: list[int]) -> np.ndarray:
        """`values` is axis × sample. `axes` has 0 for the horizontal and 1 for the vertical."""

        def along(pair: float | Sequence[float]) -> np.ndarray:
            return np.broadcast_to(pair, 2)[axes, None]

        match unit:
            case "vector":
                return direction_of(values)
            case "href":
                return np.degrees(np.arctan(values / HREF_DISTANCE))
            case "radians":
                return np.degrees(values)
            case "degrees" | "unstated":
                return values
        if self.pixels_per_degree:
            pixels = values * along(self.screen_px) if unit == "fraction" else values
            return pixels / along(self.pixels_per_degree)
        fractions = values if unit == "fraction" else values / along(self.screen_px)
        from_middle = fractions if self.centred else fractions - 0.5
        return np.degrees(np.arctan(from_middle * along(self.screen_cm) / self.distance_cm))


def may_be_fractions(values: np.ndarray) -> bool:
    """Most lie from 0 to 1. A lost sample may be anywhere."""
    known = values[np.isfinite(values) & (values != 0)]
    return bool(known.size and ((known > 0) & (known <= 1)).mean() > 0.5)


def pair_in(setting: Sequence[float] | float | None) -> tuple[float, ...]:
    return (setting,) if isinstance(setting, int | float | str) else tuple(setting or ())


def direction_of(vectors: np.ndarray) -> np.ndarray:
    """Azimuth and elevation of a line of sight. Pupil Core sometimes points it backwards."""
    x, y, z = vectors * np.sign(vectors[2])
    return np.where(z > 0, np.degrees([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))]), np.nan)
