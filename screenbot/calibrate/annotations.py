"""The user's annotations of the recorded frames. Positions are in the pixels of those frames."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from screenbot.calibrate.frame_log import MOST_FRAMES
from screenbot.spec.base import Box, Model, Name, Point, Weight
from screenbot.spec.errors import BadInputError
from screenbot.spec.steps import Button, Phase


def _rule(sentence: str) -> WrapValidator:
    """Return a validator that states the rule in a sentence, unless an inner one has stated its own."""

    def check(value: object, validate: ValidatorFunctionWrapHandler) -> object:
        try:
            return validate(value)
        except ValidationError as error:
            if error.errors()[0]["type"] == "value_error":
                raise
            raise ValueError(sentence) from None

    return WrapValidator(check)


# The names of derived sensors and measures add a few characters.
TypedName = Annotated[
    Name, StringConstraints(max_length=50), _rule("A name is up to 50 letters, digits, - and _")
]
FrameNumber = Annotated[int, Field(ge=0, lt=MOST_FRAMES)]
Frames = Annotated[tuple[FrameNumber, ...], Field(max_length=20), _rule("Mark up to 20 frames of a phase")]
Line = Annotated[str, StringConstraints(max_length=1000), _rule("Steps take up to 1,000 characters")]


class ObjectAnnotation(Model):
    id: int = 0
    """This stays the same when the name changes."""
    name: TypedName
    frame: FrameNumber
    at: Point
    is_player: bool = False
    grows: bool = False
    """The object grows, so the sensor follows its head."""


class RayAnnotation(Model):
    id: int = 0
    name: TypedName
    start: Point
    end: Point


class RejectedProbe(Model):
    """A probe that was chosen from the marked frames, and that the user does not want."""

    phase: Phase
    kind: Literal["probe", "still"]
    area: Box


class Annotations(Model):
    """A field that is None is inferred for a new calibration, and left unchanged in an existing one."""

    region: Box | None = None
    phases: dict[Phase, Frames] = Field({})
    rejected: Annotated[tuple[RejectedProbe, ...], Field(max_length=200)] = ()
    removed: Annotated[tuple[Name, ...], Field(max_length=200)] = ()
    """These sensors of the saved calibration are taken out, with all that uses them."""
    ends_at_zero: bool | None = None
    score: Box | Literal["time"] | None = None
    scores: dict[FrameNumber, Annotated[str, StringConstraints(max_length=30)]] = Field({})
    """The score as the user typed it on some frames, which teaches a strange font."""
    things: Annotated[tuple[ObjectAnnotation, ...], Field(max_length=12), _rule("Mark up to 12 things")] = ()
    rays: Annotated[tuple[RayAnnotation, ...], Field(max_length=12), _rule("Draw up to 12 rays")] = ()
    actions: tuple[tuple[TypedName, Button], ...] | None = None
    """Each is a name and a button. A click's point is in the game's pixels, here and in the steps."""
    pointer: bool | None = None
    start: Line | None = None
    restart: Line | None = None
    reloadable: bool | None = None
    learner: Name | None = None
    fitness: dict[Name, Annotated[Weight, _rule("A weight is a number from -1e12 to 1e12")]] = Field({})
    """These replace the proposed or saved weights of some measures."""

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for names in (self.sensor_names, [name for name, _ in self.actions or ()]):
            if taken := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"The name {taken[0]} is taken. Choose another")
        return self

    @property
    def sensor_names(self) -> list[str]:
        return [each.name for each in self.things] + [each.name for each in self.rays]

    @property
    def frames(self) -> list[int]:
        return [
            *(i for frames in self.phases.values() for i in frames),
            *(each.frame for each in self.things),
            *self.scores,
        ]

    def with_clicks_moved(self, right: int, down: int) -> Self:
        """Return a copy whose clicks have moved. An action cannot lie left of the game or above it."""

        def moved(click: re.Match[str]) -> str:
            return f"click {int(click[1]) + right} {int(click[2]) + down}"

        changes: dict[str, object] = {
            field: re.sub(r"click\s+(-?\d{1,5})\s+(-?\d{1,5})", moved, text, flags=re.IGNORECASE)
            for field, text in (("start", self.start), ("restart", self.restart))
            if text
        }
        for name, button in self.actions or ():
            if not isinstance(button, str) and min(button[0] + right, button[1] + down) < 0:
                raise BadInputError(
                    f"That region leaves out the button {name}. Take it in, or remove it first."
                )
        if self.actions:
            changes["actions"] = tuple(
                (name, button if isinstance(button, str) else (button[0] + right, button[1] + down))
                for name, button in self.actions
            )
        return self.model_copy(update=changes)

    def with_weights_renamed(self, before: "Annotations") -> Self:
        """Return a copy in which the measures of each object that was renamed have kept their weights."""
        names = {(each.id, each.at): each.name for each in self.things}
        renamed = {
            f"near_{each.name}_{axis}": f"near_{names[each.id, each.at]}_{axis}"
            for each in before.things
            for axis in "xy"
            if names.get((each.id, each.at), each.name) != each.name
        }
        kept = {name: weight for name, weight in self.fitness.items() if name not in renamed.values()}
        return self.model_copy(update={"fitness": {renamed.get(name, name): kept[name] for name in kept}})
