"""Find the edges, changes and colours that distinguish parts of images."""

from collections.abc import Iterable

import cv2
import numpy as np

from screenbot.calibrate.frame_log import Rectangle, cut
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.vision.masks import near_colour

CHANGE = 24
"""A smaller difference in a colour channel is treated as noise."""
_EDGE = 40
_LEAST_EDGE_PIXELS = 30
_RIM = 2

Colour = tuple[int, int, int]


def edges(grey: Pixels) -> Mask:
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > _EDGE


def changed(one: Pixels, other: Pixels, least: int = CHANGE // 2) -> Mask:
    """Return the pixels in which two grey pictures differ."""
    return cv2.absdiff(one, other) > least


def differs(one: Pixels, other: Pixels) -> Mask:
    return ~near_colour(cv2.absdiff(one, other), (0, 0, 0), CHANGE)


def ever_changing(pictures: Iterable[Pixels]) -> Mask:
    first, *others = pictures
    changed = np.zeros(first.shape[:2], np.bool_)
    for other in others:
        changed |= differs(first, other)
    return changed


def richest_boxes(
    wanted: Mask, size: tuple[int, int], most: int, unwanted: Mask | None = None
) -> list[Rectangle]:
    """Return boxes of up to `size` that hold the most wanted pixels, with little overlap."""
    width, height = min(size[0], wanted.shape[1]), min(size[1], wanted.shape[0])
    worth = wanted.astype(np.float32) - (0 if unwanted is None else unwanted)
    boxes = []
    for _ in range(most):
        sums = cv2.boxFilter(worth, -1, (width, height), anchor=(0, 0), normalize=False)
        _, best, _, (left, top) = cv2.minMaxLoc(sums[: len(sums) - height + 1, : sums.shape[1] - width + 1])
        if best < _LEAST_EDGE_PIXELS:
            break
        inside = cut(worth, (left, top, width, height))
        x, y, used_width, used_height = cv2.boundingRect((inside > 0).view(np.uint8))
        inside[inside > 0] = 0
        x, y = max(0, left + x - _RIM), max(0, top + y - _RIM)
        right = min(wanted.shape[1], x + used_width + 2 * _RIM)
        boxes.append((x, y, right - x, min(len(wanted), y + used_height + 2 * _RIM) - y))
    return boxes


def colour_mask(colour: Colour, tolerance: int) -> dict[str, object]:
    return {"kind": "colour", "colour": colour, "tolerance": tolerance}
