"""The sensor that finds shapes."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import MAX_PIXELS, Size, ValueName
from screenbot.spec.sensors.base import ReaderBase, numbered_suffixes

BLOB_FIELDS = ("x", "y", "left", "top", "right", "bottom", "width", "height", "angle")


class BlobsSpec(ReaderBase):
    """Connected shapes. Gives their `number`, and for the first its centre `x` and `y`, its `left`, `top`,
    `right`, `bottom`, `width` and `height`, and the `angle` of its long axis in degrees clockwise from
    level. The second has `x_2` and so on."""

    kind: Literal["blobs"]
    smallest: Size = (1, 1)
    """The least width and height that count."""
    largest: Size = (MAX_PIXELS, MAX_PIXELS)
    """The most width and height that count."""
    grow: Annotated[int, Field(ge=0, le=20)] = 0
    """Thicken the mask by so many of its columns and rows first, which joins the pieces of an outline."""
    fresh: bool = False
    """Count only pixels that were not in the mask at the look before, which for a thing that grows, such as a
    snake, are its head. The last shapes stand until there are new ones."""
    order: Literal["size", "left", "right", "top", "bottom", "steady", "nearest"] = "size"
    """Which comes first: the biggest, the nearest to an edge, the one that keeps its place from left to
    right while others scroll past, or the nearest to a point."""
    to: tuple[ValueName, ValueName] | None = None
    """The x and y of that point, such as the player's. While they are missing, the biggest comes first."""
    keep: Annotated[int, Field(ge=1, le=16)] = 1
    """How many to describe."""

    @model_validator(mode="after")
    def _has_its_point(self) -> Self:
        if (self.order == "nearest") != bool(self.to):
            raise ValueError('order = "nearest" and to go together')
        return self

    @property
    def needs(self) -> tuple[str, ...]:
        return self.to or ()

    @property
    def suffixes(self) -> tuple[str, ...]:
        return numbered_suffixes(self.keep)

    @property
    def fields(self) -> tuple[str, ...]:
        return ("number", *(field + suffix for suffix in self.suffixes for field in BLOB_FIELDS))
