"""The schemas of the policies that play on a board of cells."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.arrays import Array
from screenbot.spec.base import Colour, Model, Name, Share, Weight
from screenbot.spec.pictures import PictureSpec
from screenbot.spec.scene import MAX_IMAGE_CELLS

MAX_BOARD_SIDE = 128
MAX_RANKS = 16
MAX_LOOKS = 32
SLIDING_SIDES = range(3, 6)
WIDEST_WELL = 30
LONGEST_PIECE = 6

Direction = Literal["left", "right", "up", "down"]
DIRECTIONS: dict[Direction, tuple[int, int]] = {
    "left": (-1, 0),
    "right": (1, 0),
    "up": (0, -1),
    "down": (0, 1),
}
PieceMove = Literal["left", "right", "turn", "down", "drop"]
StackFeature = Literal["landing_height", "cleared_rows", "row_changes", "column_changes", "holes", "wells"]

_BoardSide = Annotated[int, Field(ge=1, le=MAX_BOARD_SIDE)]
_Pitch = Annotated[float, Field(ge=1, le=MAX_IMAGE_CELLS)]
_Place = Annotated[float, Field(ge=0, le=MAX_IMAGE_CELLS)]


class Lattice(Model):
    """Where a board's cells lie, in the pixels of the thinned picture."""

    first: tuple[_Place, _Place]
    """The middle of the top left cell."""
    pitch: tuple[_Pitch, _Pitch]
    columns: _BoardSide
    rows: _BoardSide

    def middle(self, column: float, row: float) -> tuple[float, float]:
        return self.first[0] + column * self.pitch[0], self.first[1] + row * self.pitch[1]

    def part(self, left: int, top: int, columns: int, rows: int) -> "Lattice":
        return Lattice(first=self.middle(left, top), pitch=self.pitch, columns=columns, rows=rows)


class BoardSpec(PictureSpec):
    """What every board's policy has."""

    lattice: Lattice

    @model_validator(mode="after")
    def _lattice_is_in_picture(self) -> Self:
        x, y = self.lattice.middle(self.lattice.columns - 1, self.lattice.rows - 1)
        if round(x) >= self.area.columns or round(y) >= self.area.rows:
            raise ValueError("the lattice reaches outside the picture")
        return self


class SlidingSpec(BoardSpec):
    """Plays tiles that slide to one side, where two of one rank merge into the next."""

    kind: Literal["sliding"] = "sliding"
    keys: Annotated[dict[Direction, Name], Field(min_length=2)]
    looks: Annotated[tuple[Colour, ...], Field(min_length=2, max_length=MAX_RANKS)]
    """The colour of an empty cell, and then that of each rank that has been seen."""
    spawns: Annotated[tuple[Share, ...], Field(min_length=1, max_length=MAX_RANKS - 1)]
    """The chance that a new tile has each rank, from 1."""
    settle_seconds: Annotated[float, Field(ge=0, le=10)]
    """The time from a press until its result can be read."""
    values: Array | None = None
    """For each pattern of four cells, a row with the value of all that it may hold."""
    haste: Share = 0
    """The share of a board's value that it gives up to make a second move before it has seen the first."""

    @property
    def buttons(self) -> set[str]:
        return set(self.keys.values())

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not {self.lattice.columns, self.lattice.rows} <= set(SLIDING_SIDES):
            raise ValueError(f"a side of the board has {SLIDING_SIDES[0]} to {SLIDING_SIDES[-1]} cells")
        if not sum(self.spawns):
            raise ValueError("spawns must not all be 0")
        if self.values and self.values.shape[1] != MAX_RANKS**2:
            raise ValueError(f"values must have {MAX_RANKS**2} columns")
        return self


class FallingSpec(BoardSpec):
    """Plays rigid pieces that fall into a well, where full rows vanish."""

    kind: Literal["falling"] = "falling"
    keys: dict[PieceMove, Name]
    empty: Array
    """The colour of each cell when it is empty, with three columns for a cell."""
    least_contrast: Annotated[float, Field(gt=0, le=255)]
    """A cell that differs less from its empty colour holds nothing, or only a piece's shadow."""
    pieces: Annotated[
        tuple[Annotated[str, Field(pattern=r"^[#.]{1,6}(/[#.]{1,6}){0,5}$")], ...],
        Field(min_length=1, max_length=64),
    ]
    """The shapes that were seen, with `#` for a cell and `/` between rows."""
    weights: dict[StackFeature, Weight] = {}
    """The value of each feature of the stack that a piece leaves."""

    @property
    def buttons(self) -> set[str]:
        return set(self.keys.values())

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.empty.shape != (self.lattice.rows, 3 * self.lattice.columns):
            raise ValueError("empty does not have the lattice's shape")
        if self.lattice.columns > WIDEST_WELL:
            raise ValueError(f"a well has at most {WIDEST_WELL} columns")
        if not {"left", "right"} <= self.keys.keys():
            raise ValueError("keys needs left and right")
        if any("#" not in piece or len(set(map(len, piece.split("/")))) > 1 for piece in self.pieces):
            raise ValueError("a piece needs a cell, and rows of one length")
        return self


class SnakeSpec(BoardSpec):
    """Plays a head that never stops, and that must not meet a wall or its own body."""

    kind: Literal["snake"] = "snake"
    keys: Annotated[dict[Direction, Name], Field(min_length=len(DIRECTIONS))]
    empty: Array
    """The colour of each cell when it is empty, with three columns for a cell."""
    walls: Array
    head: Colour
    food: Annotated[tuple[Colour, ...], Field(max_length=MAX_LOOKS)] = ()
    """The colours of the cells that brought points."""
    wraps: bool = False
    """Whether the head leaves at one side and comes back at the other."""
    is_late: bool = False
    """Whether the picture is one move behind, as in a game that draws before it moves."""

    @property
    def buttons(self) -> set[str]:
        return set(self.keys.values())

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        rows, columns = self.lattice.rows, self.lattice.columns
        if (self.empty.shape, self.walls.shape) != ((rows, 3 * columns), (rows, columns)):
            raise ValueError("empty or walls does not have the lattice's shape")
        return self
