"""Searching a board's cells."""

import math
from collections.abc import Mapping

import numpy as np

from screenbot.spec.boards import DIRECTIONS, Direction
from screenbot.spec.protocols import Mask
from screenbot.world.board.snake import Cell


class Grid:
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

    def neighbours(self, cells: int, exits: Mapping[Direction, int] | None = None) -> int:
        """Return the cells that are one move from some others. `exits` has those that are open each way."""
        found = 0
        for direction in DIRECTIONS:
            found |= self.moved(cells & exits[direction] if exits else cells, direction)
        return found

    def flood(self, start: int, free: int, targets: int) -> tuple[float, int]:
        """Return the number of moves to the nearest target, and the number of cells that can be reached."""
        reached, frontier, moves, distance = start, start, 0, math.inf
        while frontier:
            if frontier & targets:
                distance = min(distance, moves)
            frontier = self.neighbours(frontier) & free & ~reached
            reached, moves = reached | frontier, moves + 1
        return distance, reached.bit_count()


def _shifted(bits: int, by: int) -> int:
    return bits << by if by > 0 else bits >> -by
