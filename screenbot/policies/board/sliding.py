"""Playing sliding tiles: wait for the board to settle, and make the move that leaves the best one."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from screenbot.policies.board.overlays import cell_box
from screenbot.spec.base import derive_seed
from screenbot.spec.boards import MAX_RANKS, SlidingSpec
from screenbot.spec.errors import BadInputError
from screenbot.spec.protocols import NO_ACTION, OTHER, Action, Needs, Observation, Overlay, Policy
from screenbot.vision.palette import Floats
from screenbot.world.board.lattice import CellReader
from screenbot.world.board.sliding import SAME_LOOK, Boards, nearest_looks, spawn
from screenbot.world.board.tile_values import TileValues

_SAMPLES = 48
_MOST_MOVES_A_LOOK = 4


class SlidingPolicy(Policy):
    def __init__(self, spec: SlidingSpec) -> None:
        self.needs = Needs(images={"game": spec.area}, decide_seconds=spec.decide_seconds)
        self._spec, self._reader = spec, CellReader(spec.lattice)
        self._shape = spec.lattice.rows, spec.lattice.columns
        try:
            self._values = TileValues(
                self._shape, sorted(spec.keys), spec.values.decode() if spec.values else None
            )
        except ValueError as error:
            raise BadInputError(f"The genome is damaged: {error}.") from None
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._generator = np.random.default_rng(derive_seed(seed, "tiles"))
        self._looks = list(self._spec.looks)
        self._board = np.zeros(self._shape, np.uint8)
        self._colours = np.zeros((*self._shape, 3), np.float32)
        self._highest_rank = 0
        """The highest that the last moves may have made."""
        self._queue: deque[Action] = deque()
        self._pressed_at = 0.0

    def act(self, observation: Observation) -> Action:
        if not self._queue:
            before, self._colours = self._colours, self._reader.medians(observation.images["game"])
            has_waited = observation.time - self._pressed_at >= self._spec.settle_seconds
            if not has_waited or abs(self._colours - before).max() > SAME_LOOK:
                return NO_ACTION
            self._board = self._ranks(self._colours)
            for move in self._plan(self._board):
                action = Action(frozenset([self._spec.keys[self._values.directions[move]]]))
                is_same_key = bool(self._queue) and self._queue[-1] == action
                self._queue += [NO_ACTION, action] if is_same_key else [action]
        self._pressed_at = observation.time
        return self._queue.popleft()

    def overlays(self) -> Sequence[Overlay]:
        tiles = np.argwhere(self._board).tolist()
        return [
            cell_box(self._spec, column, row, OTHER, f"rank {self._board[row, column]}")
            for row, column in tiles
        ]

    def _ranks(self, colours: Floats) -> Boards:
        """Read the board. A new look, where a new rank was expected, is that rank's from now on."""
        distances = nearest_looks(colours, self._looks)[1]
        if distances.max() > SAME_LOOK and len(self._looks) <= min(self._highest_rank, MAX_RANKS - 1):
            red, green, blue = colours.reshape(-1, 3)[distances.argmax()].astype(int).tolist()
            self._looks.append((red, green, blue))
        return nearest_looks(colours, self._looks)[0]

    def _plan(self, board: Boards) -> list[int]:
        """Return the best move, and then those that are nearly the best wherever the new tiles appear."""
        after, values = self._values.after_moves(board[None])
        if values.max() < 0:  # The board was misread, or the game is over.
            return [int(self._generator.integers(values.size))]
        # The first move is searched one move deeper.
        samples = self._with_spawns(np.repeat(after[0], _SAMPLES, axis=0))
        outlooks = self._values.after_moves(samples)[1].max(axis=1).reshape(-1, _SAMPLES).mean(axis=1)
        moves = [int(np.where(values[0] > 0, outlooks, -np.inf).argmax())]
        boards = samples.reshape(-1, _SAMPLES, *self._shape)[moves[0]]
        while len(moves) < _MOST_MOVES_A_LOOK:
            after, values = self._values.after_moves(boards)
            sighted = np.maximum(values.max(axis=1), 0)
            # A move that changes nothing loses nothing, but a move that mostly does so gains no time.
            blind = np.where(values < 0, sighted[:, None], values).mean(axis=0) * (
                (values > 0).mean(axis=0) > 0.5
            )
            if blind.max() <= (1 - self._spec.haste) * sighted.mean():
                break
            moves.append(move := int(blind.argmax()))
            boards = np.where(values[:, move, None, None] > 0, self._with_spawns(after[:, move]), boards)
        self._highest_rank = int(boards.max())
        return moves

    def _with_spawns(self, boards: Boards) -> Boards:
        return spawn(boards, self._spec.spawns, self._generator)
