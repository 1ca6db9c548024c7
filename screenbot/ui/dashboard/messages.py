"""What the dashboard and its job say to each other, one JSON object a line."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, RootModel

from screenbot.spec.base import Model
from screenbot.spec.launch import LaunchOptions
from screenbot.spec.results import End

Mode = Literal["play", "train"]


class Order(Model):
    """The job's first line of input."""

    mode: Mode
    game: str
    genome: Path | None
    resume: Path | None = None
    launch: LaunchOptions
    workers: int | None = None


class Pace(Model):
    """Each later line of input. The end of the input stops the job."""

    real_time: bool
    """Hold a stepped game back to the speed at which a person would see it."""


class Note(Model):
    kind: Literal["note"] = "note"
    text: str
    level: Literal["info", "warning", "error"] = "info"


class Training(Model):
    """Training has begun. The rest of its progress is read from its folder, as any run's is."""

    kind: Literal["training"] = "training"
    run: Path


class Played(Model):
    kind: Literal["played"] = "played"
    episode: int
    score: float
    end: End
    seconds: float


class SensorValue(Model):
    name: str
    value: float | None
    share: float
    """Where the value, or what stands in for it, lies in its range: from 0 to 1."""


class Stroke(Model):
    """A mark, in the picture's pixels."""

    shape: Literal["box", "path"]
    points: list[tuple[float, float]]
    rgba: tuple[int, int, int, int]


class Sight(Model):
    """What the bot sees and does just now."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    kind: Literal["sight"] = "sight"
    player: str
    """Which candidate it is, in training."""
    size: tuple[int, int]
    rgb: bytes
    strokes: list[Stroke]
    gauges: list[SensorValue]
    keys: dict[str, bool]
    score: float
    seconds: float


Event = Note | Training | Played | Sight


class Line(RootModel[Annotated[Event, Field(discriminator="kind")]]):
    """A line of the job's output."""
