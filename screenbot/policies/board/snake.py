"""Playing a snake: take the shortest way to the food that leaves room for the body."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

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
        self._grid = _Grid(spec.lattice.columns, spec.lattice.rows, spec.wraps)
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


class _Grid:
    """Sets of cells as the bits of one integer, row by row, so that a whole frontier moves at once."""

    def __init__(self, columns: int, rows: int, wraps: bool) -> None:
        self._columns, self._rows, self._wraps = columns, rows, wraps
        x, y = np.meshgrid(np.arange(columns), np.arange(rows))
        self._edges: dict[Direction, int] = {
            "left": self.bits(x == 0),
            "right": self.bits(x == columns - 1),
            "up": self.bits(y == 0),
            "down": self.bits(y == rows - 1),
        }

    def bits(self, cells: Mask) -> int:
        return int.from_bytes(np.packbits(cells, bitorder="little").tobytes(), "little")

    def bit(self, cell: Cell) -> int:
        return 1 << cell[1] * self._columns + cell[0]

    def moved(self, cells: int, direction: Direction) -> int:
        x, y = DIRECTIONS[direction]
        shift, side = x + y * self._columns, self._rows if y else self._columns
        leaving = cells & self._edges[direction]
        entering = _shifted(leaving, -shift * (side - 1)) if self._wraps else 0
        return _shifted(cells ^ leaving, shift) | entering

    def flood(self, start: int, free: int, targets: int) -> tuple[float, int]:
        """Return the number of moves to the nearest target, and the number of cells that can be reached."""
        reached, frontier, moves, distance = start, start, 0, math.inf
        while frontier:
            if frontier & targets:
                distance = min(distance, moves)
            neighbours = 0
            for direction in DIRECTIONS:
                neighbours |= self.moved(frontier, direction)
            frontier = neighbours & free & ~reached
            reached, moves = reached | frontier, moves + 1
        return distance, reached.bit_count()


def _shifted(bits: int, by: int) -> int:
    return bits << by if by > 0 else bits >> -by
