"""The recording format. docs/recording.md describes the folder."""

from typing import Annotated, Literal

from pydantic import Field

from screenbot.spec.base import MAX_PIXELS, Model, Name, Point, Size
from screenbot.spec.launch import StageName
from screenbot.spec.results import EpisodeRecord


class Manifest(Model):
    """What all the episodes of a recording have in common."""

    format: Literal["screenbot-recording"] = "screenbot-recording"
    version: Literal[1] = 1
    game: Name
    calibration: str | None = None
    """The calibration's folder as it was typed, where the game was not given by its name."""
    size: Size
    stage: StageName
    player: Literal["genome", "person"]
    limit: Annotated[float, Field(gt=0)] | None = None
    """The seconds after which each episode was cut off."""


class Opening(Model):
    """The first entry of an episode."""

    kind: Literal["opening"] = "opening"
    seed: int
    shortfall: Annotated[float, Field(ge=-MAX_PIXELS, le=MAX_PIXELS)] = 0
    """How many game pixels a narrow window took off the width."""


class Sight(Model):
    """One recorded step. Its picture follows it in the stream."""

    kind: Literal["sight"] = "sight"
    time: Annotated[float, Field(ge=-1e12, le=1e12)]
    """Seconds on the stage's clock."""
    action: tuple[Name, ...] | None = None
    """The buttons held from this step on. None if nothing was decided, as while an ending is confirmed."""
    pointer: Point | None = None
    """Where the action put the pointer, if it did."""
    dropped: bool = False
    """Writing was too slow, so no picture follows and the previous one is used."""


class Closing(Model):
    """The last entry of an episode that was played to its end."""

    kind: Literal["closing"] = "closing"
    record: EpisodeRecord


Entry = Annotated[Opening | Sight | Closing, Field(discriminator="kind")]
