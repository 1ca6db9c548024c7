"""How to open a stage."""

from typing import Annotated, Literal

from pydantic import Field

from screenbot.spec.base import Model

StageName = Literal["screen", "window", "virtual", "stepped"]


class Launch(Model):
    stage: StageName
    source: str | None = None
    """A URL or a file, in place of the calibration's source."""
    browser: str | None = None
    reload_minutes: Annotated[float, Field(gt=0)] | None = None
    muted: bool = False
    seat: str | None = None
    """One of the calibration's seats to play from."""

    @property
    def is_on_users_screen(self) -> bool:
        return self.stage in ("screen", "window")
