"""Finds the part of the window in which the game is played."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from screenbot.calibrate import boxes
from screenbot.calibrate.explore.layout import Layout
from screenbot.calibrate.footage import Footage
from screenbot.calibrate.frame_log import Rectangle, cut, spread
from screenbot.calibrate.patches import changed

_CANVAS_SHARE = 0.6
_ELEMENT_SHARE = 0.9


def playing_field(footage: Footage, layout: Layout, aside: Sequence[Rectangle] = ()) -> Rectangle:
    """Return the smallest canvas, or else the smallest element, that holds what happens in the game.

    What changes `aside`, such as the score, may lie far from the field.
    """
    active = _activity(footage)
    rest = active.copy()
    for box in aside:
        cut(rest, boxes.padded(box, box[3], 0, boxes.whole(rest)))[:] = 0
    active = rest if rest.sum() > active.sum() / 4 else active

    def holding(elements: Sequence[Rectangle], share: float) -> list[Rectangle]:
        return [box for box in elements if cut(active, box).sum() > share * active.sum()]

    found = holding(layout.canvases, _CANVAS_SHARE) or holding(
        [*layout.boxes, *layout.frames], _ELEMENT_SHARE
    )
    return min(found, key=boxes.area, default=layout.surface or boxes.whole(active))


def own_page(layout: Layout, field: Rectangle, window: Rectangle) -> Rectangle:
    """Return the frame that holds the field, or the window. No number outside it is the game's."""
    holding = [box for box in layout.frames if boxes.area(boxes.common(box, field)) > boxes.area(field) / 2]
    return min(holding, key=boxes.area, default=window)


def _activity(footage: Footage) -> NDArray[np.float32]:
    """Return how often each pixel differs between games at the same moment.

    A clock or an advertisement beside the game is the same in all of them, and so does not count.
    """
    games = [
        {round(footage.seconds(take.frames.start, frame), 1): frame for frame in take.frames}
        for take in footage.takes
        if take.is_from_start
    ]
    counts = np.zeros(footage[0].shape, np.float32)
    for one, other in list(itertools.pairwise(games))[:4]:
        for moment in spread(sorted(one.keys() & other.keys()), 12):
            differing = changed(footage[one[moment]], footage[other[moment]])
            # A change of the whole screen, as at an ending, counts for no more than a small one.
            counts += differing / np.float32(max(int(differing.sum()), 200))
    return counts
