"""Playing falling pieces: choose where the piece is to land, and steer it there one press at a time."""

from collections.abc import Sequence

import numpy as np

from screenbot.policies.board.overlays import cell_box, cell_boxes
from screenbot.spec.base import Colour
from screenbot.spec.boards import FallingSpec, PieceMove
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
from screenbot.world.board.falling import Piece, Well, cells_of, read_well, turns_of
from screenbot.world.board.lattice import CellReader, contrasts
from screenbot.world.board.stack_values import FEATURES, landings

# A press that has shown no effect after this long was blocked or lost.
_ANSWER_SECONDS = 0.15
_MOST_TURNS = 6


class FallingPolicy(Policy):
    def __init__(self, spec: FallingSpec) -> None:
        self.needs = Needs(images={"game": spec.area}, decide_seconds=spec.decide_seconds)
        self._spec, self._reader = spec, CellReader(spec.lattice)
        self._empty = spec.empty.decode().astype(np.float32).reshape(spec.lattice.rows, -1, 3)
        self._sizes = {shape.count("#") for shape in spec.pieces}
        self._weights = np.array([spec.weights.get(name, 0) for name in FEATURES], np.float32)
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._well: Well | None = None
        self._target: Piece | None = None
        self._held: PieceMove | None = None
        self._awaited: tuple[Piece, float] | None = None
        """The piece as it was at the last press, and the time by which that press should show."""
        self._turns = 0

    def act(self, observation: Observation) -> Action:
        levels = contrasts(self._reader.means(observation.images["game"]), self._empty)
        last, well = self._well, read_well(levels >= self._spec.least_contrast, self._well, self._sizes)
        self._well = well
        if not last or (last.stack != well.stack).any():
            self._target, self._awaited, self._turns = None, None, 0
        wanted = self._next_move(well, observation.time)
        is_sinking = bool(last and last.piece and well.piece and well.piece.top > last.piece.top)
        # A key acts when it goes down. Only a piece that sinks at every step shows that holding it does too.
        if wanted == self._held and not (wanted == "down" and is_sinking):
            wanted = None
        self._held = wanted
        if wanted and wanted != "down" and well.piece:
            self._awaited = well.piece, observation.time + _ANSWER_SECONDS
            self._turns += wanted == "turn"
        return Action(frozenset([self._spec.keys[wanted]])) if wanted else NO_ACTION

    def overlays(self) -> Sequence[Overlay]:
        if not self._well:
            return ()
        stack = cell_boxes(self._spec, self._well.stack, OTHER)
        return [*stack, *self._boxes(self._well.piece, OWN), *self._boxes(self._target, TARGET)]

    def _boxes(self, piece: Piece | None, colour: Colour) -> list[Overlay]:
        if not piece:
            return []
        cells = np.argwhere(cells_of(piece.shape)).tolist()
        return [cell_box(self._spec, piece.left + column, piece.top + row, colour) for row, column in cells]

    def _next_move(self, well: Well, time: float) -> PieceMove | None:
        keys, piece = self._spec.keys, well.piece
        if not piece or piece.size not in self._sizes:
            return "down" if "down" in keys and (piece or not well.stack.any()) else None
        if self._awaited:
            before, deadline = self._awaited
            if time < deadline and (before.shape, before.left) == (piece.shape, piece.left):
                return None
        shapes = turns_of(piece.shape) if "turn" in keys and self._turns < _MOST_TURNS else [piece.shape]
        if not self._target or self._target.shape not in shapes:
            self._target = self._best_landing(well, piece, shapes)
        if piece.shape != self._target.shape:
            # A piece may have no room to turn until it has come down a little.
            is_stuck = bool(self._awaited and self._awaited[0] == piece and self._turns)
            return "down" if is_stuck and "down" in keys else "turn"
        if piece.left != self._target.left:
            return "left" if self._target.left < piece.left else "right"
        return next((move for move in ("drop", "down") if move in keys), None)

    def _best_landing(self, well: Well, piece: Piece, shapes: Sequence[str]) -> Piece:
        found = landings(well.stack[None], shapes)
        values = found.features[0] @ self._weights
        is_reachable = found.tops[0] >= piece.top
        best = int(np.where(is_reachable | ~is_reachable.any(), values, -np.inf).argmax())
        return found.ways[best]._replace(top=int(found.tops[0, best]))
