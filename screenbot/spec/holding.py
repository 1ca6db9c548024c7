"""The schema of the policy that aims by the length of a press."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import Model, Name
from screenbot.spec.pictures import PictureSpec


class Reach(Model):
    """How far a press carries, and where it is to land. Lengths are in cells of the thinned picture."""

    row: Annotated[int, Field(ge=0)]
    """The row on which the target shows."""
    stretch: Annotated[int, Field(ge=0, le=1)]
    """The target's number among the stretches of one colour there, to the right of what the press moves."""
    speed: Annotated[float, Field(ge=0.01, le=1e6)]
    """The distance for each second of the press."""
    offset: Annotated[float, Field(ge=-1e6, le=1e6)]
    """The distance for no time at all."""


class HoldSpec(PictureSpec):
    """Waits for the picture to stand still, and holds a button for as long as the next target is far."""

    kind: Literal["hold"] = "hold"
    button: Name
    reach: Reach | None = None
    """Without it, the presses have random lengths, from which it can be fitted."""

    @property
    def buttons(self) -> set[str]:
        return {self.button}

    @model_validator(mode="after")
    def _row_is_in_picture(self) -> Self:
        if self.reach and self.reach.row >= self.area.rows:
            raise ValueError("reach.row lies outside the picture")
        return self
