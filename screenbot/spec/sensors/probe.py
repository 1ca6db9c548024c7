"""The sensor that tells phases apart."""

from typing import Annotated, Literal

from pydantic import Field

from screenbot.spec.base import Bounds, ImageName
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
