"""Building masks from pixels, and finding runs and connected shapes in them."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask


def background(grey: Pixels) -> int:
    return int(np.bincount(grey.ravel()).argmax())


def unlike_background(grey: Pixels, contrast: int) -> Mask:
    level = background(grey)
    return ~between(grey, level - contrast + 1, level + contrast - 1)


def lightest(grey: Pixels, share: float, contrast: int) -> Mask:
    """Select the pixels that are `share` of the way from the median grey to that of the lightest few."""
    counts = np.bincount(grey.ravel()).cumsum()
    usual, light = counts.searchsorted((grey.size // 2, 0.99 * grey.size)).tolist()
    return grey > (usual + share * (light - usual) if light - usual >= contrast else 255)


def line_shades(grey: Pixels) -> tuple[int, int]:
    """Return the grey of the background and of the ink, from a horizontal line one pixel thick.

    Scaling spreads the line over several rows but keeps their sum. The median ignores objects on the line.
    """
    level = background(grey)
    sums = np.sort(grey.sum(axis=0, dtype=np.int32))
    contrast = int(sums[len(sums) // 2]) - level * len(grey)
    # A shade beyond black or white means that the line was drawn thicker, as it is at some zooms.
    thickness = math.ceil(abs(contrast) / max(1, level if contrast < 0 else 255 - level))
    return level, level + contrast // max(1, thickness)


def like_ink(grey: Pixels, ground: int, ink: int) -> Mask:
    """Select the pixels that are nearer to the ink than to the background, and not far beyond the ink."""
    low, high = sorted((ground + 0.5 * (ink - ground), ground + 1.7 * (ink - ground)))
    return between(grey, int(np.ceil(low)), int(high))


def between(grey: Pixels, low: int, high: int) -> Mask:
    return (grey >= max(low, 0)) & (grey <= min(high, 255))


def near_colour(rgb: Pixels, colour: tuple[int, int, int], tolerance: int) -> Mask:
    centre = np.array(colour, dtype=np.float64)
    return cv2.inRange(rgb, centre - tolerance, centre + tolerance) > 0


def runs(flags: Mask, gap: int = 0) -> list[tuple[int, int]]:
    """Return the start and exclusive end of each run of true flags, bridging up to `gap` false ones."""
    found: list[tuple[int, int]] = []
    for index in flags.nonzero()[0].tolist():
        if found and index - found[-1][1] <= gap:
            found[-1] = found[-1][0], index + 1
        else:
            found.append((index, index + 1))
    return found


class Blob(NamedTuple):
    """A shape, in game pixels."""

    x: float
    y: float
    left: int
    top: int
    right: int
    bottom: int
    width: int
    height: int
    angle: float
    """The angle of the long axis, in degrees clockwise from horizontal, from -90 to 90."""
    size: float


def grown(mask: Mask, cells: int) -> Mask:
    return cv2.dilate(np.ascontiguousarray(mask).view(np.uint8), np.ones((2 * cells + 1,) * 2, np.uint8)) > 0


def find_blobs(mask: Mask, area: Area, smallest: tuple[int, int], largest: tuple[int, int]) -> list[Blob]:
    """Return the shapes whose width and height are within the limits, in a mask of `area`."""
    cells = np.ascontiguousarray(mask).view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cells)
    blobs = []
    for label, (column, row, columns, rows, count) in enumerate(stats[1:].tolist(), start=1):
        width, height = columns * area.step_x, rows * area.step_y
        if not (smallest[0] <= width <= largest[0] and smallest[1] <= height <= largest[1]):
            continue
        moments = cv2.moments((labels[row : row + rows, column : column + columns] == label).view(np.uint8))
        left, top = area.left + column * area.step_x, area.top + row * area.step_y
        spread = moments["mu20"] * area.step_x**2 - moments["mu02"] * area.step_y**2
        angle = math.degrees(math.atan2(2 * moments["mu11"] * area.step_x * area.step_y, spread) / 2)
        x = left + moments["m10"] / count * area.step_x + 0.5
        y = top + moments["m01"] / count * area.step_y + 0.5
        size = count * area.step_x * area.step_y
        blobs.append(Blob(x, y, left, top, left + width, top + height, width, height, angle, size))
    return blobs
