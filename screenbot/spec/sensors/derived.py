"""Sensors that work from other sensors' values."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import Bounds, Name, Seconds, ValueName
from screenbot.spec.sensors.base import SensorBase


class FollowerBase(SensorBase):
    of: ValueName
    """The value to follow."""

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.of,)


class TrackSpec(FollowerBase):
    """A `value` kept through occlusion, its `velocity` per second, and what it was `before`."""

    kind: Literal["track"]
    window: Annotated[float, Field(gt=0, le=10)] = 0.1
    """The seconds over which velocity is measured, and how long ago `before` is."""
    hold: Seconds = 0.5
    """For how many seconds a missing value carries on at its last velocity."""
    leap: Annotated[float, Field(gt=0)] | None = None
    """A change larger than this between two looks is a new thing, not a movement."""

    @property
    def fields(self) -> tuple[str, ...]:
        return ("value", "velocity", "before")


class OffsetSpec(FollowerBase):
    """One value less another, as `value`, and without its sign, as `size`."""

    kind: Literal["offset"]
    minus: ValueName | float

    @property
    def fields(self) -> tuple[str, ...]:
        return ("value", "size")

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.of, self.minus) if isinstance(self.minus, str) else (self.of,)


class CountSpec(FollowerBase):
    """How many times a value has fallen below a level and then risen past it or vanished, as `value`."""

    kind: Literal["count"]
    below: float

    @property
    def fields(self) -> tuple[str, ...]:
        return ("value",)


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
