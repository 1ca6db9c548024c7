"""The file that holds a whole bot: a calibration, its pictures and a genome."""

from typing import Annotated, Literal

from pydantic import Base64Bytes, Field, JsonValue

from screenbot.spec.base import ImageName, Model, Name
from screenbot.spec.genome import Genome

EXPORT_SUFFIX = ".screenbot"
MAX_EXPORTED_IMAGES = 500


class Export(Model):
    """It is one JSON document, which is read where it lies. Nothing in it is ever unpacked or run."""

    format: Literal["screenbot-export"] = "screenbot-export"
    version: Literal[1] = 1
    calibration: dict[str, JsonValue]
    """The table of `game.toml`."""
    images: Annotated[dict[ImageName, Base64Bytes], Field(max_length=MAX_EXPORTED_IMAGES)] = {}
    genome: Genome
    game: Name
    plays_demo: bool = False
    """Its game is the demo page that comes with screenbot."""
