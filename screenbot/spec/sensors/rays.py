"""Sensors that look ahead for what is coming."""

from typing import Annotated, Literal

from pydantic import Field

from screenbot.spec.base import Coordinate, Length, ValueName
from screenbot.spec.sensors.base import ReaderBase


class RaySpec(ReaderBase):
    """Follows solid things that come along a bundle of rays, and describes the nearest until it has passed
    the player: its `distance`, `width`, `height` and `clearance` above the area's floor, its `speed`, the
    seconds to `contact` and until it has `passed`, and the `gap` to the one behind it."""

    kind: Literal["ray"]
    direction: Literal["right", "left", "up", "down"] = "right"
    """Where the rays point. The floor of upright rays is the area's right edge."""
    origin: ValueName | None = None
    """The player's rear edge along the rays. Without it, the area's near edge."""
    steady_origin: bool = False
    """The player keeps its place along the rays, so the origin is read only as often as the phase."""
    body: Coordinate = 0
    """The player's length. Distances count from its front."""
    blind: Coordinate = 0
    """How far from the origin the rays begin, so that they never see the player."""
    lead: Annotated[float, Field(ge=0, le=1)] = 0
    """Turn to the next thing this many seconds before one has passed, as a key takes time to act."""
    sky: Coordinate = 0
    """What lies wholly within this distance of the side opposite the floor is scenery."""
    join: Length = 12
    """Things closer together than this are one."""

    @property
    def fields(self) -> tuple[str, ...]:
        return ("distance", "width", "height", "clearance", "speed", "contact", "passed", "gap")

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.origin,) if self.origin else ()

    @property
    def urgent_needs(self) -> tuple[str, ...]:
        return () if self.steady_origin else self.needs


class BeamSpec(ReaderBase):
    """One row of pixels, read rightwards: the `distance` to the first hit, the largest `size` seen for it,
    and the highest `speed` so far. It is crude beside `ray`, and is how the classic bots see."""

    kind: Literal["beam"]
    reach: Length
    """Hits farther than this are not seen."""
    span: Length
    """How far behind a hit to look for its end."""
    stride: Length = 1
    """The pixels between the places where it looks for a first hit."""
    slowest: float = 0
    """The speed to report until a higher one is seen, in pixels a second."""

    @property
    def fields(self) -> tuple[str, ...]:
        return ("distance", "size", "speed")
