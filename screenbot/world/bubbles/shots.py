"""Predicts where a shot comes to rest, and how many bubbles of its colour it joins there."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from screenbot.spec.bubbles import Launcher
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.vision.images import contrast
from screenbot.vision.palette import Floats
from screenbot.world.objects.blobs import distances
from screenbot.world.objects.scenery import differing

LEAST_JOINED = 2
"""A shot that joins so many makes a group that vanishes."""

# These lengths are in diameters. The launcher itself, and the next bubble beside it, stop no shot.
_MUZZLE, _TOUCH, _NEIGHBOUR, _APART = 1.6, 0.42, 1.3, 0.7
# What is thinner than this, such as an arrow, is no bubble.
_THINNEST = 0.3
_CORE = 0.8
_SAME_COLOUR = 60
# Highlights and shadows differ from a bubble's usual colour, so another need match only in part.
_LEAST_LIKENESS = 0.6
_MOST_BUBBLES = 150
_LONGEST_FLIGHT_HEIGHTS = 2


class Landings(NamedTuple):
    """Each array has a row for each shot."""

    places: Floats
    joined: NDArray[np.intp]
    """The number of bubbles in the groups of its colour that it touches."""
    bounces: NDArray[np.intp]


def disc(diameter: float) -> Pixels:
    side = max(int(diameter) // 2 * 2 + 1, 3)
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)), np.uint8)


class ShotModel:
    def __init__(self, launcher: Launcher) -> None:
        self._place, self._diameter = np.array(launcher.place, np.float32), launcher.diameter
        self._walls = launcher.walls
        self._empty = launcher.empty.decode().astype(np.uint8).reshape(launcher.empty.shape[0], -1, 3)
        self._core = disc(_CORE * launcher.diameter)
        self._ranges = np.arange(
            _MUZZLE * launcher.diameter, _LONGEST_FLIGHT_HEIGHTS * len(self._empty), dtype=np.float32
        )

    def landings(self, picture: Pixels, angles: Floats) -> Landings:
        """Follow a shot in each of these directions, which are in radians clockwise from the right."""
        is_taken = cv2.morphologyEx(
            differing(picture, self._empty).view(np.uint8), cv2.MORPH_OPEN, disc(_THINNEST * self._diameter)
        )
        places, bounces = self._flown(is_taken.view(np.bool_), angles)
        alike = self._bubbles_like_loaded(picture, is_taken.view(np.bool_))
        reach = _NEIGHBOUR * self._diameter
        count, groups = connected_components(distances(alike, alike) <= reach, directed=False)
        members = groups[:, None] == np.arange(count)
        is_joined = (distances(places, alike) <= reach) @ members
        return Landings(places, is_joined @ members.sum(axis=0), bounces)

    def _flown(self, is_taken: Mask, angles: Floats) -> tuple[Floats, NDArray[np.intp]]:
        """Return where each shot first touches something, and how often it has bounced by then."""
        clearances = cv2.distanceTransform((~is_taken).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
        (left, right), last_row = self._walls, len(is_taken) - 1
        unfolded = (self._place[0] + np.outer(np.cos(angles), self._ranges) - left) / (right - left)
        x = left + (right - left) * (1 - abs(unfolded % 2 - 1))
        y = (self._place[1] + np.outer(np.sin(angles), self._ranges)).clip(0, last_row)
        is_stopped = clearances[y.astype(np.intp), x.astype(np.intp)] < _TOUCH * self._diameter
        is_stopped |= (y == 0) | (y == last_row)
        is_stopped[:, -1] = True
        ends = np.arange(len(angles)), is_stopped.argmax(axis=1)
        places = np.column_stack([x[ends], y[ends]]).astype(np.float32)
        return places, abs(np.floor(unfolded[ends])).astype(np.intp)

    def _bubbles_like_loaded(self, picture: Pixels, is_taken: Mask) -> Floats:
        """Return the middles of the bubbles that have the colour of the one in the launcher."""
        loaded = cv2.getRectSubPix(picture, self._core.shape, self._place.tolist())[self._core > 0]
        colour = np.median(loaded, axis=0).astype(np.uint8)
        is_alike = contrast(picture, np.tile(colour, (*picture.shape[:2], 1))) <= _SAME_COLOUR
        own_share = (abs(loaded.astype(np.int16) - colour).max(axis=1) <= _SAME_COLOUR).mean()
        shares = cv2.filter2D((is_alike & is_taken).astype(np.float32), -1, self._core / self._core.sum())
        x, y = np.rint(self._place).astype(int).tolist()
        cv2.circle(shares, (x, y), round(_MUZZLE * self._diameter), 0, cv2.FILLED)
        middles: list[tuple[int, int]] = []
        while len(middles) < _MOST_BUBBLES:
            _, share, _, (x, y) = cv2.minMaxLoc(shares)
            if share <= _LEAST_LIKENESS * own_share:
                break
            middles.append((x, y))
            cv2.circle(shares, (x, y), round(_APART * self._diameter), 0, cv2.FILLED)
        return np.array(middles, np.float32).reshape(-1, 2)
