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

MAX_COLOURS = 32
MAX_KINDS = 16
MAX_ACTIONS = 64
MAX_ARRAY_VALUES = 2_000_000
MAX_IMAGE_CELLS = 250_000
GRID_SIDE = 9
OBJECT_SLOTS = 10
"""The most objects that the network is given."""
OBJECT_FEATURES = 27
"""The features of each, besides one for every kind."""
PLAYER_FEATURES = 16
MOTION_CHOICE_TERMS, MOTION_STATE_TERMS = 6, 7
VALUE_FEATURES = 3
"""A sensor value is given with its change in each of the last two steps."""
ACTION_INPUTS = 3
"""The network is given the base rule's action and its own last two."""

_NUMPY_TYPES = {"uint16": "<u2", "float16": "<f2"}
_Kind = Annotated[int, Field(ge=0, lt=MAX_KINDS)]


class Array(Model):
    """A matrix, as little-endian bytes that were compressed by zlib and encoded in base64."""

    shape: tuple[Length, Length]
    type: Literal["uint16", "float16"]
    data: Annotated[str, Field(max_length=4 * MAX_ARRAY_VALUES, repr=False)]

    @classmethod
    def of(cls, matrix: "NDArray[Any]", type: Literal["uint16", "float16"]) -> "Array":
        data = zlib.compress(matrix.astype(_NUMPY_TYPES[type]).tobytes(), 1)
        return cls(shape=(len(matrix), matrix.shape[1]), type=type, data=base64.b64encode(data).decode())

    def decode(self) -> "NDArray[Any]":
        import numpy as np

        return np.frombuffer(self._bytes(), _NUMPY_TYPES[self.type]).reshape(self.shape)

    def _bytes(self) -> bytes:
        size = math.prod(self.shape) * 2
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


class PlayerSpec(Model):
    """How to find what the keys move. Lengths are in cells of the thinned picture."""

    weights: Annotated[tuple[Share, ...], Field(max_length=MAX_COLOURS)]
    """For each colour of the palette, how strongly it indicates the player."""
    size: Size
    area: Box
    """Where the player usually is."""
    level: Annotated[float, Field(gt=0, le=1)] = 1
    """The mean weight of the cells within its size."""
    start: tuple[float, float] | None = None
    """Where it is early in a game."""
    moves: Annotated[dict[Name, Literal["left", "right", "up", "down"]], Field(max_length=4)] = {}
    """Buttons that were seen to move it one way, though their keys do not say so."""


class SceneSpec(Model):
    """How to turn a game's picture into kinds and objects."""

    size: Size
    """The game's size in its own pixels."""
    step: Annotated[int, Field(ge=1, le=64)]
    """The game pixels to one cell of the thinned picture."""
    palette: Annotated[tuple[Colour, ...], Field(min_length=1, max_length=MAX_COLOURS)]
    kinds: tuple[_Kind, ...]
    """The kind of each colour, and last that of any colour far from all of them. Kind 0 is the backdrop."""
    object_kinds: Annotated[tuple[_Kind, ...], Field(max_length=MAX_KINDS)] = ()
    """The kinds that objects were seen to have."""
    background: Array
    """For each cell, a bit for every kind that it shows when no object is there."""
    ignored: Box | None = None
    """The cells of the score, which are no part of the play."""
    active: Box
    """The cells in which something was seen to change."""
    player: PlayerSpec | None = None

    @property
    def area(self) -> Area:
        return Area(0, 0, *self.size, self.step, self.step, colour=True, exact=True)

    @property
    def kind_count(self) -> int:
        return max(self.kinds) + 1

    @property
    def object_feature_count(self) -> int:
        return OBJECT_FEATURES + self.kind_count

    @property
    def grid_feature_count(self) -> int:
        return GRID_SIDE**2 * self.kind_count

    @property
    def feature_count(self) -> int:
        rays = 4 * self.kind_count
        return OBJECT_SLOTS * self.object_feature_count + self.grid_feature_count + rays + PLAYER_FEATURES

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        rows, columns = self.area.rows, self.area.columns
        if rows * columns > MAX_IMAGE_CELLS:
            raise ValueError(f"size and step give more than {MAX_IMAGE_CELLS:,} cells")
        if (self.background.shape, self.background.type) != ((rows, columns), "uint16"):
            raise ValueError(f"background must be uint16, of the shape {rows}x{columns}")
        if len(self.kinds) != len(self.palette) + 1:
            raise ValueError("kinds needs one entry for each colour of the palette, and one more")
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


class MotionSpec(Model):
    """Predicts the player's next move from its last ones, its place and the choices taken."""

    choices: Annotated[tuple[tuple[Name, ...], ...], Field(min_length=1, max_length=MAX_ACTIONS)]
    """The sets of buttons that may move it."""
    low: tuple[float, float]
    high: tuple[float, float]
    """The corners of the range in which it moves."""
    repeats: bool = False
    """Whether a key that is held for long has an uncertain effect, as when it begins to repeat."""
    weights: Array
    """A row for each term of the choices, and a column for each axis and term of the state."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        shape = 1 + MOTION_CHOICE_TERMS * (len(self.choices) - 1), 2 * MOTION_STATE_TERMS
        if self.weights.shape != shape:
            raise ValueError("weights must have the shape {}x{}".format(*shape))
        return self


class Rule(Model):
    """A simple way to play, from which learning starts."""

    cycle: Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1, max_length=256)] = (0,)
    """The choices to take in turn, one for each step."""
    follow: _Kind | None = None
    """Steer toward the nearest object of this kind."""
    lead: Annotated[float, Field(ge=0, le=60)] = 0
    """Steer toward where that object will be after this many steps."""
    avoid: Annotated[tuple[_Kind, ...], Field(max_length=MAX_KINDS)] = ()
    """Plan ahead with the motion model, to keep clear of objects of these kinds."""
    least_cells: Annotated[int, Field(ge=0)] = 0
    """Smaller objects are not avoided."""
    avoid_border: bool = False
    """In those plans, also keep off the ends of the player's range."""


class QPolicySpec(Model):
    """Takes the choice with the highest action value."""

    kind: Literal["q"] = "q"
    scene: SceneSpec | None = None
    """How it reads the picture. Without it, it sees the genome's sensors."""
    sensors: Annotated[int, Field(ge=0, le=MAX_NODES)] = 0
    """The number of those."""
    decide_seconds: Annotated[float, Field(ge=0.005, le=10)] | None = None
    memory_seconds: Annotated[float, Field(gt=0, le=60)] | None = None
    """With this, the sensors are followed by each choice's recent share, which fades in this time."""
    choices: Annotated[tuple[Choice, ...], Field(min_length=1, max_length=MAX_ACTIONS)]
    rule: Rule = Rule()
    motion: MotionSpec | None = None
    layers: Annotated[tuple[Array, ...], Field(max_length=6)] = ()
    """Each has a row for every input and a last row of biases. With no layers, the rule plays alone."""
    object_layers: Annotated[tuple[Array, ...], Field(max_length=6)] = ()
    """These have no biases. All but the last apply to each object. The last takes the sum over the objects,
    and its result is added to that of the first of `layers`."""
    rule_bonus: Annotated[float, Field(ge=0, le=1000)] = 0
    """What is added to the value of the rule's choice, so that only a clearly better one replaces it."""
    exploration: Share = 0
    """The share of steps with a random choice. It is above 0 only during training."""

    @property
    def uses_sensors(self) -> bool:
        return self.scene is None

    @property
    def feature_count(self) -> int:
        if self.scene:
            return self.scene.feature_count
        return VALUE_FEATURES * self.sensors + (len(self.choices) if self.memory_seconds else 0)

    @property
    def input_count(self) -> int:
        return self.feature_count + ACTION_INPUTS * len(self.choices)

    @property
    def object_input_count(self) -> int:
        """How many of the inputs, which come first, describe objects."""
        return OBJECT_SLOTS * self.scene.object_feature_count if self.scene else 0

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        kinds = [self.rule.follow, *self.rule.avoid, *(choice.aim for choice in self.choices)]
        if bool(self.scene) == bool(self.sensors):
            raise ValueError("it needs either a scene or sensors")
        if any(kind is not None and not (self.scene and kind < self.scene.kind_count) for kind in kinds):
            raise ValueError("a choice or the rule names a kind that the scene lacks")
        if self.rule.avoid and not (self.motion and self.scene and self.scene.player):
            raise ValueError("rule.avoid needs a player and its motion")
        if max(self.rule.cycle) >= len(self.choices):
            raise ValueError("rule.cycle names a choice that does not exist")
        widths = [self.input_count - self.object_input_count, *(layer.shape[1] for layer in self.layers)]
        for number, (layer, (inputs, _)) in enumerate(
            zip(self.layers, itertools.pairwise(widths), strict=True)
        ):
            if layer.shape[0] != inputs + 1:
                raise ValueError(f"layers.{number} needs {inputs + 1} rows, not {layer.shape[0]}")
        if self.layers and widths[-1] != len(self.choices):
            raise ValueError(f"the last layer has {widths[-1]} outputs for {len(self.choices)} choices")
        if self.object_layers:
            rows, columns = zip(*(layer.shape for layer in self.object_layers), strict=True)
            if not self.scene or (*rows, *widths[1:2]) != (self.scene.object_feature_count, *columns):
                raise ValueError("object_layers do not lead from an object's features to the first layer")
        return self

    def incompatibility(self, sensors: tuple[Input, ...], actions: tuple[str, ...]) -> str | None:
        """Return why it cannot serve these sensors and actions, if it cannot."""
        if self.sensors != len(sensors):
            return f"the network has {self.sensors} inputs for {len(sensors)} sensors"
        unknown = {name for choice in self.choices for name in choice.buttons} - set(actions)
        return f"a choice holds {min(unknown)}, which is not among the actions" if unknown else None
