"""What the schemas of all policies with a model of the game share."""

from collections.abc import Iterable
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from screenbot.spec.base import DecideSeconds, Model, Size
from screenbot.spec.geometry import Area
from screenbot.spec.network import Input
from screenbot.spec.scene import MAX_IMAGE_CELLS


def missing_action(buttons: Iterable[str], actions: Iterable[str]) -> str | None:
    """Return why a policy that presses these buttons cannot serve these actions, if it cannot."""
    unknown = set(buttons) - set(actions)
    return f"it presses {min(unknown)}, which is not among the actions" if unknown else None


class PictureSpec(Model):
    """A policy that reads a thinned picture of the whole game."""

    uses_sensors: ClassVar[bool] = False

    size: Size
    """The game's size in its own pixels."""
    step: Annotated[int, Field(ge=1, le=64)]
    """The game pixels to one cell of the thinned picture."""
    decide_seconds: DecideSeconds

    @property
    def area(self) -> Area:
        return Area(0, 0, *self.size, self.step, self.step, colour=True, exact=True)

    @property
    def buttons(self) -> set[str]:
        raise NotImplementedError

    def incompatibility(self, sensors: tuple[Input, ...], actions: tuple[str, ...]) -> str | None:
        """Return why it cannot serve these actions, if it cannot."""
        return missing_action(self.buttons, actions)

    @model_validator(mode="after")
    def _picture_is_small(self) -> Self:
        if self.area.rows * self.area.columns > MAX_IMAGE_CELLS:
            raise ValueError(f"size and step give more than {MAX_IMAGE_CELLS:,} cells")
        return self
