"""The schema of a Q policy: how it reads a game's picture, its base rule and its network."""

import base64
import binascii
import itertools
import math
import zlib
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import Box, Colour, Length, Model, Name, Share, Size
from screenbot.spec.geometry import Area
from screenbot.spec.network import MAX_NODES, Input

if TYPE_CHECKING:  # The picker reads genomes without numpy.
    from numpy.typing import NDArray

MAX_KINDS = 16
MAX_ACTIONS = 64
MAX_ARRAY_VALUES = 2_000_000
MAX_IMAGE_CELLS = 250_000
GRID_SIDE = 11
OBJECT_SCALARS = 3
"""Each kind has a presence, an amount, and the age of its nearest object."""
OBJECT_VECTORS = 3
"""Each kind's nearest object has an offset at two scales and a velocity."""
PLAYER_VECTORS = 3
"""The player has a place, a velocity, and the velocity one step earlier."""
VALUE_FEATURES = 3
"""A sensor value is given with its change in each of the last two steps."""
ACTION_INPUTS = 3
"""The network is given the base rule's action and its own last two."""

_BYTES = {"uint8": 1, "float16": 2}
_Kind = Annotated[int, Field(ge=0, lt=MAX_KINDS)]


class Array(Model):
    """A matrix, as little-endian bytes that were compressed by zlib and encoded in base64."""

    shape: tuple[Length, Length]
    type: Literal["uint8", "float16"]
    data: Annotated[str, Field(max_length=4 * MAX_ARRAY_VALUES, repr=False)]

    @classmethod
    def of(cls, matrix: "NDArray[Any]", type: Literal["uint8", "float16"]) -> "Array":
        data = zlib.compress(matrix.astype(_numpy_type(type)).tobytes(), 1)
        return cls(shape=(len(matrix), matrix.shape[1]), type=type, data=base64.b64encode(data).decode())

    def decode(self) -> "NDArray[Any]":
        import numpy as np

        return np.frombuffer(self._bytes(), _numpy_type(self.type)).reshape(self.shape)

    def _bytes(self) -> bytes:
        size = math.prod(self.shape) * _BYTES[self.type]
        try:
            data = zlib.decompressobj().decompress(base64.b64decode(self.data), size + 1)
        except (binascii.Error, zlib.error):
            raise ValueError("its data is damaged") from None
        if len(data) != size:
            raise ValueError("its data does not match its shape, {}x{}".format(*self.shape))
        return data

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if math.prod(self.shape) > MAX_ARRAY_VALUES:
            raise ValueError(f"it has more than {MAX_ARRAY_VALUES:,} values")
        data = self._bytes()
        # The high byte of an infinity or a NaN has all five exponent bits set.
        if self.type == "float16" and any(byte & 0x7C == 0x7C for byte in set(data[1::2])):
            raise ValueError("it holds a value that is not a finite number")
        return self


def _numpy_type(name: str) -> str:
    return "<f2" if name == "float16" else "u1"


class PlayerSpec(Model):
    """How to find what the keys move. Lengths are in cells of the thinned picture."""

    weights: Annotated[tuple[Share, ...], Field(max_length=MAX_KINDS)]
    """For each kind, how strongly it indicates the player."""
    size: Size
    area: Box
    """Where the player usually is."""


class SceneSpec(Model):
    """How to turn a game's picture into kinds and objects. A kind is one colour of the palette."""

    size: Size
    """The game's size in its own pixels."""
    step: Annotated[int, Field(ge=1, le=64)]
    """The game pixels to one cell of the thinned picture."""
    palette: Annotated[tuple[Colour, ...], Field(min_length=1, max_length=MAX_KINDS)]
    background: Array
    """The usual kind of each cell."""
    ignored: Box | None = None
    """The cells of the score, which are no part of the play."""
    active: Box
    """The cells in which something was seen to change."""
    player: PlayerSpec | None = None

    @property
    def area(self) -> Area:
        return Area(0, 0, *self.size, self.step, self.step, colour=True)

    @property
    def grid_feature_count(self) -> int:
        return GRID_SIDE**2 * (len(self.palette) + 1)

    @property
    def feature_count(self) -> int:
        kinds = len(self.palette)
        return (
            self.grid_feature_count + kinds * (OBJECT_SCALARS + 2 * OBJECT_VECTORS) + 1 + 2 * PLAYER_VECTORS
        )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        rows, columns = self.area.rows, self.area.columns
        if rows * columns > MAX_IMAGE_CELLS:
            raise ValueError(f"size and step give more than {MAX_IMAGE_CELLS:,} cells")
        if (self.background.shape, self.background.type) != ((rows, columns), "uint8"):
            raise ValueError(f"background must be uint8, of the shape {rows}x{columns}")
        if self.player and len(self.player.weights) != len(self.palette):
            raise ValueError("player.weights needs one weight for each colour of the palette")
        for box in filter(None, (self.active, self.ignored, self.player.area if self.player else None)):
            if box[0] + box[2] > columns or box[1] + box[3] > rows:
                raise ValueError(f"the box {list(box)} reaches outside the picture")
        return self


class Choice(Model):
    """One of the actions among which the policy chooses."""

    buttons: tuple[Name, ...] = ()
    aim: _Kind | None = None
    """Put the pointer on the largest object of this kind."""


class Rule(Model):
    """A simple way to play, from which learning starts."""

    cycle: Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1, max_length=256)] = (0,)
    """The choices to take in turn, one for each step."""
    follow: _Kind | None = None
    """Steer toward the nearest object of this kind."""
    lead: Annotated[float, Field(ge=0, le=60)] = 0
    """Steer toward where that object will be after this many steps."""


class QPolicySpec(Model):
    """Takes the choice with the highest action value."""

    kind: Literal["q"] = "q"
    scene: SceneSpec | None = None
    """How it reads the picture. Without it, it sees the genome's sensors."""
    sensors: Annotated[int, Field(ge=0, le=MAX_NODES)] = 0
    """The number of those."""
    decide_seconds: Annotated[float, Field(ge=0.005, le=10)] | None = None
    choices: Annotated[tuple[Choice, ...], Field(min_length=1, max_length=MAX_ACTIONS)]
    rule: Rule = Rule()
    layers: Annotated[tuple[Array, ...], Field(max_length=6)] = ()
    """Each has a row for every input and a last row of biases. With no layers, the rule plays alone."""
    rule_bonus: Annotated[float, Field(ge=0, le=1000)] = 0
    """What is added to the value of the rule's choice, so that only a clearly better one replaces it."""
    exploration: Share = 0
    """The share of steps with a random choice. It is above 0 only during training."""

    @property
    def uses_sensors(self) -> bool:
        return self.scene is None

    @property
    def feature_count(self) -> int:
        return self.scene.feature_count if self.scene else VALUE_FEATURES * self.sensors

    @property
    def input_count(self) -> int:
        return self.feature_count + ACTION_INPUTS * len(self.choices)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        kinds = [self.rule.follow, *(choice.aim for choice in self.choices)]
        if bool(self.scene) == bool(self.sensors):
            raise ValueError("it needs either a scene or sensors")
        if any(kind is not None and not (self.scene and kind < len(self.scene.palette)) for kind in kinds):
            raise ValueError("a choice or the rule names a kind that the palette lacks")
        if max(self.rule.cycle) >= len(self.choices):
            raise ValueError("rule.cycle names a choice that does not exist")
        widths = [self.input_count, *(layer.shape[1] for layer in self.layers)]
        for number, (layer, (inputs, _)) in enumerate(
            zip(self.layers, itertools.pairwise(widths), strict=True)
        ):
            if layer.shape[0] != inputs + 1:
                raise ValueError(f"layers.{number} needs {inputs + 1} rows, not {layer.shape[0]}")
        if self.layers and widths[-1] != len(self.choices):
            raise ValueError(f"the last layer has {widths[-1]} outputs for {len(self.choices)} choices")
        return self

    def incompatibility(self, sensors: tuple[Input, ...], actions: tuple[str, ...]) -> str | None:
        """Return why it cannot serve these sensors and actions, if it cannot."""
        if self.sensors != len(sensors):
            return f"the network has {self.sensors} inputs for {len(sensors)} sensors"
        unknown = {name for choice in self.choices for name in choice.buttons} - set(actions)
        return f"a choice holds {min(unknown)}, which is not among the actions" if unknown else None
