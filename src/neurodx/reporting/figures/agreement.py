"""Bland and Altman's plot of two measurements of the same people."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from neurodx.reporting.pages import INK, RULE, colour
from neurodx.stats.agreement import Limits

MOST_SHAPES = 500  # more dots than these are one image in an SVG


def bland_altman(
    axes: Axes, first: np.ndarray, second: np.ndarray, limits: Limits, ink: Any = None
) -> None:
    """Second less first, over their mean. `ink` is a colour, or one for each pair."""
    many = len(first) > MOST_SHAPES
    dots: dict[str, Any] = {"s": 5 if many else 12, "alpha": 0.7, "linewidths": 0}
    ink = colour(0) if ink is None else ink
    axes.scatter((first + second) / 2, second - first, c=ink, rasterized=many, **dots)
    axes.axhline(0, color=RULE, linewidth=1, zorder=0)
    for level, dashes in zip(limits, ("-", "--", "--"), strict=True):
        axes.axhline(level, color=INK, linewidth=0.9, linestyle=dashes)
