"""A matplotlib figure with fixed margins: fitting them would double the time to draw it."""

import warnings
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from neurodx.reporting.pages import INK, MUTED, colour
from neurodx.text.wording import shortened

WIDTH = 4.8  # inches
PAGE_DPI, PNG_DPI = 100, 300  # as journals ask
LEGEND_ROW = 0.2
SIMULATED, WARNING_INK = "Simulated data", "#9a5b00"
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
    "svg.fonttype": "none",  # Words stay words, which an author can edit.
    "svg.hashsalt": "neurodx",  # The same results give the same file.
}
BAND: dict[str, Any] = {"color": colour(0), "alpha": 0.18, "linewidth": 0}
SHARES = {"ticks": [0, 0.5, 1], "labels": ["0%", "50%", "100%"]}


@contextmanager
def style() -> Iterator[None]:
    """Our settings, whatever the user's own are. A letter that the font lacks becomes a box."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


@dataclass(frozen=True)
class Picture:
    """A finished figure: an SVG, which the page shows too, and a PNG."""

    kind: ClassVar[str] = "picture"
    name: str  # of its files
    caption: str
    width: int  # on the page, in pixels
    png: bytes
    svg: bytes

    @classmethod
    def of(cls, figure: Figure, name: str, caption: str = "") -> Self:
        png, svg = BytesIO(), BytesIO()
        figure.savefig(png, format="png", dpi=PNG_DPI, pil_kwargs={"compress_level": 1})
        figure.savefig(svg, format="svg", dpi=PNG_DPI, metadata={"Date": None})
        width = round(figure.get_figwidth() * PAGE_DPI)
        return cls(name, caption, width, png.getvalue(), svg.getvalue())

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(self.svg).decode()

    def write(self, folder: Path) -> list[Path]:
        files = {folder / f"{self.name}.png": self.png, folder / f"{self.name}.svg": self.svg}
        for file, content in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        return list(files)


def add_title(figure: Figure, title: str, simulated: bool) -> None:
    width, height = figure.get_size_inches()
    margin, top = 0.05 / width, 1 - 0.2 / height
    figure.text(margin, top, shortened(title, int(12 * width) - 15), weight="bold")
    if simulated:
        figure.text(1 - margin, top, SIMULATED, ha="right", color=WARNING_INK)


class Summarised(Protocol):
    @property
    def summary(self) -> dict[str, Any]: ...


class Chart:
    def __init__(
        self,
        run: Summarised,
        title: str,
        legend: dict[str, Any] | None = None,
        height: float = 2.9,
        width: float = WIDTH,
    ) -> None:
        """`legend` gives each name a colour. It goes below the `height` that the axes have."""
        names = [shortened(name, 56) for name in legend or {}]
        columns = int(np.clip(60 // (max(map(len, names), default=0) + 6), 1, 4))
        self.below = LEGEND_ROW * -(-len(names) // columns) + 0.05
        self.width, self.height = width, self.below + height + 0.35
        self.figure = Figure((self.width, self.height))
        add_title(self.figure, title, run.summary["simulated"])
        if legend:
            lines = [Line2D([], [], color=colour, linewidth=4) for colour in legend.values()]
            spacing = {"handlelength": 1, "columnspacing": 1.2, "borderaxespad": 0}
            self.figure.legend(lines, names, loc="lower center", ncols=columns, **spacing)

    def axes(
        self,
        x: str,
        y: str = "",
        rows: int = 1,
        columns: int = 1,
        left: float = 0.7,
        gaps: tuple[float, float] = (0.1, 0.35),
    ) -> Any:
        """A flat array of axes, with one label for all along each side."""
        bottom, top = (self.below + 0.45) / self.height, 1 - 0.52 / self.height
        left, right = left / self.width, 1 - 0.24 / self.width
        margins = {"left": left, "right": right, "bottom": bottom, "top": top}
        spaces = {"wspace": gaps[0], "hspace": gaps[1]}
        grid = self.figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins | spaces)
        self.figure.text((left + right) / 2, (self.below + 0.05) / self.height, x, ha="center")
        middle = (bottom + top) / 2
        self.figure.text(0.05 / self.width, middle, shortened(y, 36), rotation=90, va="center")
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

    def picture(self, name: str, caption: str = "") -> Picture:
        return Picture.of(self.figure, name, caption)
