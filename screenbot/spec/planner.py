"""The Flappy planner's model of a game, which is part of the calibration, and its genome."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import Coordinate, Model, Name, Size, ValueName
from screenbot.spec.network import Input

Solver = Literal["dp", "milp"]
MAX_HORIZON = 300
MAX_STEPS = 60
MAX_ROOM = 2000

_Speed = Annotated[float, Field(ge=0.01, le=200)]


class Physics(Model):
    """How a game moves, in its own pixels and frames."""

    gravity: _Speed
    """What each frame adds to the speed of falling."""
    impulse: _Speed
    """How far the body rises in the first frame after a press, whatever its speed before."""
    fastest_fall: _Speed | None = None
    """The speed at which falling is capped, if it is."""
    scroll: _Speed
    """How far the obstacles move left in a frame."""
    delay: Annotated[float, Field(ge=0, le=30)] = 0.5
    """The mean number of frames between an observation and the effect of a press decided on it."""

    @model_validator(mode="after")
    def _can_fly(self) -> Self:
        if self.impulse <= self.gravity:
            raise ValueError("impulse must be more than gravity, or the body can never climb")
        if self.impulse > self.gravity * MAX_HORIZON:
            raise ValueError(f"gravity must end the rise of one impulse within {MAX_HORIZON} frames")
        return self


class PlannerModel(Model):
    """A falling body that one button pushes upwards, and that must pass through scrolling gaps."""

    observation: Name
    """The observation that lists `height` and a value of `gaps`."""
    height: ValueName
    """The y of the body's centre."""
    gaps: Name
    """A sensor of the kind `gaps`."""
    button: Name
    """The action that gives the impulse."""
    x: Coordinate
    """The x of the body's centre."""
    body: Size
    """The width and height of the box that must touch nothing."""
    ceiling: Coordinate = 0
    floor: Coordinate
    frame_rate: Annotated[float, Field(ge=1, le=250)]
    """The game's frames in a second."""
    physics: Physics | None = None
    """A genome's fitted physics take the place of these."""
    margin: Annotated[int, Field(ge=0, le=100)] = 3
    """The pixels to keep clear above and below the body."""
    jitter: Annotated[float, Field(ge=0, le=10)] = 1
    """By how many frames an impulse may come earlier or later than usual."""
    slips: Annotated[float, Field(ge=0, le=0.3)] = 0
    """The probability that an impulse comes a frame early, and also that it comes a frame late. Above 0, the
    planner weighs the probability of a crash. If it also decides once for each frame, it aligns its decisions
    with the frames."""
    horizon: Annotated[int, Field(ge=2, le=MAX_HORIZON)] = 50
    """How many frames to look ahead."""
    coarsening: Annotated[int, Field(ge=1, le=MAX_HORIZON)] = 8
    """A step of the plan is one frame long at first, and a frame longer after every so many frames."""

    @property
    def step_starts(self) -> list[int]:
        """The frame at which each step of a plan begins, and then the horizon."""
        starts = [0]
        while starts[-1] < self.horizon:
            starts.append(min(starts[-1] + 1 + starts[-1] // self.coarsening, self.horizon))
        return starts

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        room = self.floor - self.ceiling
        if room <= self.body[1] + 2 * self.margin:
            raise ValueError("floor must lie below ceiling, with room between for the body and its margin")
        if room > MAX_ROOM:
            raise ValueError(f"floor may lie at most {MAX_ROOM} pixels below ceiling")
        if (steps := len(self.step_starts) - 1) > MAX_STEPS:
            raise ValueError(f"horizon and coarsening give {steps} steps; lower one, to {MAX_STEPS} at most")
        if self.physics and (reason := self.incompatibility(self.physics)):
            raise ValueError(reason)
        return self

    def incompatibility(self, physics: Physics) -> str | None:
        """Return why these physics make flight impossible in this model, or None if they do not."""
        rise = physics.impulse * (physics.impulse + physics.gravity) / (2 * physics.gravity)
        if rise > self.floor - self.ceiling - self.body[1]:
            return f"physics.impulse lifts the body {rise:.0f} pixels, from the floor into the ceiling"
        return None


class PlannerSpec(Model):
    """A policy that plans with the calibration's `planner` model."""

    uses_sensors: ClassVar[bool] = True

    kind: Literal["planner"] = "planner"
    solver: Solver = "dp"
    physics: Physics | None = None
    """By default, the calibration's physics are used."""

    def incompatibility(self, sensors: tuple[Input, ...], actions: tuple[str, ...]) -> str | None:
        """Return why the planner does not fit these sensors and actions, or None if it does."""
        if len(actions) != 1:
            return f"a planner has one action, not {len(actions)}"
        return None if sensors else "a planner needs sensors"
