"""The schema of the policy that shoots bubbles. Lengths are in cells of the thinned picture."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.arrays import Array
from screenbot.spec.base import Model, Name
from screenbot.spec.pictures import PictureSpec

LEAST_DIAMETER, MOST_DIAMETER = 4, 64

_Place = Annotated[float, Field(ge=0, le=1e6)]


class Launcher(Model):
    """Where the next bubble lies, and the field through which it flies toward the pointer."""

    place: tuple[_Place, _Place]
    diameter: Annotated[float, Field(ge=LEAST_DIAMETER, le=MOST_DIAMETER)]
    walls: tuple[_Place, _Place]
    """The middle of a shot bounces between these columns."""
    empty: Array
    """The picture with no bubble, with three columns for a cell."""


class BubblesSpec(PictureSpec):
    """Waits for the picture to settle, and shoots where the bubble joins the largest group of its colour."""

    kind: Literal["bubbles"] = "bubbles"
    button: Name
    launcher: Launcher
    bounces: bool = True
    """It also shoots by way of a wall."""

    @property
    def buttons(self) -> set[str]:
        return {self.button}

    @model_validator(mode="after")
    def _launcher_fits_picture(self) -> Self:
        launcher, rows, columns = self.launcher, self.area.rows, self.area.columns
        if launcher.empty.shape != (rows, 3 * columns):
            raise ValueError("launcher.empty does not have the picture's shape")
        (x, y), (left, right) = launcher.place, launcher.walls
        if not (left < x < right < columns and y < rows):
            raise ValueError("the launcher must lie between its walls, and those inside the picture")
        return self
