"""The sensor that finds shapes."""

from typing import Annotated, Literal

from pydantic import Field

from screenbot.spec.base import MAX_PIXELS, Size
from screenbot.spec.sensors.base import ReaderBase

BLOB_FIELDS = ("x", "y", "left", "top", "right", "bottom", "width", "height", "angle")


class BlobsSpec(ReaderBase):
    """Connected shapes. Gives their `number`, and for the first its centre `x` and `y`, its `left`, `top`,
    `right`, `bottom`, `width` and `height`, and the `angle` of its long axis in degrees clockwise from
    level. The second has `x_2` and so on."""

    kind: Literal["blobs"]
    smallest: Size = (1, 1)
    """The least width and height that count."""
    largest: Size = (MAX_PIXELS, MAX_PIXELS)
    order: Literal["size", "left", "right", "top", "bottom", "steady"] = "size"
    """Which comes first: the biggest, the nearest to an edge, or the one that keeps its place from left to
    right while others scroll past."""
    keep: Annotated[int, Field(ge=1, le=16)] = 1
    """How many to describe."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        return ("", *(f"_{number}" for number in range(2, self.keep + 1)))

    @property
    def fields(self) -> tuple[str, ...]:
        return ("number", *(field + suffix for suffix in self.suffixes for field in BLOB_FIELDS))
