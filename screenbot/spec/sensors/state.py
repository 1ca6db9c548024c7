"""The schemas of sensors that read the game's state: probes, stillness and numbers."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import Bounds, Colour, ImageName, Length
from screenbot.spec.migrations import number_without_ink
from screenbot.spec.sensors.base import ReaderBase

DecimalMark = Literal[".", ",", "none"]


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


class _NumberBase(ReaderBase):
    @property
    def fields(self) -> tuple[str, ...]:
        return ("value",)


class NumberSpec(_NumberBase):
    """A number in a line of text, as `value`: in any font, with separators, a suffix or as a time. Only
    `area` is required, and `screenbot calibrate` finds the rest. It ignores `mask`."""

    kind: Literal["number"]
    label: Annotated[str, Field(max_length=100)] = ""
    """The word before the number, which picks it out of several."""
    place: tuple[Length, Length] = (1, 1)
    """Which of how many numbers in the area it is, counting from the left."""
    x: int | None = None
    """A column of the game on which the number usually lies."""
    icon_x: int | None = None
    """The middle column of an icon beside the number, which would else be taken for a covered digit."""
    decimal: DecimalMark | None = None
    """The decimal mark, or "none" for whole numbers. It settles whether 1.260 is a fraction."""
    font: ImageName | None = None
    """Digits that were taught, in a row, each white on black and above a line as wide as it is."""
    characters: Annotated[str, Field(max_length=200)] = ""
    """The character of each glyph in `font`."""
    colour: Colour | None = None
    """The colour of the digits in `font`."""
    contrast: Annotated[int, Field(ge=1, le=255)] = 128
    """How far the colours around those digits are from `colour`."""
    inverse: bool = False
    """Whether `colour` is the background's, for digits of many colours."""

    @property
    def images(self) -> tuple[str, ...]:
        return (self.font,) if self.font else ()

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, table: Any) -> Any:
        return number_without_ink(table) if isinstance(table, dict) else table

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.place[0] > self.place[1]:
            raise ValueError("place is which of how many, such as [1, 2]")
        if self.font and not self.colour:
            raise ValueError("font needs colour")
        return self


class DigitsSpec(_NumberBase):
    """The first number in a line of text, as `value`, for a font whose every character is known."""

    kind: Literal["digits"]
    glyphs: ImageName | None = None
    """The font: `characters` in a row, white on black, with gaps between. Without it, as `number`."""
    characters: Annotated[str, Field(min_length=1, max_length=200)] = "0123456789"
    pitch: Length | None = None
    """The distance from one character to the next in a fixed-width font. It separates characters that
    touch."""
    smooth: bool = False
    """Match shades of grey, not the mask: for a small font on a plain background, which scaling smears."""
    unit_width: Length | None = None
    """The width of a word that follows the number, with half the space before it. It is not read."""
    covered: bool = False
    """Something darker than the background may rise in front of the number. Then only the visible parts of
    the glyphs are compared."""
    verify: bool = True
    """Also read the area as `number` does, and give no value where the two disagree."""

    @property
    def images(self) -> tuple[str, ...]:
        return (self.glyphs,) if self.glyphs else ()

    @model_validator(mode="after")
    def _smooth_has_a_pitch(self) -> Self:
        if self.smooth and not self.pitch:
            raise ValueError("smooth needs pitch")
        return self
