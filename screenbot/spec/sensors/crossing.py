"""The sensor that says where a ball will arrive."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import Bounds, Name, Seconds
from screenbot.spec.sensors.base import SensorBase


class CrossingSpec(SensorBase):
    """Where a thing that flies straight and bounces off walls will cross a line. While it comes nearer,
    gives the place `at` which it will cross and the `seconds` until then. `returns` counts the times that it
    turned back at the line."""

    kind: Literal["crossing"]
    of: Name
    """The sensor whose `x` and `y` are the thing's centre."""
    x: float | None = None
    """The line, if it is upright."""
    y: float | None = None
    """The line, if it is level."""
    walls: Bounds | None = None
    """The least and the most that the centre reaches along the line. It bounces at both."""
    window: Annotated[float, Field(gt=0, le=10)] = 0.6
    """The seconds of flight from which its course is worked out."""
    hold: Seconds = 0.4
    """For how many seconds the forecast stands while the thing is hidden."""

    @property
    def fields(self) -> tuple[str, ...]:
        return ("at", "seconds", "returns")

    @property
    def needs(self) -> tuple[str, ...]:
        return (f"{self.of}.x", f"{self.of}.y")

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if (self.x is None) == (self.y is None):
            raise ValueError("give the line as either x or y")
        if self.walls and self.walls[0] == self.walls[1]:
            raise ValueError("the two walls must differ")
        return self
