"""How to open a stage."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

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
    online: bool = False
    """The page may send to the network."""

    @property
    def realtime(self) -> bool:
        """Whether the stage will run in real time, for callers that must know before it is open."""
        return is_realtime(self.stage)

    @property
    def is_on_users_screen(self) -> bool:
        return self.stage in ("screen", "window")


class LaunchOptions(TypedDict, total=False):
    """The keyword arguments from which a `Launch` is built. Each is named as its flag is."""

    stage: StageName | None
    source: str | Path | None
    browser: str | Path | None
    reload_minutes: float | None
    seat: str | None
    online: bool | None


def is_realtime(stage: str) -> bool:
    return stage != "stepped"
