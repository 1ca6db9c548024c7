"""The value of a board of sliding tiles: how many more moves it will last.

It is an n-tuple network, learned by TD(0) on the board after each move, in games that the fitted rule plays
out (Szubert and Jaśkowski 2014, "Temporal difference learning of n-tuple networks for the game 2048").
"""

import itertools
from collections.abc import Sequence

import numpy as np

from screenbot.spec.boards import MAX_RANKS, Direction
from screenbot.vision.palette import Floats
from screenbot.world.board.sliding import Boards, slide, spawn

_TUPLE_CELLS = 4
_TABLE = MAX_RANKS**_TUPLE_CELLS
_GAMES_AT_ONCE = 256
_LEARNING_RATE = 0.2
# Many games update one weight in the same step. More than this many share one step's worth.
_FULL_UPDATES = 4


class TileValues:
    def __init__(
        self, shape: tuple[int, int], directions: Sequence[Direction], weights: Floats | None = None
    ) -> None:
        self._shape, self.directions = shape, directions
        tuples = _tuples(shape, is_symmetric=len(directions) == 4)
        self._digits = np.zeros((shape[0] * shape[1], len(tuples)), np.float32)
        for number, (_, cells) in enumerate(tuples):
            self._digits[list(cells), number] = MAX_RANKS ** np.arange(len(cells))
        self._offsets = np.array([table * _TABLE for table, _ in tuples])
        size = int(self._offsets.max()) + _TABLE
        self.weights = np.zeros(size, np.float32) if weights is None else weights.astype(np.float32).ravel()
        if len(self.weights) != size:
            raise ValueError(f"a board of this shape needs {size:,} values, not {len(self.weights):,}")

    def after_moves(self, boards: Boards) -> tuple[Boards, Floats]:
        """Return each board after each move, and the values of those. A move that changes nothing has -1."""
        after = np.stack([slide(boards, direction) for direction in self.directions], axis=1)
        values = np.maximum(self.weights.take(self._entries(after)).sum(axis=-1), 0)
        is_legal = (after != boards[:, None]).any(axis=(2, 3))
        return after, np.where(is_legal, 1 + values, -1).astype(np.float32)

    def learn(self, spawns: Sequence[float], moves: int, generator: np.random.Generator) -> None:
        games = np.arange(_GAMES_AT_ONCE)
        boards = np.zeros((_GAMES_AT_ONCE, *self._shape), np.uint8)
        visits = np.zeros(len(self.weights), np.float32)
        for _ in range(moves // _GAMES_AT_ONCE):
            after, values = self.after_moves(spawn(boards, spawns, generator))
            best = values.argmax(axis=1)
            targets = values[games, best]
            entries = self._entries(boards)
            errors = np.maximum(targets, 0) - self.weights.take(entries).sum(axis=1)
            flat = entries.ravel()
            np.add.at(visits, flat, np.float32(1))
            rates = _LEARNING_RATE / entries.shape[1] / np.maximum(visits.take(entries) / _FULL_UPDATES, 1)
            np.add.at(self.weights, flat, (rates * errors[:, None]).astype(np.float32).ravel())
            visits[flat] = 0
            boards = after[games, best]
            boards[targets < 0] = 0

    def _entries(self, boards: Boards) -> np.typing.NDArray[np.intp]:
        cells = boards.reshape(-1, len(self._digits)).astype(np.float32)
        return np.asarray((cells @ self._digits).astype(np.intp) + self._offsets).reshape(
            *boards.shape[:-2], -1
        )


def _tuples(shape: tuple[int, int], is_symmetric: bool) -> list[tuple[int, tuple[int, ...]]]:
    """Return the cells of each line and square, with the number of its table. Mirror images share one."""
    numbers = np.arange(shape[0] * shape[1]).reshape(shape)
    views = [numbers]
    if is_symmetric:
        views += [numbers[::-1], numbers[:, ::-1], numbers[::-1, ::-1]]
        views += [each.T for each in views if shape[0] == shape[1]]
    windows = (1, min(shape[1], _TUPLE_CELLS)), (min(shape[0], _TUPLE_CELLS), 1), (2, 2)
    tuples: list[tuple[int, tuple[int, ...]]] = []
    tables = itertools.count()
    for height, width in windows:
        for top, left in itertools.product(range(shape[0] - height + 1), range(shape[1] - width + 1)):
            images = [tuple(each[top : top + height, left : left + width].ravel().tolist()) for each in views]
            if all(set(images[0]) != set(cells) for _, cells in tuples):
                table = next(tables)
                tuples += [(table, cells) for cells in images]
    return tuples
