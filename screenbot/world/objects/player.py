"""Finds the player in each picture: by its look while it is alone, and by its last image while it touches."""

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.images import Pixels
from screenbot.spec.objects import Look
from screenbot.spec.protocols import Mask
from screenbot.vision.palette import Floats
from screenbot.world.objects.blobs import Blobs, distances, vectors_of
from screenbot.world.objects.tracking import Objects

_REACH_SHARE = 0.08
_MOST_UNLIKENESS, _MOST_UNLIKENESS_AFAR = 1.6, 1.1
_MOST_RESIZING = 0.4
_DISTANCE_COST = 1.5
# It is looked for where it first appeared too, as it comes back there with each new life.
_START_COST = 0.4
_MISSES_BEFORE_SEARCH, _MISSES_BEFORE_TAKING_OVER = 3, 12
_LEAP_REACHES = 2
_RESTING_SPEED = 0.1
_GROWTH_ON_TOUCH = 1.35
_LEAST_SEARCH_REACH = 3
_MOST_IMAGE_ERROR = 55
_LEAST_COVERED_SHARE = 0.6


class PlayerFollower:
    """Reads the pictures of one episode in order."""

    def __init__(self, look: Look, start: tuple[float, float], shape: tuple[int, ...]) -> None:
        self._look, self._start = vectors_of([look])[0], np.array(start, np.float32)
        self._size = np.array(look.size, np.float32)
        self._usual_cells = (look.size[0] + 1) * (look.size[1] + 1)
        self._reach = _REACH_SHARE * max(shape[:2])
        self._place, self._move = self._start, np.zeros(2, np.float32)
        self._misses = _MISSES_BEFORE_TAKING_OVER
        self._is_placed = False
        self._image: tuple[Pixels, Mask, Floats] | None = None
        """Its cells when it was last alone, which of them were its own, and its centroid among them."""

    def expect(self, place: Floats) -> None:
        """Take where the pointer has sent the player. A shape of its size there is it, in any colour."""
        self._place, self._move, self._misses = place, np.zeros(2, np.float32), 0
        self._is_placed = True

    def find_alone(
        self, picture: Pixels, foreground: Mask, blobs: Blobs, others: Objects, any_colour: bool
    ) -> int | None:
        """Return the number of the shape that is the player and nothing else, if there is one.

        `others` are the other objects, each where it is expected.
        """
        if not len(blobs.places):
            return None
        unlikeness = np.linalg.norm((blobs.looks - self._look)[:, 3 if any_colour else 0 :], axis=1)
        from_expected, from_start = (
            np.linalg.norm(blobs.centroids - each, axis=1) / self._reach
            for each in (self._place + self._move, self._start)
        )
        is_near = (from_expected <= 1) & (unlikeness <= _MOST_UNLIKENESS)
        # A shape that is nobody else's may be the player after a leap, or on the other side of the picture.
        gaps = distances(blobs.centroids, others.centroids)
        is_new = gaps.min(axis=1, initial=np.inf) > self._reach / 2
        is_lost = self._misses >= np.where(is_new, _MISSES_BEFORE_SEARCH, _MISSES_BEFORE_TAKING_OVER)
        # What stood still while the player went, such as a spare life or a shield, only looks like it.
        is_lost &= ~((gaps < 1) & (abs(others.velocities).max(axis=1) < _RESTING_SPEED)).any(axis=1)
        may_be_afar = is_lost | (from_start < _START_COST) | (is_new & (from_expected <= _LEAP_REACHES))
        if self._image and not self._misses:
            usual_cells = max(self._usual_cells, self._image[1].size)
            is_near &= blobs.sizes.prod(axis=1) <= _GROWTH_ON_TOUCH * usual_cells
        is_possible = is_near | (may_be_afar & (unlikeness <= _MOST_UNLIKENESS_AFAR))
        if not is_possible.any():
            # It may have changed its colour, as when it is hurt or has caught something.
            has_its_size = np.linalg.norm((blobs.looks - self._look)[:, 3:], axis=1) <= _MOST_RESIZING
            is_free = is_new | self._is_placed
            is_possible = is_near = has_its_size & is_free & (from_expected <= 1) & (self._misses < 2)
        if not is_possible.any():
            return None
        costs = unlikeness + np.minimum(
            _DISTANCE_COST * np.minimum(from_expected, 1), _START_COST + 4 * from_start
        )
        best = int(np.where(is_possible, costs, np.inf).argmin())
        corner = np.rint(blobs.places[best] - (blobs.sizes[best] - 1) / 2)
        box = _box(corner, blobs.sizes[best])
        self._image = picture[box].copy(), foreground[box].copy(), blobs.centroids[best] - corner
        self._note(blobs.centroids[best], is_near[best])
        return best

    def find_touching(self, picture: Pixels, foreground: Mask) -> Floats | None:
        """Return the player's place within a larger shape, and take its cells out of the foreground."""
        self._misses += 1
        if not self._image or self._misses > _MISSES_BEFORE_SEARCH:
            return None
        image, own, centroid = self._image
        size, reach = np.array(own.shape[::-1]), _LEAST_SEARCH_REACH + abs(self._move)
        corner = np.maximum(np.rint(self._place + self._move - centroid - reach), 0)
        window = picture[_box(corner, size + 2 * reach)]
        if window.shape[0] < own.shape[0] or window.shape[1] < own.shape[1]:
            return None
        error, _, offset, _ = cv2.minMaxLoc(
            cv2.matchTemplate(window, image, cv2.TM_SQDIFF, mask=own.view(np.uint8))
        )
        box = _box(corner + offset, size)
        if error > 3 * own.sum() * _MOST_IMAGE_ERROR**2 or foreground[box][own].mean() < _LEAST_COVERED_SHARE:
            return None
        foreground[_box(np.maximum(corner + offset - 1, 0), size + 2)] = False
        self._note((corner + offset + centroid).astype(np.float32), is_near=True)
        return self._place

    def hide_expected(self, foreground: Mask) -> bool:
        """Take the place where the pointer has sent it out of the foreground, and say if there is one."""
        if self._is_placed:
            corner = np.maximum(np.rint(self._place - self._size / 2 - 1), 0)
            foreground[_box(corner, self._size + 2)] = False
        return self._is_placed

    def _note(self, place: Floats, is_near: bool) -> None:
        self._move = (place - self._place) * (is_near and self._misses <= 1)
        self._place, self._misses = place, 0


def _box(corner: NDArray[np.number], size: NDArray[np.number]) -> tuple[slice, slice]:
    left, top, width, height = (round(float(each)) for each in (*corner, *size))
    return slice(top, top + height), slice(left, left + width)
