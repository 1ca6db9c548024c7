"""Following a game's player by its colours, its size and its last place. Places are (x, y), in cells."""

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.protocols import Mask
from screenbot.spec.scene import PlayerSpec
from screenbot.vision.palette import Floats, Labels

_REACH = 16
_MARGIN = 2
_LEAST_MATCH = 0.12
_SURE_MATCH = 0.5
# Scenery in the player's colours, such as icons of spare lives, counts less, and so do unlikely places.
_BACKGROUND_WEIGHT = 0.3
_OFF_LANE_WEIGHT = 0.3
_FAR_WEIGHT = 0.45
# So do cells that it has covered for longer, which tells a snake's head from its body.
_OLD_WEIGHT = 0.7
# A larger thing in the same colours fills the margin round the window too.
_MARGIN_COST = 0.6


def window(middle: NDArray[np.number], reach: tuple[int, int] | Floats) -> tuple[slice, slice]:
    """Return the rows and columns within `reach` of a place."""
    x, y, across, down = round(float(middle[0])), round(float(middle[1])), *map(int, reach)
    return slice(max(0, y - down), max(0, y + down + 1)), slice(max(0, x - across), max(0, x + across + 1))


class PlayerTracker:
    """Finds the window that best matches the player's colours, as in histogram back-projection."""

    def __init__(self, spec: PlayerSpec, shape: tuple[int, ...]) -> None:
        self._spec, self._outer = spec, (spec.size[0] + 2 * _MARGIN, spec.size[1] + 2 * _MARGIN)
        self._weights = np.pad(spec.weights, (0, 256 - len(spec.weights))).astype(np.float32) / spec.level
        self._lane = np.full(shape, _OFF_LANE_WEIGHT, np.float32)
        left, top, width, height = spec.area
        self._lane[top : top + height, left : left + width] = 1
        self.reset()

    def reset(self) -> None:
        self._expected = np.array(self._spec.start, np.float32) if self._spec.start else None
        self._place: Floats | None = None
        self._covered, self._newest = np.zeros((2, *self._lane.shape), np.bool_)

    def find(self, colours: Labels, is_background: Mask) -> Floats | None:
        levels = np.asarray(cv2.LUT(colours, self._weights), np.float32)
        cv2.copyTo(levels * _BACKGROUND_WEIGHT, is_background.view(np.uint8), levels)
        covered, whole = levels > 0, np.s_[0:, 0:]
        nearby = whole
        if self._expected is not None:
            nearby = window(self._expected, (_REACH + self._outer[0], _REACH + self._outer[1]))
        if (new := covered > self._covered)[nearby].any():
            self._newest = new
        self._covered = covered
        match, middle = self._best(levels, nearby)
        if match < _SURE_MATCH * _FAR_WEIGHT / _OLD_WEIGHT and nearby != whole:
            match, middle = self._best(levels, whole)
        last, self._place = self._place, None
        if match < _LEAST_MATCH * _FAR_WEIGHT:
            return None
        # Its whole outline has a steadier middle than its own colours have.
        rows, columns = window(middle, (self._spec.size[0] // 2 + 1, self._spec.size[1] // 2 + 1))
        moments = cv2.moments((covered[rows, columns] | ~is_background[rows, columns]).view(np.uint8))
        centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        self._place = self._expected = np.asarray(np.add(centre, (columns.start, rows.start)), np.float32)
        if last is not None and abs(self._place - last).max() <= _REACH:
            self._expected = self._place + (self._place - last) / 2
        return self._place

    def _best(self, levels: Floats, part: tuple[slice, slice]) -> tuple[float, NDArray[np.intp]]:
        """Return the best match within a part of the picture, from 0 to 1, and its place."""
        if not (own := levels[part]).size:
            return 0, np.zeros(2, np.intp)
        inner, outer, recent = (
            cv2.blur(picture, size, borderType=cv2.BORDER_CONSTANT)
            for picture, size in (
                (own, self._spec.size),
                (own, self._outer),
                (own * self._newest[part], self._spec.size),
            )
        )
        share = self._spec.size[0] * self._spec.size[1] / (self._outer[0] * self._outer[1])
        margin = (outer - share * inner) / (1 - share)
        matches = (_OLD_WEIGHT * inner + (1 - _OLD_WEIGHT) * recent - _MARGIN_COST * margin) * self._lane[
            part
        ]
        matches /= np.maximum(inner, 1) ** 1.5
        corner = np.array([part[1].start, part[0].start])
        if self._expected is not None:
            x, y = (
                np.exp(-np.square((np.arange(side, dtype=np.float32) - at) / (_REACH / 2)))
                for side, at in zip(own.shape[::-1], self._expected - corner, strict=True)
            )
            matches *= _FAR_WEIGHT + (1 - _FAR_WEIGHT) * np.outer(y, x)
        _, match, _, place = cv2.minMaxLoc(matches)
        return match, corner + place
