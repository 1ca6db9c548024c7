"""Reads the player, the pellets and the enemies in a picture of a maze."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.base import Colour
from screenbot.spec.images import Pixels
from screenbot.spec.maze import Maze
from screenbot.spec.protocols import Mask
from screenbot.vision.masks import grown, near_colour
from screenbot.vision.palette import Floats

FLOOR_TOLERANCE = 28
_PLAYER_TOLERANCE = 36
_LEAST_PLAYER_SHARE, _LEAST_ENEMY_SHARE, _LEAST_COVERED_SHARE = 0.15, 0.4, 0.15
"""These are shares of a tile's cells."""


class MazeSight(NamedTuple):
    player: Floats | None
    pellets: Mask
    enemies: Mask
    hidden: Mask
    """The tiles on which the player or an enemy may cover a pellet."""


def pitch_of(lanes: Sequence[int]) -> float:
    return float(np.median(np.diff(lanes)))


def tile_counts(cells: Mask, columns: Sequence[int], rows: Sequence[int]) -> NDArray[np.uint16]:
    """Return how many of some cells lie on each tile."""
    size = max(1, int(pitch_of(columns))), max(1, int(pitch_of(rows)))
    sums = cv2.boxFilter(cells.view(np.uint8), cv2.CV_16U, size, normalize=False)
    return np.asarray(sums[np.ix_(rows, columns)], np.uint16)


def largest_patch(picture: Pixels, colour: Colour, within: Mask, least_cells: float) -> Mask | None:
    """Return the largest connected patch of a colour, unless that is too small."""
    cells = near_colour(picture, colour, _PLAYER_TOLERANCE) & within
    count, labels, stats, _ = cv2.connectedComponentsWithStats(cells.view(np.uint8))
    if count == 1 or stats[1:, cv2.CC_STAT_AREA].max() < least_cells:
        return None
    return np.asarray(labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())


def middle_of(patch: Mask) -> Floats:
    """Return the middle of its box, which an opening mouth moves less than it does the centroid."""
    left, top, width, height = cv2.boundingRect(patch.view(np.uint8))
    return np.array([left + (width - 1) / 2, top + (height - 1) / 2], np.float32)


def least_player_cells(columns: Sequence[int], rows: Sequence[int]) -> float:
    return _LEAST_PLAYER_SHARE * pitch_of(columns) * pitch_of(rows)


class MazeReader:
    def __init__(self, maze: Maze) -> None:
        self._maze, self._corridors = maze, maze.corridors.decode() > 0
        self._is_tile = maze.exits.decode() > 0
        tile_cells = pitch_of(maze.columns) * pitch_of(maze.rows)
        self._most_pellet_cells = maze.pellet_cells.decode() + _LEAST_COVERED_SHARE * tile_cells
        self._least_enemy_cells = _LEAST_ENEMY_SHARE * tile_cells
        self._least_player_cells = least_player_cells(maze.columns, maze.rows)

    def read(self, picture: Pixels) -> MazeSight:
        maze = self._maze
        things = self._corridors & ~near_colour(picture, maze.floor, FLOOR_TOLERANCE)
        patch = largest_patch(picture, maze.player, self._corridors, self._least_player_cells)
        own = np.zeros_like(things) if patch is None else grown(patch, 2)
        others = things & ~own
        _, labels, stats, _ = cv2.connectedComponentsWithStats(others.view(np.uint8))
        large = others & (stats[:, cv2.CC_STAT_AREA] >= self._least_enemy_cells)[np.asarray(labels, np.intp)]
        enemies = self._is_tile & (tile_counts(large, maze.columns, maze.rows) > self._most_pellet_cells)
        hidden = grown(enemies, 1) | (tile_counts(own, maze.columns, maze.rows) > 0)
        pellets = self._is_tile & ~hidden & (tile_counts(others, maze.columns, maze.rows) > 0)
        return MazeSight(None if patch is None else middle_of(patch), pellets, enemies, hidden)
