"""Finds the part of the window in which the game is played."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from screenbot.calibrate.auto import boxes
from screenbot.calibrate.auto.explorer import Explorer
from screenbot.calibrate.auto.games import Played
from screenbot.calibrate.auto.layout import Layout
from screenbot.calibrate.frame_log import Rectangle, cut, spread

_CANVAS_SHARE = 0.6
_ELEMENT_SHARE = 0.9


def activity(explorer: Explorer, games: Sequence[Played]) -> NDArray[np.float32]:
    """Return how often each pixel differs between games at the same moment.

    A clock or an advertisement beside the game is the same in all of them, and so does not count.
    """
    counts = np.zeros(games[0].pictures[0].shape, np.float32)
    for other in games[1:]:
        for one, another in spread(list(zip(games[0].pictures, other.pictures, strict=False)), 12):
            differing = explorer.effect(one, another)
            # A change of the whole screen, as at an ending, counts for no more than a small one.
            counts += differing / np.float32(max(int(differing.sum()), 200))
    return counts


def without(active: NDArray[np.float32], aside: Sequence[Rectangle]) -> NDArray[np.float32]:
    """Return the activity outside some boxes, or all of it if most lies inside them."""
    rest = active.copy()
    for box in aside:
        cut(rest, boxes.padded(box, box[3], 0, boxes.whole(rest)))[:] = 0
    return rest if rest.sum() > active.sum() / 4 else active


def playing_field(explorer: Explorer, layout: Layout, active: NDArray[np.float32]) -> Rectangle:
    """Return the smallest canvas, or else the smallest element, that holds what happens in the game."""

    def holding(elements: Sequence[Rectangle], share: float) -> list[Rectangle]:
        return [box for box in elements if cut(active, box).sum() >= share * active.sum()]

    found = holding(layout.canvases, _CANVAS_SHARE) or holding(
        [*layout.boxes, *layout.frames], _ELEMENT_SHARE
    )
    return min(found, key=boxes.area, default=explorer.window)


def own_page(explorer: Explorer, layout: Layout, field: Rectangle) -> Rectangle:
    """Return the frame that holds the field, or the window. No number outside it is the game's."""
    holding = [box for box in layout.frames if boxes.area(boxes.common(box, field)) > boxes.area(field) / 2]
    return min(holding, key=boxes.area, default=explorer.window)
