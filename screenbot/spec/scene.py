"""The schema of what a Q policy has found out about a game's picture and its player."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.arrays import Array
from screenbot.spec.base import Box, Colour, Model, Name, Share, Size
from screenbot.spec.features import OBJECT_FEATURES, SCENE_FEATURES, input_count
from screenbot.spec.geometry import Area
from screenbot.spec.migrations import scene_with_named_features

MAX_COLOURS = 32
MAX_KINDS = 16
MAX_IMAGE_CELLS = 250_000
OBJECT_SLOTS = 10
"""The most objects that the network is given."""
MOTION_CHOICE_TERMS, MOTION_STATE_TERMS = 6, 7

Kind = Annotated[int, Field(ge=0, lt=MAX_KINDS)]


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
    kinds: tuple[Kind, ...]
    """The kind of each colour, and last that of any colour far from all of them. Kind 0 is the backdrop."""
    object_kinds: Annotated[tuple[Kind, ...], Field(max_length=MAX_KINDS)] = ()
    """The kinds that objects were seen to have."""
    background: Array
    """For each cell, a bit for every kind that it shows when no object is there."""
    ignored: Box | None = None
    """The cells of the score, which are no part of the play."""
    active: Box
    """The cells in which something was seen to change."""
    player: PlayerSpec | None = None
    object_features: Annotated[tuple[str, ...], Field(min_length=1, max_length=len(OBJECT_FEATURES))]
    """The network's first inputs are these of each object, in this order."""
    features: Annotated[tuple[str, ...], Field(min_length=1, max_length=len(SCENE_FEATURES))]
    """These follow them."""

    @property
    def area(self) -> Area:
        return Area(0, 0, *self.size, self.step, self.step, colour=True, exact=True)

    @property
    def kind_count(self) -> int:
        return max(self.kinds) + 1

    @property
    def object_feature_count(self) -> int:
        return input_count(self.object_features, OBJECT_FEATURES, self.kind_count)

    @property
    def feature_count(self) -> int:
        others = input_count(self.features, SCENE_FEATURES, self.kind_count)
        return OBJECT_SLOTS * self.object_feature_count + others

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, table: Any) -> Any:
        return scene_with_named_features(table) if isinstance(table, dict) else table

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        rows, columns = self.area.rows, self.area.columns
        unknown = ({*self.object_features} - OBJECT_FEATURES.keys()) | (
            {*self.features} - SCENE_FEATURES.keys()
        )
        if unknown:
            raise ValueError(f"there is no feature {min(unknown)!r}. A later screenbot may have it")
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


class MotionSpec(Model):
    """Predicts the player's next move from its last ones, its place and the choices taken."""

    choices: Annotated[tuple[tuple[Name, ...], ...], Field(min_length=1, max_length=64)]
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
