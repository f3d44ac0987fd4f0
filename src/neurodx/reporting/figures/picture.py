"""What every figure becomes: a PNG with a caption."""

from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from typing import Self

from PIL.Image import Image

SCALE = 1.5  # image pixels to a pixel of the page, so that text is sharp on fine screens
SIMULATED = "Simulated data"
WARNING_INK = "#9a5b00"


@dataclass(frozen=True)
class Picture:
    png: bytes
    width: int  # on the page
    caption: str

    @classmethod
    def of(cls, image: Image, caption: str) -> Self:
        file = BytesIO()
        image.convert("RGB").save(file, "png", compress_level=3)
        return cls(file.getvalue(), round(image.width / SCALE), caption)

    @property
    def address(self) -> str:
        return "data:image/png;base64," + b64encode(self.png).decode()
