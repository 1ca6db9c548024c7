"""Fits a maze to some play. Its pellets give the tiles, and its walls say which of those are joined."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from screenbot.spec.arrays import Array
from screenbot.spec.base import Colour
from screenbot.spec.boards import DIRECTIONS, Direction
from screenbot.spec.images import Pixels
from screenbot.spec.maze import MOST_LANES, Maze
from screenbot.spec.protocols import Mask
from screenbot.spec.rollout import Rollout
from screenbot.vision.images import common_colours, contrast, median_picture
from screenbot.vision.masks import grown, near_colour
from screenbot.world.maze.reader import (
    FLOOR_TOLERANCE,
    largest_patch,
    least_player_cells,
    middle_of,
    pitch_of,
    tile_counts,
)
from screenbot.world.objects.scenery import sample_pictures

Places = NDArray[np.intp]
Hues = NDArray[np.float64]
"""A thinned pellet is blended with the floor, which changes its shade but not its hue."""

# A pellet may blink or be eaten early, and a message may cover a corridor for much of the time.
_LEAST_PELLET_PRESENCE, _LEAST_WALL_PRESENCE = 1 / 3, 0.75
_LEAST_PELLETS, _LEAST_EATEN = 20, 4
_LARGEST_PELLET_SHARE = 0.05
"""This is a share of the picture's longer side."""
_LEAST_HUE_LIKENESS = 0.99
_LEAST_IN_A_LANE = 2
_CLEARANCE_SHARE = 0.6
_COLOURS_TRIED = 8
_STRIDE = 3
_LEAST_MOVES, _LEAST_OBEDIENCE = 30, 0.55


class MazeRule(NamedTuple):
    maze: Maze
    keys: dict[Direction, str]


class _Specks(NamedTuple):
    """The connected shapes of a mask. Each array but the first has a row for each label."""

    labels: Places
    is_small: Mask
    hues: Hues
    centres: Places

    def of_hue(self, hue: Hues) -> tuple[Mask, Places]:
        """Return the cells and the centres of the small shapes of one hue."""
        is_chosen = self.is_small & (self.hues @ hue >= _LEAST_HUE_LIKENESS * np.linalg.norm(hue))
        return is_chosen[self.labels], self.centres[is_chosen]


def fit_maze(rollouts: Sequence[Rollout], actions: Sequence[str]) -> MazeRule | None:
    """Return a maze, if a player eats pellets that lie in rows and columns, and goes where four keys say."""
    if len(actions) < len(DIRECTIONS):
        return None
    samples = sample_pictures(rollouts)
    usual = median_picture(samples)
    steadiness = np.mean([contrast(each, usual) <= FLOOR_TOLERANCE for each in samples], axis=0)
    if steadiness.min() == 1:
        return None
    # The floor is what things move over.
    [floor] = common_colours(usual[steadiness < 1], 1)
    is_drawn = np.array([~near_colour(each, floor, FLOOR_TOLERANCE) for each in samples])
    shades = abs(samples.mean(axis=0) - floor)
    specks = _specks(is_drawn.mean(axis=0) > _LEAST_PELLET_PRESENCE, shades)
    if (hue := _eaten_hue(specks, floor, [each.pictures[-1] for each in rollouts])) is None:
        return None
    pellets, centres = specks.of_hue(hue)
    if len(centres) < _LEAST_PELLETS:
        return None
    walls = ~near_colour(usual, floor, FLOOR_TOLERANCE) & (steadiness > _LEAST_WALL_PRESENCE)
    # A pellet that a message often covers is a speck only among what is steady.
    pellets |= _specks(walls, shades).of_hue(hue)[0]
    walls &= ~grown(pellets, 1)
    is_clear = _middles_of_corridors(walls, centres)
    centres = centres[is_clear[centres[:, 1], centres[:, 0]]]
    columns, rows = _lanes(centres[:, 0]), _lanes(centres[:, 1])
    if not all(2 <= len(each) <= MOST_LANES for each in (columns, rows)):
        return None
    exits = _exits(is_clear, columns, rows)
    on_tiles = np.zeros_like(walls)
    on_tiles[np.ix_(rows, columns)] = exits > 0
    corridors = grown(on_tiles, round(max(pitch_of(columns), pitch_of(rows)))) & ~grown(walls, 1)
    moving = samples[is_drawn & corridors & ~pellets]
    least_cells = least_player_cells(columns, rows)
    # The commonest colours come first, as the blend at a sprite's edge obeys as well as the sprite.
    for player in common_colours(moving, _COLOURS_TRIED):
        if buttons := _obeyed_buttons(rollouts, player, corridors, least_cells):
            break
    else:
        return None
    pellet_cells = tile_counts(pellets, columns, rows)
    maze = Maze(
        columns=columns,
        rows=rows,
        floor=floor,
        corridors=Array.of(corridors, "uint16"),
        exits=Array.of(exits, "uint16"),
        pellet_cells=Array.of(np.maximum(pellet_cells, np.median(pellet_cells[pellet_cells > 0])), "uint16"),
        player=player,
    )
    return MazeRule(maze, {way: actions[button] for way, button in zip(DIRECTIONS, buttons, strict=True)})


def _specks(cells: Mask, shades: NDArray[np.float64]) -> _Specks:
    """`shades` has each cell's distance from the floor's colour, by channel."""
    count, labels, stats, centres = cv2.connectedComponentsWithStats(cells.view(np.uint8))
    longer, shorter = stats[:, 2:4].max(axis=1), stats[:, 2:4].min(axis=1)
    is_small = (longer <= _LARGEST_PELLET_SHARE * max(labels.shape)) & (longer <= 2 * shorter)
    sums = np.column_stack([np.bincount(labels.ravel(), each, count) for each in shades.reshape(-1, 3).T])
    hues = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-6)
    return _Specks(labels.astype(np.intp), is_small, hues, np.rint(np.nan_to_num(centres)).astype(np.intp))


def _eaten_hue(specks: _Specks, floor: Colour, last_pictures: Sequence[Pixels]) -> Hues | None:
    """Return the usual hue of the specks that are gone at the end of some game."""
    is_eaten = np.zeros_like(specks.is_small)
    for picture in last_pictures:
        left = specks.labels[~near_colour(picture, floor, FLOOR_TOLERANCE)]
        is_eaten |= specks.is_small & (np.bincount(left, minlength=len(is_eaten)) == 0)
    return np.median(specks.hues[is_eaten], axis=0) if np.count_nonzero(is_eaten) >= _LEAST_EATEN else None


def _middles_of_corridors(walls: Mask, centres: Places) -> Mask:
    """Return the cells that are about as far from any wall as a pellet is, and that lead to most pellets."""
    clearances, (x, y) = cv2.distanceTransform((~walls).view(np.uint8), cv2.DIST_L2, 3), centres.T
    is_clear = clearances >= _CLEARANCE_SHARE * np.median(clearances[y, x])
    _, regions = cv2.connectedComponents(is_clear.view(np.uint8), connectivity=4)
    return np.asarray(regions == 1 + np.bincount(regions[y, x], minlength=2)[1:].argmax())


def _lanes(places: Places) -> tuple[int, ...]:
    """Return where pellets line up along one axis, and evenly spaced lanes in any gap between those."""
    ordered = np.sort(places)
    groups = np.split(ordered, 1 + np.flatnonzero(np.diff(ordered) > 1))
    lanes = [float(np.median(each)) for each in groups if len(each) >= _LEAST_IN_A_LANE]
    if len(lanes) < 2:
        return ()
    pitch, filled = np.median(np.diff(lanes)), lanes[:1]
    for one, other in itertools.pairwise(lanes):
        filled += np.linspace(one, other, 1 + max(1, round((other - one) / pitch)))[1:].tolist()
    return tuple(map(round, filled))


def _exits(is_clear: Mask, columns: Sequence[int], rows: Sequence[int]) -> NDArray[np.uint16]:
    """Join the neighbouring tiles between which the way is clear."""
    exits = np.zeros((len(rows), len(columns)), np.uint16)
    for row, column in np.ndindex(exits.shape):
        for bit, (across, down) in enumerate(DIRECTIONS.values()):
            if 0 <= column + across < len(columns) and 0 <= row + down < len(rows):
                left, right = sorted((columns[column], columns[column + across]))
                top, bottom = sorted((rows[row], rows[row + down]))
                exits[row, column] |= int(is_clear[top : bottom + 1, left : right + 1].all()) << bit
    return exits


def _obeyed_buttons(
    rollouts: Sequence[Rollout], colour: Colour, corridors: Mask, least_cells: float
) -> list[int]:
    """Return each direction's button, if the thing of a colour mostly goes where the latest one says."""
    ways = np.array(list(DIRECTIONS.values()))
    counts = np.zeros((len(ways), rollouts[0].held.shape[1]))
    for rollout in rollouts:
        patches = (
            largest_patch(each, colour, corridors, least_cells) for each in rollout.pictures[::_STRIDE]
        )
        places = np.array([(np.nan, np.nan) if each is None else middle_of(each) for each in patches])
        steps = np.arange(len(rollout))
        latest = rollout.held.argmax(axis=1)[np.maximum.accumulate(steps * rollout.held.any(axis=1))]
        for move, button in zip(np.diff(places, axis=0), latest[::_STRIDE], strict=False):
            if abs(move).max() > 1:
                counts[(ways @ move).argmax(), button] += 1
    directions, buttons = linear_sum_assignment(counts, maximize=True)
    obedience = counts[directions, buttons].sum() / max(counts.sum(), _LEAST_MOVES)
    return buttons.tolist() if obedience >= _LEAST_OBEDIENCE else []
