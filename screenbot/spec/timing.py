"""The schema of the policy that presses as a swinging thing passes a mark."""

from typing import Annotated, Literal

from pydantic import Field

from screenbot.spec.base import Box, Name
from screenbot.spec.pictures import PictureSpec


class TimingSpec(PictureSpec):
    """Presses whenever what moves to and fro passes one column, so that each block lands on the last."""

    kind: Literal["timing"] = "timing"
    button: Name
    column: Annotated[float, Field(ge=0, le=1e6)] = 0
    """The mark, in cells of the thinned picture. Nothing passes 0."""
    lead_seconds: Annotated[float, Field(ge=0, le=2)] = 0
    """It presses so long before the mark is reached."""
    is_one_way: bool = False
    """It presses only on the way to the right, so that each press errs alike."""
    rest_seconds: Annotated[float, Field(ge=0, le=60)] = 0.3
    """For so long after a press, what moves may be a block that falls or a view that scrolls."""
    ignored: Box | None = None
    """The cells of the score."""

    @property
    def buttons(self) -> set[str]:
        return {self.button}
