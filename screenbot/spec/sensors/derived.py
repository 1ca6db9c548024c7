"""The schemas of sensors that compute their values from those of other sensors."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import Bounds, Name, Seconds, ValueName
from screenbot.spec.sensors.base import SensorBase


class DerivedBase(SensorBase):
    of: ValueName
    """The value to follow."""

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.of,)


class TrackSpec(DerivedBase):
    """A `value` kept through occlusion, its `velocity` per second, and what it was `before`."""

    kind: Literal["track"]
    window: Annotated[float, Field(gt=0, le=10)] = 0.1
    """The seconds over which velocity is measured, and how long ago `before` is."""
    hold: Seconds = 0.5
    """For how many seconds a missing value is extrapolated at its last velocity."""
    leap: Annotated[float, Field(gt=0)] | None = None
    """A larger change between two frames is treated as a new object, not as movement."""

    @property
    def fields(self) -> tuple[str, ...]:
        return ("value", "velocity", "before")


class OffsetSpec(DerivedBase):
    """One value less another, as `value`, and without its sign, as `size`."""

    kind: Literal["offset"]
    minus: ValueName | float

    @property
    def fields(self) -> tuple[str, ...]:
        return ("value", "size")

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.of, self.minus) if isinstance(self.minus, str) else (self.of,)


class WithinSpec(DerivedBase):
    """Whether a value lies in `between`, as `on`. A phase can list it as a probe, for a game that ends when
    its clock or its lives reach 0."""

    kind: Literal["within"]
    between: Annotated[Bounds, Field(examples=[[0, 0]])]

    @property
    def fields(self) -> tuple[str, ...]:
        return ("on",)


class CountSpec(DerivedBase):
    """How many times a value has fallen below a level and then risen past it or vanished, as `value`."""

    kind: Literal["count"]
    below: float

    @property
    def fields(self) -> tuple[str, ...]:
        return ("value",)


class CrossingSpec(SensorBase):
    """Predicts where an object that moves straight and bounces off walls will cross a line. While it
    approaches, gives the place `at` which it will cross and the `seconds` until then. `returns` counts the
    times that it turned back at the line."""

    kind: Literal["crossing"]
    of: Name
    """The sensor whose `x` and `y` are the object's centre."""
    x: float | None = None
    """The position of the line, if it is vertical."""
    y: float | None = None
    """The position of the line, if it is horizontal."""
    walls: Bounds | None = None
    """The least and the most that the centre reaches along the line. It bounces at both."""
    window: Annotated[float, Field(gt=0, le=10)] = 0.6
    """The seconds of movement to which its trajectory is fitted."""
    hold: Seconds = 0.4
    """For how many seconds the forecast is kept while the object is hidden."""

    @property
    def fields(self) -> tuple[str, ...]:
        return ("at", "seconds", "returns")

    @property
    def needs(self) -> tuple[str, ...]:
        return (f"{self.of}.x", f"{self.of}.y")

    @model_validator(mode="after")
    def _has_line_and_walls(self) -> Self:
        if (self.x is None) == (self.y is None):
            raise ValueError("give the line as either x or y")
        if self.walls and self.walls[0] == self.walls[1]:
            raise ValueError("the two walls must differ")
        return self
