"""Arithmetic of boxes, each of which is a left, top, width and height."""

import cv2
import numpy as np

from screenbot.calibrate.frame_log import Rectangle
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import Pixel
from screenbot.spec.protocols import Mask


def whole(picture: Pixels) -> Rectangle:
    return 0, 0, picture.shape[1], picture.shape[0]


def centre(box: Rectangle) -> Pixel:
    return box[0] + box[2] // 2, box[1] + box[3] // 2


def area(box: Rectangle) -> int:
    return box[2] * box[3]


def common(one: Rectangle, other: Rectangle) -> Rectangle:
    """Return the overlap of two boxes, which may have no area."""
    left, top = max(one[0], other[0]), max(one[1], other[1])
    right, bottom = min(one[0] + one[2], other[0] + other[2]), min(one[1] + one[3], other[1] + other[3])
    return left, top, max(0, right - left), max(0, bottom - top)


def around(*boxes: Rectangle) -> Rectangle:
    left, top = min(box[0] for box in boxes), min(box[1] for box in boxes)
    right, bottom = max(box[0] + box[2] for box in boxes), max(box[1] + box[3] for box in boxes)
    return left, top, right - left, bottom - top


def padded(box: Rectangle, x: int, y: int, within: Rectangle) -> Rectangle:
    return common((box[0] - x, box[1] - y, box[2] + 2 * x, box[3] + 2 * y), within)


def relative(box: Rectangle, region: Rectangle) -> Rectangle:
    """Return the part of a box that lies in a region, measured from the region's corner."""
    left, top, width, height = common(box, region)
    return left - region[0], top - region[1], width, height


def bounds(mask: Mask) -> Rectangle:
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    return left, top, width, height


def clusters(mask: Mask, gap: tuple[int, int]) -> list[Rectangle]:
    """Return a box round each group of pixels that lie within `gap` of each other, the largest first."""
    joined = cv2.dilate(np.ascontiguousarray(mask).view(np.uint8), np.ones((gap[1], gap[0]), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
    found = []
    for label, (left, top, width, height, _) in enumerate(stats[1:].tolist(), start=1):
        inside = np.s_[top : top + height, left : left + width]
        x, y, used_width, used_height = bounds(mask[inside] & (labels[inside] == label))
        found.append((left + x, top + y, used_width, used_height))
    return sorted(found, key=area, reverse=True)
