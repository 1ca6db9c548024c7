"""The base classes of sensor schemas, and the masks that select pixels for them."""

from typing import Annotated, Literal

from pydantic import Field

from screenbot.spec.base import Box, Colour, Level, Model, Name, Share, Size
from screenbot.spec.geometry import Anchor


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


class LightMask(Model):
    """The lightest pixels of the area, such as white text, however much the picture is dimmed."""

    kind: Literal["light"]
    share: Share = 0.5
    """How far a pixel must be along the way from the area's median grey to its lightest."""
    contrast: Level = 40
    """The least difference between those two. With less, nothing counts."""


MaskSpec = Annotated[InkMask | ColourMask | LightMask, Field(discriminator="kind")]


def numbered_suffixes(count: int) -> tuple[str, ...]:
    """Return the field suffixes of the first `count` objects that a sensor finds: "", "_2" and so on."""
    return ("", *(f"_{number}" for number in range(2, count + 1)))


class SensorBase(Model):
    @property
    def fields(self) -> tuple[str, ...]:
        """The values that it gives. Each is known elsewhere as `sensor.field`."""
        raise NotImplementedError

    @property
    def needs(self) -> tuple[str, ...]:
        """The values of other sensors that it uses."""
        return ()

    @property
    def urgent_needs(self) -> tuple[str, ...]:
        """The subset of `needs` that it cannot reuse from an earlier frame."""
        return self.needs

    @property
    def images(self) -> tuple[str, ...]:
        """The image files that it uses."""
        return ()


class ReaderBase(SensorBase):
    """A sensor that reads pixels."""

    area: Box
    """Left, top, width and height, in the game's own pixels."""
    anchor: Anchor = "left"
    """The edge that the area keeps to when a narrow window cuts the game's width."""
    step: Size = (1, 1)
    """Read only every nth column and row, which is faster."""
    mask: Name = "ink"
    """The mask that picks the pixels."""
