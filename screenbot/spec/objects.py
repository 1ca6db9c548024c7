"""The schemas of the policies that play among moving objects.

Lengths are in cells of the thinned picture, times in decisions, and angles in radians clockwise from
the right.
"""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.arrays import Array
from screenbot.spec.base import Box, Colour, Model, Name, Share
from screenbot.spec.pictures import PictureSpec

MAX_OBJECT_KINDS = 24
COLOUR_WORDS = 256
"""A set of colours has a bit for each of 4,096 colours, in this many 16-bit words."""
LEAST_CONTRAST = 28
LONGEST_DELAY = 4
LONGEST_FLIGHT = 90
POINTER_MOVES = (
    {"pointer-left": -1, "pointer-right": 1, "pointer-far-left": -4, "pointer-far-right": 4},
    {"pointer-up": -1, "pointer-down": 1, "pointer-far-up": -4, "pointer-far-down": 4},
)
"""For each axis, the names under which moves of the pointer count as buttons, and their lengths."""

Real = Annotated[float, Field(ge=-1e6, le=1e6)]
Extent = Annotated[float, Field(ge=0, le=1e6)]
Count = Annotated[int, Field(ge=0, le=10**9)]


class ScenerySpec(Model):
    """What the picture shows where there is no object."""

    still: Array
    """The picture of all that stands still, with three columns for a cell."""
    row_colours: Array
    """For each row, the set of colours that scroll along it."""
    column_colours: Array
    least_contrast: Annotated[int, Field(ge=1, le=254)] = LEAST_CONTRAST
    """An object differs from the still picture by more than this."""
    has_specks: bool = False
    """Pale shapes of a few cells are scenery, as stars are."""
    ignored: Box | None = None
    """What lies wholly within this box is the score."""
    active: Box
    """The cells in which objects were seen."""


class Look(Model):
    colour: Colour
    """The mean over its cells."""
    size: tuple[Extent, Extent]


class Outcomes(Model):
    """What followed the contacts with one kind of object. For a pointer, a contact is a click."""

    contacts: Count = 0
    losses: Annotated[float, Field(ge=0, le=1e9)] = 0
    """How many of those cost a life or the game. Contacts that came together share the blame."""
    points: Real = 0
    """The sum of the rewards that followed them, beyond what comes anyway."""


class ObjectKind(Model):
    look: Look
    velocity: tuple[Real, Real] = (0, 0)
    """What a new one is expected to have."""
    walls: tuple[tuple[Real, Real] | None, tuple[Real, Real] | None] = (None, None)
    """For each axis, the places between which it bounces."""
    lifetime: Annotated[float, Field(ge=1, le=1e6)] | None = None
    """For how long one stays, if most stay equally long."""
    activity: Extent = 0
    """How many of them move in a picture, on average."""
    outcomes: Outcomes = Outcomes()


class Kick(Model):
    """Sets the speed when a button goes down."""

    speed: Real
    leap: Real = 0
    """How far it is also moved at once."""
    needs_floor: bool = False


class Pointing(Model):
    """The player follows `scale * pointer + offset`."""

    scale: Annotated[float, Field(ge=0.01, le=100)]
    offset: Real
    speed: Extent
    """How far the shortest move of the pointer takes that place."""
    needs_button: bool = False


class AxisSpec(Model):
    """The player's motion along one axis. Its next speed is `inertia * speed + gravity + pushes`."""

    low: Real
    high: Real
    ends: tuple[Literal["wall", "loss", "wrap"], Literal["wall", "loss", "wrap"]] = ("wall", "wall")
    """What happens at `low` and at `high`."""
    inertia: Share = 0
    gravity: Real = 0
    top_speed: Extent = 1e6
    pushes: dict[Name, Real] = {}
    """What each button adds to the speed while it is held."""
    kicks: dict[Name, Kick] = {}
    delay: Annotated[float, Field(ge=0, lt=LONGEST_DELAY)] = 0
    """The time from a decision until its buttons act."""
    pointing: Pointing | None = None
    flight: Annotated[tuple[Real, ...], Field(max_length=LONGEST_FLIGHT)] = ()
    """The move at each step after a kick, as measured. If it is given, it stands in for the forces."""

    @property
    def is_steered(self) -> bool:
        return bool(self.pushes or self.kicks)

    @property
    def has_floor(self) -> bool:
        return any(kick.needs_floor for kick in self.kicks.values())

    @property
    def flaps(self) -> bool:
        """Whether it falls, and one button kicks it up in the air."""
        is_kicked = len(self.kicks) == 1 and self.pushes.keys() <= self.kicks.keys()
        return is_kicked and self.gravity > 0 and not self.has_floor


class GunSpec(Model):
    button: Name | None
    """Without one, it fires by itself."""
    speed: Extent
    """That of a shot."""
    heading: Real
    """Where it points when a game begins."""
    turns: dict[Name, Real] = {}
    """How far each button turns it in one step."""


class ThrustSpec(Model):
    """A button pushes the player in the direction of its gun."""

    button: Name
    push: Extent
    """What it adds to the speed in one step."""
    inertia: Share


class BounceSpec(Model):
    """The player falls whatever is pressed, and lives by landing on objects that throw it up again."""

    gravity: Extent
    kinds: Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(max_length=MAX_OBJECT_KINDS + 1)]
    rises: Annotated[tuple[Extent, ...], Field(max_length=1000)] = ()
    """How much higher a usual jump still goes, at each step after its bounce."""


class PlayerModel(Model):
    look: Look
    start: tuple[Real, Real]
    """Where it first appears."""
    axes: tuple[AxisSpec, AxisSpec]
    gun: GunSpec | None = None
    thrust: ThrustSpec | None = None
    bounce: BounceSpec | None = None

    @property
    def is_pointed(self) -> bool:
        return any(axis.pointing for axis in self.axes)

    @property
    def steering(self) -> list[str]:
        """The buttons that move or turn it."""
        moving = [name for axis in self.axes for name in (*axis.pushes, *axis.kicks)]
        if self.thrust:
            moving.append(self.thrust.button)
        return sorted({*moving, *(self.gun.turns if self.gun else ())})


class ObjectsSpec(PictureSpec):
    """What every policy among objects has."""

    scenery: ScenerySpec
    kinds: Annotated[tuple[ObjectKind, ...], Field(min_length=1, max_length=MAX_OBJECT_KINDS)]

    @property
    def every_kind(self) -> tuple[ObjectKind, ...]:
        """The kinds, and last that of an object which is like none of them."""
        return *self.kinds, ObjectKind(look=Look(colour=(0, 0, 0), size=(0, 0)))

    @model_validator(mode="after")
    def _scenery_fits_picture(self) -> Self:
        rows, columns, scenery = self.area.rows, self.area.columns, self.scenery
        shapes = [each.shape for each in (scenery.still, scenery.row_colours, scenery.column_colours)]
        if shapes != [(rows, 3 * columns), (rows, COLOUR_WORDS), (columns, COLOUR_WORDS)]:
            raise ValueError("the scenery does not have the picture's shape")
        return self


class Tactics(Model):
    """What a plan is worth, besides what the outcomes of contacts say."""

    sought: Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(max_length=MAX_OBJECT_KINDS)] = ()
    """Kinds that it meets though they bring no points at once, such as a ball."""
    meets: Literal["rewarding", "harmless", "all"] = "rewarding"
    """What else it meets: what has brought points, also what is not known to be deadly, or everything."""
    thrusts: bool = False
    """A ship uses its thrust. To stay put may be safer."""
    tapped: Annotated[tuple[Name, ...], Field(max_length=8)] = ()
    """Buttons that it presses again and again, as to shoot or to serve."""
    tap_steps: Annotated[int, Field(ge=1, le=100)] = 4
    """The time from one such press to the next. With 1, they are held."""
    margin: Annotated[float, Field(ge=0.1, le=100)] = 2.5
    """The cost of passing an object falls by a factor of e over this distance."""
    greed: Annotated[float, Field(ge=0, le=100)] = 0.2
    """The value of a target, where a loss costs 1."""
    slant: Share = 0.5
    """How far from its middle it meets what it seeks, now to one side and now to the other."""
    homing: Annotated[float, Field(ge=0, le=100)] = 0.01
    """The cost of being at the end of its range, and not in the middle."""
    horizon: Annotated[int, Field(ge=4, le=120)] = 32


class PathSpec(ObjectsSpec):
    """Plans the player's path among the objects, and takes the first step of the best plan."""

    kind: Literal["path"] = "path"
    player: PlayerModel
    tactics: Tactics = Tactics()

    @property
    def buttons(self) -> set[str]:
        return {*self.player.steering, *self.tactics.tapped}.difference(*POINTER_MOVES)

    @model_validator(mode="after")
    def _named_kinds_exist(self) -> Self:
        if self.player.bounce and max(self.player.bounce.kinds, default=0) >= len(self.every_kind):
            raise ValueError("player.bounce.kinds names a kind that does not exist")
        if max(self.tactics.sought, default=0) >= len(self.kinds):
            raise ValueError("tactics.sought names a kind that does not exist")
        return self


class AimSpec(ObjectsSpec):
    """Clicks on the objects whose kinds have brought points."""

    kind: Literal["aim"] = "aim"
    button: Name
    lead: Annotated[float, Field(ge=0, le=60)] = 1
    """It aims at where its target will be after this time."""
    rest_steps: Annotated[int, Field(ge=1, le=300)] = 8
    """The time from one click to the next."""
    holds: bool = False
    """It keeps the button down, and points at what moves nearest the middle, where a gun may stand."""
    curiosity: Share = 0
    """The value of a kind that it has never clicked on, where the best kind has 1."""

    @property
    def buttons(self) -> set[str]:
        return {self.button}
