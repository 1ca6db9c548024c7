"""Sensors that work from other sensors' values."""

from typing import Annotated, Literal

from pydantic import Field

from screenbot.spec.base import Seconds, ValueName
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
