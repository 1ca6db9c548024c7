"""The sensor that finds the ways through walls."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import Coordinate, Length
from screenbot.spec.sensors.base import ReaderBase, numbered_suffixes

GAP_FIELDS = ("left", "top", "right", "bottom", "y")


class GapsSpec(ReaderBase):
    """Upright walls that scroll left, each with one gap. Gives their `number`, how many have `passed`, and
    for the first gap its `left`, `top`, `right`, `bottom` and middle `y`. The second has `left_2` and so on.

    A wall crosses both the first row of the area and the last, and the mask may pick all of it or only its
    outline. Those two rows are read in full, so the columns of `step` may be nearly a wall apart."""

    kind: Literal["gaps"]
    thickness: Length
    """The width of a wall."""
    smallest: Length = 30
    """The least height of a gap."""
    behind: Coordinate = 0
    """A wall whose right edge has reached this x is no longer described."""
    finish: Coordinate | None = None
    """A wall has `passed` when its right edge reaches this x. By default, `behind`."""
    keep: Annotated[int, Field(ge=1, le=16)] = 3
    """How many to describe."""

    @property
    def gap_fields(self) -> list[tuple[str, ...]]:
        """The names of each gap's values, from left to right."""
        return [tuple(field + suffix for field in GAP_FIELDS) for suffix in numbered_suffixes(self.keep)]

    @property
    def fields(self) -> tuple[str, ...]:
        return ("number", "passed", *(field for names in self.gap_fields for field in names))

    @model_validator(mode="after")
    def _meets_every_wall(self) -> Self:
        if self.step[0] > self.thickness:
            raise ValueError("the columns of step may be at most thickness apart, or walls slip between them")
        return self
