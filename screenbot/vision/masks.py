"""Which pixels count."""

import cv2
import numpy as np

from screenbot.spec.protocols import Mask, Pixels


def background(grey: Pixels) -> int:
    return int(np.bincount(grey.ravel()).argmax())


def unlike_background(grey: Pixels, contrast: int) -> Mask:
    level = background(grey)
    return ~between(grey, level - contrast + 1, level + contrast - 1)


def line_shades(grey: Pixels) -> tuple[int, int]:
    """The background's grey and the ink's, from a picture of a level line one pixel thick.

    Scaling smears the line over several rows but keeps their sum, and the median passes over whatever
    stands on the line.
    """
    level = background(grey)
    sums = np.sort(grey.sum(axis=0, dtype=np.int32))
    return level, level + int(sums[len(sums) // 2]) - level * len(grey)


def like_ink(grey: Pixels, paper: int, ink: int) -> Mask:
    """Pixels nearer to the ink than to the background, and not far beyond it."""
    low, high = sorted((paper + 0.5 * (ink - paper), paper + 1.7 * (ink - paper)))
    return between(grey, int(np.ceil(low)), int(high))


def between(grey: Pixels, low: int, high: int) -> Mask:
    return (grey >= max(low, 0)) & (grey <= min(high, 255))


def near_colour(rgb: Pixels, colour: tuple[int, int, int], tolerance: int) -> Mask:
    centre = np.array(colour, dtype=np.float64)
    return cv2.inRange(rgb, centre - tolerance, centre + tolerance) > 0


def runs(flags: Mask, gap: int = 0) -> list[tuple[int, int]]:
    """The start and the end (exclusive) of each run of true flags, bridging up to `gap` false ones."""
    found: list[tuple[int, int]] = []
    for index in flags.nonzero()[0].tolist():
        if found and index - found[-1][1] <= gap:
            found[-1] = found[-1][0], index + 1
        else:
            found.append((index, index + 1))
    return found
