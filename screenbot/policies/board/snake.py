"""Playing a snake: take the shortest way to the food that leaves room for the body."""

import math
from collections.abc import Sequence

import numpy as np

from screenbot.policies.board.grid import Grid
from screenbot.policies.board.overlays import cell_box, cell_boxes
from screenbot.spec.boards import DIRECTIONS, Direction, SnakeSpec
from screenbot.spec.protocols import (
    NO_ACTION,
    OTHER,
    OWN,
    TARGET,
    Action,
    Needs,
    Observation,
    Overlay,
    Policy,
)
from screenbot.vision.palette import Floats
from screenbot.world.board.lattice import CellReader, contrasts
from screenbot.world.board.snake import SAME_LOOK, Cell, SnakeTracker

_STILL_SECONDS, _FIRST_MOVE_SECONDS = 0.5, 1.2
_ROOM_FACTOR = 1.5


class SnakePolicy(Policy):
    def __init__(self, spec: SnakeSpec) -> None:
        self.needs = Needs(images={"game": spec.area}, decide_seconds=spec.decide_seconds)
        self._spec, self._reader = spec, CellReader(spec.lattice)
        self._empty = spec.empty.decode().astype(np.float32).reshape(spec.lattice.rows, -1, 3)
        self._walls = spec.walls.decode() > 0
        self._grid = Grid(spec.lattice.columns, spec.lattice.rows, spec.wraps)
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._tracker = SnakeTracker(self._empty, self._spec.head)
        self._targets = self._obstacles = np.zeros_like(self._walls)
        self._chosen: Direction | None = None
        self._decided_at = -math.inf
        self._action = NO_ACTION

    def act(self, observation: Observation) -> Action:
        colours, tracker = self._reader.means(observation.images["game"]), self._tracker
        # A snake may wait for its first key.
        is_due = tracker.read(colours) or observation.time - self._decided_at > _STILL_SECONDS
        last, self._action = self._action, NO_ACTION
        # Until it has moved, its tail may be taken for its head.
        is_unsure = not tracker.heading and tracker.body.sum() > 1 and observation.time < _FIRST_MOVE_SECONDS
        if is_due and tracker.head and not is_unsure:
            self._decided_at = observation.time
            self._find_food(colours)
            heading = self._chosen if self._spec.is_late and tracker.heading else tracker.heading
            self._chosen = self._best_direction(tracker.head, heading)
            action = Action(frozenset([self._spec.keys[self._chosen]]))
            if self._chosen != heading and action != last:
                self._action = action
        return self._action

    def overlays(self) -> Sequence[Overlay]:
        spec, tracker = self._spec, self._tracker
        head = [cell_box(spec, *tracker.head, OWN, "head")] if tracker.head else []
        return [*cell_boxes(spec, tracker.body, OTHER), *cell_boxes(spec, self._targets, TARGET), *head]

    def _find_food(self, colours: Floats) -> None:
        """Aim at the things that are most like food, and avoid the rest. At first, all things are food."""
        labels, (rows, columns) = self._tracker.things()
        unlikeness = np.zeros(len(rows))
        if self._spec.food:
            looks = np.array(self._spec.food, np.float32)
            unlikeness = contrasts(colours[rows, columns, None], looks).min(axis=1)
        is_food = unlikeness <= unlikeness.min(initial=255) + SAME_LOOK
        self._targets = np.zeros_like(self._walls)
        self._targets[rows[is_food], columns[is_food]] = True
        self._obstacles = np.isin(labels, np.flatnonzero(~is_food)) | (self._walls & (labels < 0))

    def _best_direction(self, head: Cell, heading: Direction | None) -> Direction:
        body, grid = self._tracker.body, self._grid
        free, targets = grid.bits(~(body | self._obstacles)), grid.bits(self._targets)
        start, room_needed = grid.bit(head), _ROOM_FACTOR * int(body.sum())
        if self._spec.is_late and heading:
            start = grid.moved(start, heading)
            free &= ~start
        backwards = tuple(-each for each in DIRECTIONS[heading]) if heading else None

        def cost(direction: Direction) -> tuple[float, float, bool]:
            distance, room = grid.flood(grid.moved(start, direction) & free, free, targets)
            return -min(room, room_needed), distance, direction != heading

        return min((each for each, way in DIRECTIONS.items() if way != backwards), key=cost)
