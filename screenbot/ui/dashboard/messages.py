"""The messages between the dashboard and its job. Each is one line of JSON."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, RootModel

from screenbot.spec.base import Model
from screenbot.spec.launch import LaunchOptions
from screenbot.spec.results import End

Mode = Literal["play", "train"]


class Order(Model):
    """Tells the job to play or to train."""

    mode: Mode
    game: str
    genome: Path | None
    resume: Path | None = None
    launch: LaunchOptions
    workers: int | None = None


class CalibrateOrder(Model):
    """Tells the job to calibrate a game from its address, as `learn` does before it trains."""

    source: str
    launch: LaunchOptions


class FirstLine(RootModel[Order | CalibrateOrder]):
    """Parses the job's first line of input."""


class Pace(Model):
    """Sets the job's speed. Every later line of input is one, and the end of the input stops the job."""

    real_time: bool
    """A stepped game is slowed to real time."""


class Note(Model):
    kind: Literal["note"] = "note"
    text: str
    level: Literal["info", "warning", "error"] = "info"


class Training(Model):
    """Training has begun. The rest of its progress is read from its folder, as any run's is."""

    kind: Literal["training"] = "training"
    run: Path


class Calibrated(Model):
    kind: Literal["calibrated"] = "calibrated"
    game: str
    findings: list[Note]


class Played(Model):
    kind: Literal["played"] = "played"
    episode: int
    score: float | None
    end: End
    seconds: float


class SensorValue(Model):
    name: str
    value: float | None
    share: float
    """This is the position of the value, or of its default, in its range, from 0 to 1."""


class Stroke(Model):
    """Describes an overlay in the picture's pixels."""

    shape: Literal["box", "path"]
    points: list[tuple[float, float]]
    rgba: tuple[int, int, int, int]


class FrameUpdate(Model):
    """Carries the current picture, sensor values and held keys."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    kind: Literal["frame"] = "frame"
    player: str
    """This names the candidate during training."""
    size: tuple[int, int]
    rgb: bytes
    strokes: list[Stroke]
    sensors: list[SensorValue]
    sees_picture: bool = False
    """The policy finds objects in the picture, and needs no sensors."""
    keys: dict[str, bool]
    score: float
    seconds: float


Event = Note | Training | Calibrated | Played | FrameUpdate


class Line(RootModel[Annotated[Event, Field(discriminator="kind")]]):
    """Parses one line of the job's output."""
