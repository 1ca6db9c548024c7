"""Playing in a maze: take the shortest way to a pellet on which the player stays ahead of every enemy."""

import math
from collections.abc import Sequence

import numpy as np

from screenbot.policies.board.grid import Grid
from screenbot.policies.objects.overlays import box
from screenbot.spec.boards import DIRECTIONS, Direction
from screenbot.spec.maze import MazeSpec
from screenbot.spec.protocols import (
    NO_ACTION,
    OTHER,
    OWN,
    TARGET,
    Action,
    Mask,
    Needs,
    Observation,
    Overlay,
    Policy,
)
from screenbot.vision.palette import Floats
from screenbot.world.board.snake import Cell
from screenbot.world.maze.reader import MazeReader, MazeSight, pitch_of

# A turn must be asked for before its tile is reached. These are shares of a tile.
_LEAD, _EATING_REACH, _LEAST_MOVE = 0.25, 0.35, 0.3
# A way that is not taken in this time, while enemies move, is shut for a while.
_BLOCKED_SECONDS, _SHUT_SECONDS = 0.5, 20
_WAKING_SECONDS = 0.5
# A speck that only passes a tile, such as an arrow ahead of the player, is no pellet. One that blinks is.
_PRESENCE_GAIN, _LEAST_PRESENCE = 0.05, 0.35


class MazePolicy(Policy):
    def __init__(self, spec: MazeSpec) -> None:
        self.needs = Needs(images={"game": spec.area}, decide_seconds=spec.decide_seconds)
        self._spec, self._reader, maze = spec, MazeReader(spec.maze), spec.maze
        self._grid = Grid(len(maze.columns), len(maze.rows), wraps=False)
        exits = maze.exits.decode()
        self._exits = {way: self._grid.bits(exits >> bit & 1 > 0) for bit, way in enumerate(DIRECTIONS)}
        self._tiles = np.argwhere(exits.T > 0)
        self._places = np.column_stack(
            [np.take(maze.columns, self._tiles[:, 0]), np.take(maze.rows, self._tiles[:, 1])]
        )
        self._pitch = np.array([pitch_of(maze.columns), pitch_of(maze.rows)], np.float32)
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._sight: MazeSight | None = None
        self._pellets: Mask = np.zeros(self._spec.maze.exits.shape, np.bool_)
        self._presence = np.ones(self._pellets.shape, np.float32)
        """How much of late each tile has shown a pellet."""
        self._last_place = np.zeros(2, np.float32)
        self._heading: Direction | None = None
        self._wanted: Direction | None = None
        self._moved_at = self._enemies_moved_at = 0.0
        self._shut_until: dict[tuple[int, Direction], float] = {}
        self._action = NO_ACTION

    def act(self, observation: Observation) -> Action:
        last, time = self._sight, observation.time
        self._sight = sight = self._reader.read(observation.images["game"])
        self._presence += _PRESENCE_GAIN * (sight.pellets - self._presence) * ~sight.hidden
        is_pellet = sight.pellets & (self._presence > _LEAST_PRESENCE)
        self._pellets = np.where(sight.hidden, self._pellets, is_pellet)
        if last and (last.enemies != sight.enemies).any():
            self._enemies_moved_at = time
        if sight.player is None or not len(self._tiles):
            # A game may wait for a first key, with no player to be seen.
            self._moved_at = time
            self._wanted = list(DIRECTIONS)[int(time / _WAKING_SECONDS) % len(DIRECTIONS)]
        else:
            self._follow(sight.player, time)
            way = np.array(DIRECTIONS[self._heading] if self._heading else (0, 0))
            tile = self._grid.bit(self._nearest(sight.player + _LEAD * self._pitch * way)[0])
            self._notice_walls(tile, time)
            self._wanted = self._best_direction(tile, sight.enemies, time)
        action = Action(frozenset([self._spec.keys[self._wanted]]))
        self._action = NO_ACTION if self._spec.taps and action == self._action else action
        return self._action

    def overlays(self) -> Sequence[Overlay]:
        if not (sight := self._sight):
            return ()
        maze, step = self._spec.maze, self._spec.step
        shown = [] if sight.player is None else [box(sight.player, self._pitch, step, OWN, "player")]
        for tiles, size, colour in ((self._pellets, 0.4, TARGET), (sight.enemies, 1, OTHER)):
            for row, column in np.argwhere(tiles).tolist():
                place = np.array([maze.columns[column], maze.rows[row]], np.float32)
                shown.append(box(place, self._pitch * size, step, colour))
        return shown

    def _nearest(self, place: Floats) -> tuple[Cell, float]:
        """Return the nearest tile, and its distance in tiles."""
        gaps = abs((self._places - place) / self._pitch).sum(axis=1)
        column, row = self._tiles[gaps.argmin()].tolist()
        return (column, row), float(gaps.min())

    def _follow(self, place: Floats, time: float) -> None:
        """Note the player's heading, and the pellet that it eats."""
        move = (place - self._last_place) / self._pitch
        if abs(move).max() >= _LEAST_MOVE:
            self._heading = max(DIRECTIONS, key=lambda each: float(move @ DIRECTIONS[each]))
            self._last_place, self._moved_at = place, time
        elif time - self._moved_at > _BLOCKED_SECONDS / 2:
            self._heading = None
        (column, row), gap = self._nearest(place)
        if gap <= _EATING_REACH or not self._heading:
            self._pellets[row, column], self._presence[row, column] = False, 0

    def _notice_walls(self, tile: int, time: float) -> None:
        """A door, or a wall that is too thin to be seen, shows only by stopping the player."""
        if time - self._enemies_moved_at > _BLOCKED_SECONDS:  # The game stands still.
            self._moved_at = max(self._moved_at, time - _BLOCKED_SECONDS / 2)
        elif self._wanted and time - self._moved_at > _BLOCKED_SECONDS:
            self._shut_until[tile, self._wanted] = time + _SHUT_SECONDS
            self._moved_at = time - _BLOCKED_SECONDS / 2

    def _best_direction(self, tile: int, enemies: Mask, time: float) -> Direction:
        grid, spec, exits = self._grid, self._spec, dict(self._exits)
        for (shut, way), until in self._shut_until.items():
            exits[way] &= ~shut if time < until else -1
        pellets = grid.bits(self._pellets)

        # These are the tiles on which an enemy may be after each number of moves.
        dangers = [grid.bits(enemies)]
        for _ in range(spec.margin + spec.escape):
            dangers.append(dangers[-1] | grid.neighbours(dangers[-1], self._exits))

        def cost(way: Direction) -> tuple[float, ...]:
            first = grid.moved(tile & exits[way], way)
            # A way may turn back, so a dead end is safe while the enemies are far.
            frontier, lead = first, 0
            while lead < spec.escape and (frontier := frontier & ~dangers[spec.margin + lead + 1]):
                frontier, lead = grid.neighbours(frontier, exits), lead + 1
            frontier, reached, distance = first, tile | dangers[spec.margin], 0
            while (frontier := frontier & ~reached) and not frontier & pellets:
                frontier, reached, distance = (
                    grid.neighbours(frontier, exits),
                    reached | frontier,
                    distance + 1,
                )
            # When all ways are cut off, the one on which an enemy comes last is the best.
            grace = sum(not first & each for each in dangers) if not lead else 0
            is_turning_back = bool(self._heading) and grid.moved(first, self._heading or way) == tile
            skips_pellet = is_turning_back and bool(tile & pellets)
            return not first, -lead, -grace, skips_pellet, distance if frontier else math.inf, is_turning_back

        return min(DIRECTIONS, key=cost)
