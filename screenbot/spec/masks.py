"""Masks say which pixels of an area count."""

from typing import Annotated, Literal

from pydantic import Field

from screenbot.spec.base import Box, Colour, Level, Model


class InkMask(Model):
    """Pixels unlike the background, which is the area's most common grey."""

    kind: Literal["ink"] = "ink"
    contrast: Level = 40
    """The least difference from the background that counts."""
    line: Box | None = None
    """A box round a level line, one pixel thick, that is always drawn in the ink. With it, ink is whatever
    has that line's shade on this frame, which follows themes and fades and leaves other shades out."""


class ColourMask(Model):
    """Pixels of one colour."""

    kind: Literal["colour"]
    colour: Colour
    """Red, green and blue."""
    tolerance: Level = 30
    """How far each channel may be off."""


MaskSpec = Annotated[InkMask | ColourMask, Field(discriminator="kind")]
