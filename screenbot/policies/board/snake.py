"""Playing a snake: take the shortest way to the food that leaves room for the body."""

import math
from collections.abc import Sequence

import cv2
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
    Mask,
    Needs,
    Observation,
    Overlay,
    Policy,
)
from screenbot.vision.palette import Floats
from screenbot.world.board.falling import contrasts
from screenbot.world.board.lattice import CellReader
from screenbot.world.board.snake import SAME_LOOK, Cell, SnakeTracker

_STILL_SECONDS = 0.5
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
        self._targets = self._edible = np.zeros_like(self._walls)
        self._decided_at = -math.inf
        self._action = NO_ACTION

    def act(self, observation: Observation) -> Action:
        colours, tracker = self._reader.means(observation.images["game"]), self._tracker
        # A snake may wait for its first key.
        is_due = tracker.read(colours) or observation.time - self._decided_at > _STILL_SECONDS
        last, self._action = self._action, NO_ACTION
        if is_due and tracker.head:
            self._decided_at, self._targets = observation.time, self._food(colours)
            direction = self._best_direction(tracker.head)
            action = Action(frozenset([self._spec.keys[direction]]))
            if direction != tracker.heading and action != last:
                self._action = action
        return self._action

    def overlays(self) -> Sequence[Overlay]:
        spec, tracker = self._spec, self._tracker
        head = [cell_box(spec, *tracker.head, OWN, "head")] if tracker.head else []
        return [*cell_boxes(spec, tracker.body, OTHER), *cell_boxes(spec, self._targets, TARGET), *head]

    def _food(self, colours: Floats) -> Mask:
        """Return the middles of the things that are most like food. Until some was eaten, all things are."""
        things = self._tracker.filled & ~self._tracker.body
        _, _, boxes, middles = cv2.connectedComponentsWithStats(things.view(np.uint8))
        columns, rows = np.rint(middles[1:]).astype(np.intp).T
        unlikeness = np.zeros(len(rows))
        if self._spec.food:
            looks = np.array(self._spec.food, np.float32)
            unlikeness = contrasts(colours[rows, columns, None], looks).min(axis=1)
        is_best = unlikeness <= unlikeness.min(initial=255) + SAME_LOOK
        targets = np.zeros_like(things)
        targets[rows[is_best], columns[is_best]] = True
        # Food may be drawn larger than its cell.
        self._edible = np.zeros_like(things)
        for left, top, width, height, _ in boxes[1:][is_best]:
            self._edible[top : top + height, left : left + width] = True
        return targets

    def _best_direction(self, head: Cell) -> Direction:
        tracker, grid = self._tracker, self._grid
        blocked = tracker.body | ((tracker.filled | self._walls) & ~self._edible)
        free, targets = grid.bits(~blocked), grid.bits(self._targets)
        start, room_needed = grid.bit(head), _ROOM_FACTOR * int(tracker.body.sum())
        backwards = tuple(-each for each in DIRECTIONS[tracker.heading]) if tracker.heading else None

        def cost(direction: Direction) -> tuple[float, float, bool]:
            distance, room = grid.flood(grid.moved(start, direction) & free, free, targets)
            return -min(room, room_needed), distance, direction != tracker.heading

        return min((each for each, way in DIRECTIONS.items() if way != backwards), key=cost)
