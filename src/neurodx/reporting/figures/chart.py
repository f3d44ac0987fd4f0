"""A matplotlib figure with fixed margins: fitting them would double the time to draw it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from neurodx.reporting.figures.picture import SCALE, SIMULATED, WARNING_INK, Picture
from neurodx.reporting.pages import INK, MUTED
from neurodx.reporting.reading import Reading, shortened

WIDTH = 4.8  # inches, of 100 pixels of the page each
LEGEND_ROW = 0.2
STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # a $ in a name is a $
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
}
SHARES = {"ticks": [0, 0.5, 1], "labels": ["0%", "50%", "100%"]}


@contextmanager
def style() -> Iterator[None]:
    """Our settings, whatever the user's own are. A letter that the font lacks becomes a box."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class Chart:
    def __init__(
        self, run: Reading, title: str, legend: dict[str, Any] | None = None, height: float = 2.9
    ) -> None:
        """`legend` gives each name a colour. It goes below the `height` that the axes have."""
        names = [shortened(name, 56) for name in legend or {}]
        columns = int(np.clip(60 // (max(map(len, names), default=0) + 6), 1, 4))
        self.below = LEGEND_ROW * -(-len(names) // columns) + 0.05
        self.height = self.below + height + 0.35
        self.figure = Figure((WIDTH, self.height), dpi=100 * SCALE)
        top = 1 - 0.2 / self.height
        self.figure.text(0.01, top, shortened(title, 42), weight="bold")
        if run.summary["simulated"]:
            self.figure.text(0.99, top, SIMULATED, ha="right", color=WARNING_INK)
        if legend:
            lines = [Line2D([], [], color=colour, linewidth=4) for colour in legend.values()]
            spacing = {"handlelength": 1, "columnspacing": 1.2, "borderaxespad": 0}
            self.figure.legend(lines, names, loc="lower center", ncols=columns, **spacing)

    def axes(self, x: str, y: str = "", rows: int = 1, columns: int = 1, left: float = 0.7) -> Any:
        """A flat array of axes, with one label for all along each side."""
        bottom, top = (self.below + 0.45) / self.height, 1 - 0.52 / self.height
        margins = {"left": left / WIDTH, "right": 0.95, "bottom": bottom, "top": top}
        grid = self.figure.subplots(
            rows, columns, squeeze=False, gridspec_kw=margins | {"hspace": 0.35, "wspace": 0.1}
        )
        self.figure.text(
            (left / WIDTH + 0.95) / 2, (self.below + 0.05) / self.height, x, ha="center"
        )
        self.figure.text(0.01, (bottom + top) / 2, shortened(y, 36), rotation=90, va="center")
        for axes in grid.flat:
            # Placed labels spare matplotlib from measuring every tick a second time.
            axes.xaxis.set_label_coords(0, 0)
            axes.yaxis.set_label_coords(0, 0)
            axes.locator_params(nbins=4, steps=[1, 2, 5, 10])
        return grid.ravel()

    def square(self, x: str, y: str) -> Axes:
        """Axes on which both sides run from 0% to 100%."""
        (axes,) = self.axes(x, y)
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.04))
        axes.set_xticks(**SHARES)
        axes.set_yticks(**SHARES)
        return axes

    def picture(self, caption: str) -> Picture:
        canvas = FigureCanvasAgg(self.figure)
        canvas.draw()
        return Picture.of(Image.fromarray(np.asarray(canvas.buffer_rgba())), caption)
