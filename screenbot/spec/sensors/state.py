"""The schemas of sensors that read the game's state: probes, stillness and numbers."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import Bounds, ImageName, Length
from screenbot.spec.sensors.base import ReaderBase


class ProbeSpec(ReaderBase):
    """Whether an area looks a certain way. `level` is its likeness to `image`, or else the share of it that
    the mask covers; `on` is 1 when the level lies in `between`, and otherwise 0."""

    kind: Literal["probe"]
    image: ImageName | None = None
    """A picture to look for anywhere in the area."""
    invertible: bool = False
    """Also match the picture's negative."""
    between: Annotated[Bounds, Field(examples=[[0.7, 1]])] = (0.7, 1)

    @property
    def fields(self) -> tuple[str, ...]:
        return ("level", "on")

    @property
    def images(self) -> tuple[str, ...]:
        return (self.image,) if self.image else ()


class StillSpec(ReaderBase):
    """For how many `seconds` no pixel of an area has changed. It is `on` once that reaches `after`, so a
    phase can list it as a probe, for a game that ends by stopping. It ignores `mask`."""

    kind: Literal["still"]
    after: Annotated[float, Field(gt=0, le=3600)] = 2
    """The seconds without change after which it is `on`."""

    @property
    def fields(self) -> tuple[str, ...]:
        return ("seconds", "on")


class DigitsSpec(ReaderBase):
    """The first number in a line of text, as `value`."""

    kind: Literal["digits"]
    glyphs: ImageName | None = None
    """The font: `characters` in a row, white on black, with gaps between. Without it Tesseract reads."""
    characters: Annotated[str, Field(min_length=1, max_length=200)] = "0123456789"
    pitch: Length | None = None
    """The distance from one character to the next in a fixed-width font. It separates characters that
    touch."""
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
