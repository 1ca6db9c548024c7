"""Drawing a board's cells over the game."""

from collections.abc import Sequence

import numpy as np

from screenbot.spec.base import Colour
from screenbot.spec.boards import BoardSpec
from screenbot.spec.protocols import Mask, Overlay

_HALF = 0.45


def cell_box(spec: BoardSpec, column: int, row: int, colour: Colour, label: str = "") -> Overlay:
    corners = (spec.lattice.middle(column + side, row + side) for side in (-_HALF, _HALF))
    return Overlay("box", [(x * spec.step, y * spec.step) for x, y in corners], colour, label)


def cell_boxes(spec: BoardSpec, cells: Mask, colour: Colour) -> Sequence[Overlay]:
    return [cell_box(spec, column, row, colour) for row, column in np.argwhere(cells).tolist()]
