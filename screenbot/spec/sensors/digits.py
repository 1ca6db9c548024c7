"""The sensor that reads numbers."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import ImageName, Length
from screenbot.spec.sensors.base import ReaderBase


class DigitsSpec(ReaderBase):
    """The first number in a line of text, as `value`."""

    kind: Literal["digits"]
    glyphs: ImageName | None = None
    """The font: `characters` in a row, white on black, with gaps between. Without it Tesseract reads."""
    characters: Annotated[str, Field(min_length=1, max_length=200)] = "0123456789"
    pitch: Length | None = None
    """From one character to the next in a fixed-width font. It parts characters that touch."""
    smooth: bool = False
    """Match shades of grey, not the mask: for a small font on a plain background, which scaling smears."""
    unit_width: Length | None = None
    """The width of a word that follows the number, with half the space before it. It is not read."""

    @model_validator(mode="after")
    def _smooth_has_a_pitch(self) -> Self:
        if self.smooth and not self.pitch:
            raise ValueError("smooth needs pitch")
        return self

    @property
    def fields(self) -> tuple[str, ...]:
        return ("value",)

    @property
    def images(self) -> tuple[str, ...]:
        return (self.glyphs,) if self.glyphs else ()
