"""The user's annotations of the recorded frames. Positions are in the pixels of those frames."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from screenbot.calibrate.frame_log import MOST_FRAMES
from screenbot.spec.base import Box, Model, Name, Point
from screenbot.spec.steps import Button, Phase


def _in_plain_words(name: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(name)
    except ValidationError:
        raise ValueError("a name is up to 64 letters, digits, - and _") from None


TypedName = Annotated[Name, WrapValidator(_in_plain_words)]
FrameNumber = Annotated[int, Field(ge=0, lt=MOST_FRAMES)]
Line = Annotated[str, StringConstraints(max_length=1000)]
Character = Annotated[str, StringConstraints(pattern=r"^[0-9.-]?$")]


class ObjectAnnotation(Model):
    name: TypedName
    frame: FrameNumber
    at: Point
    grows: bool = False
    """The object grows, so the sensor follows its head."""
    chased: bool = False
    """The player should move towards the object."""


class RayAnnotation(Model):
    name: TypedName
    start: Point
    end: Point


class Annotations(Model):
    """A field that is None is inferred for a new calibration, and left unchanged in an existing one."""

    region: Box | None = None
    phases: dict[Phase, Annotated[tuple[FrameNumber, ...], Field(max_length=20)]] = Field({})
    score: Box | Literal["time"] | None = None
    glyphs: dict[Name, Character] = Field({})
    """These correct the labels of the score's glyphs. A blank marks a glyph that is not part of a number."""
    scores: dict[FrameNumber, Annotated[str, StringConstraints(max_length=30)]] = Field({})
    """The score as the user typed it on some frames, which teaches a strange font."""
    things: Annotated[tuple[ObjectAnnotation, ...], Field(max_length=12)] = ()
    """The first object is the player, unless the calibration already has one."""
    rays: Annotated[tuple[RayAnnotation, ...], Field(max_length=12)] = ()
    actions: dict[TypedName, Button] | None = None
    """A click's point is in the game's pixels, here and in the steps."""
    start: Line | None = None
    restart: Line | None = None
    reloadable: bool | None = None
    fitness: dict[Name, float] | None = None

    @property
    def frames(self) -> list[int]:
        return [
            *(i for frames in self.phases.values() for i in frames),
            *(each.frame for each in self.things),
            *self.scores,
        ]
