"""The schema of the policy that collects pellets in a maze. Places are in cells of the thinned picture."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.arrays import Array
from screenbot.spec.base import Colour, Model, Name
from screenbot.spec.boards import DIRECTIONS, Direction
from screenbot.spec.pictures import PictureSpec

MOST_LANES = 128

Lanes = Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=2, max_length=MOST_LANES)]


class Maze(Model):
    """A tile lies wherever a column crosses a row."""

    columns: Lanes
    rows: Lanes
    floor: Colour
    corridors: Array
    """For each cell, whether things can be there."""
    exits: Array
    """For each tile, a bit for each direction in which it can be left."""
    pellet_cells: Array
    """For each tile, how many cells a pellet covers there."""
    player: Colour


class MazeSpec(PictureSpec):
    """Takes the shortest way to a pellet that no enemy can cut off."""

    kind: Literal["maze"] = "maze"
    maze: Maze
    keys: dict[Direction, Name]
    margin: Annotated[int, Field(ge=0, le=20)] = 1
    """An enemy is taken to be this many tiles nearer than it is."""
    escape: Annotated[int, Field(ge=1, le=100)] = 8
    """A way is safe if the player can stay ahead of all enemies on it for this many tiles."""
    taps: bool = False
    """It presses a key again and again, for a game that forgets a turn which it cannot take yet."""

    @property
    def buttons(self) -> set[str]:
        return set(self.keys.values())

    @model_validator(mode="after")
    def _maze_fits_picture(self) -> Self:
        maze, area = self.maze, self.area
        if self.keys.keys() != DIRECTIONS.keys():
            raise ValueError("keys lacks a direction")
        if maze.corridors.shape != (area.rows, area.columns):
            raise ValueError("maze.corridors does not have the picture's shape")
        if max(maze.columns) >= area.columns or max(maze.rows) >= area.rows:
            raise ValueError("the maze has a tile outside the picture")
        if any(list(lanes) != sorted(set(lanes)) for lanes in (maze.columns, maze.rows)):
            raise ValueError("maze.columns and maze.rows must rise")
        if maze.exits.type != "uint16":
            raise ValueError("maze.exits must hold whole numbers")
        if not maze.exits.shape == maze.pellet_cells.shape == (len(maze.rows), len(maze.columns)):
            raise ValueError("maze.exits and maze.pellet_cells need a value for each tile")
        return self
