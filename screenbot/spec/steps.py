"""Buttons, seats, and the steps that start a game."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from screenbot.spec.base import Model, Name, Point
from screenbot.spec.inputs import KeyName

Phase = Literal["ready", "playing", "waiting", "over", "won"]
"""`waiting` is a pause within a game, such as a countdown, a lost life or the animation of a death."""
Button = KeyName | Literal["mouse"] | Point


class Press(Model):
    press: Name
    """A button to tap."""


class Click(Model):
    click: Point
    """A point to click."""


class Wait(Model):
    wait: Annotated[float, Field(gt=0, le=60)]
    """Seconds to let pass."""


class Until(Model):
    until: Annotated[tuple[Phase, ...], BeforeValidator(lambda p: [p] if isinstance(p, str) else p)]
    """A phase to wait for, or any of several."""


Steps = Annotated[tuple[Press | Click | Wait | Until, ...], Field(max_length=50)]


class StepLists(Model):
    start: Steps = ()
    """The steps from `ready` to `playing`."""
    restart: Steps = ()
    """The steps from `over` or `won` to `playing` or `ready`. Without them the page is reloaded."""
    abandon: Steps = ()
    """The steps from the middle of a game to a new one. Without them the page is reloaded."""
    resume: Steps = ()
    """The steps from `waiting` to `playing`, for a game that does not go on by itself after a lost life."""


class Seat(Model):
    """Another player's position, with its picture and keys mapped to those of the first."""

    flip: Literal["none", "horizontal", "vertical", "both"] = "none"
    """How to flip the picture."""
    buttons: dict[Name, KeyName]
    """The key of each button from this seat."""
    genome: Name | None = None
    """The genome from which `double` starts in this seat. By default, the game's own."""
