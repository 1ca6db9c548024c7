"""The schemas of sensors that find objects: blobs, rays, beams, gaps and poses."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import MAX_PIXELS, Coordinate, Length, Level, Name, Seconds, Size, ValueName
from screenbot.spec.sensors.base import ReaderBase, numbered_suffixes

BLOB_FIELDS = ("x", "y", "left", "top", "right", "bottom", "width", "height", "angle")
GAP_FIELDS = ("left", "top", "right", "bottom", "y")
LEGS = ("rear", "front")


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
    """Count only pixels that were not in the mask in the previous frame. For a growing object, such as a
    snake, these are its head. The last shapes are kept until there are new ones."""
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


class RaySpec(ReaderBase):
    """Tracks solid objects that approach along parallel rays, and describes the nearest until it has passed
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
    """Switch to the next object this many seconds before one has passed, as a key takes time to act."""
    sky: Coordinate = 0
    """Objects wholly within this distance of the side opposite the floor are ignored."""
    join: Length = 12
    """Objects closer together than this are merged."""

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
    and the highest `speed` so far. It is less exact than `ray`, and matches the sensor of IAMDinosaur."""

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
    def _step_hits_every_wall(self) -> Self:
        if self.step[0] > self.thickness:
            raise ValueError("the columns of step may be at most thickness apart, or walls slip between them")
        return self


class PoseSpec(ReaderBase):
    """A two-legged figure that faces right, before scenery of level stripes. `mask` picks its torso.
    Gives the torso's `angle`, in degrees forward from upright, and its `height` above the area's floor.
    For the `front` and the `rear` leg it gives `front_knee_x`, `front_knee_height`, `front_foot_x` and so on,
    where x counts forward from the hip."""

    kind: Literal["pose"]
    feet: Name
    """The mask that picks the shoes."""
    hip: Length
    """The distance from the middle of the torso to the hip."""
    thigh: Length
    shin: Length
    """The distance from the knee to the middle of the shoe."""
    shoe: Length
    """A shoe's length."""
    contrast: Level = 24
    """The least difference from the scenery that counts as the figure."""
    hold: Seconds = 1
    """For how many seconds a hidden part is taken to be where it was."""

    @property
    def fields(self) -> tuple[str, ...]:
        joints = (f"{leg}_{joint}" for leg in LEGS for joint in ("knee", "foot"))
        return ("angle", "height", *(f"{joint}_{axis}" for joint in joints for axis in ("x", "height")))
