"""Diagrams of boxes and words. Pillow writes their many labels far faster than matplotlib."""

from functools import cache
from pathlib import Path

from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from neurodx.reporting.figures.picture import SCALE, SIMULATED, WARNING_INK, Picture
from neurodx.reporting.pages import INK
from neurodx.reporting.reading import Reading, shortened

LINE = 16  # all lengths are in pixels of the page
TOP = 48  # under the title


@cache
def _font(bold: bool) -> ImageFont.FreeTypeFont:
    file = Path(get_data_path(), "fonts", "ttf", f"DejaVuSans{'-Bold' * bold}.ttf")
    return ImageFont.truetype(file, 12 * SCALE)


def length(text: str, bold: bool = False) -> float:
    return _font(bold).getlength(text) / SCALE


class Sketch:
    def __init__(self, run: Reading, title: str, width: float, height: float) -> None:
        self.width = max(width, length(title := shortened(title, 90), bold=True) + 140)
        self.image = Image.new("RGB", (round(self.width * SCALE), round(height * SCALE)), "white")
        self.pen = ImageDraw.Draw(self.image)
        self.text(6, 14, title, "lm", bold=True)
        if run.summary["simulated"]:
            self.text(self.width - 6, 14, SIMULATED, "rm", WARNING_INK)

    def text(
        self, x: float, y: float, text: str, anchor: str = "mm", ink: str = INK, bold: bool = False
    ) -> None:
        self.pen.text((round(x * SCALE), round(y * SCALE)), text, ink, _font(bold), anchor)

    def box(
        self, x: float, y: float, width: float, height: float, fill: str, edge: str | None = None
    ) -> None:
        corners = [round(SCALE * each) for each in (x, y, x + width, y + height)]
        self.pen.rectangle(corners, fill, edge, width=2)

    def line(self, points: list[tuple[float, float]], ink: str, width: int) -> None:
        self.pen.line([(x * SCALE, y * SCALE) for x, y in points], ink, width, joint="curve")

    def picture(self, caption: str) -> Picture:
        return Picture.of(self.image, caption)
