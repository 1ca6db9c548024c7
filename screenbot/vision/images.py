"""Cutting areas from images, shrinking them and matching templates in them."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.base import Colour
from screenbot.spec.geometry import Area, View
from screenbot.spec.images import ImageSpec, Pixels


def grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def sample(picture: Pixels, view: View, area: Area) -> Pixels:
    """Cut an area, in game pixels, from an RGB picture or a BGRA screen capture."""
    # Pixel centres lie half a pixel in, on both sides of the mapping.
    x, y = view.to_screen(area.left_when(view.shortfall) + 0.5, area.top + 0.5)
    across = view.scale * area.step_x * (-1 if view.mirrored else 1)
    to_picture = np.array([[across, 0, x - 0.5], [0, view.scale * area.step_y, y - 0.5]])
    pixels = cv2.warpAffine(
        picture,
        to_picture,
        (area.columns, area.rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    if pixels.shape[2] == 4:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGB)
    return pixels if area.colour else grey(pixels)


def whole(size: tuple[int, int]) -> Area:
    """Return the area that covers a whole game, in colour."""
    return Area(0, 0, *size, colour=True)


class Match(NamedTuple):
    likeness: float
    left: int
    top: int


def best_match(grey: Pixels, template: Pixels, invertible: bool) -> Match:
    """Return where the template correlates best. Brightness and contrast make no difference."""
    if grey.shape[0] < template.shape[0] or grey.shape[1] < template.shape[1]:
        return Match(0, 0, 0)
    likeness = cv2.matchTemplate(grey, template, cv2.TM_CCOEFF_NORMED)
    _, best, _, (left, top) = cv2.minMaxLoc(np.abs(likeness) if invertible else likeness)
    return Match(min(max(best, 0), 1), left, top)


def thumbnail_area(size: tuple[int, int], spec: ImageSpec) -> Area:
    """Return the pixels to fetch for `thumbnail`. Every second one is enough to hit a 4-pixel ball."""
    step_x, step_y = (2 if side >= 2 * wanted else 1 for side, wanted in zip(size, spec.size, strict=True))
    return Area(0, 0, *size, step_x, step_y, spec.colour)


def thumbnail(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    """Shrink an image so that small objects keep their contrast, which an average would dilute.

    Each cell takes its brightest or its darkest value, whichever differs more from its surroundings.
    """
    height, width = pixels.shape[:2]
    cell = np.ones((-(-height // size[1]), -(-width // size[0])), np.uint8)
    rows, columns = np.arange(size[1]) * height // size[1], np.arange(size[0]) * width // size[0]
    high, low = (pool(pixels, cell, anchor=(0, 0))[rows][:, columns] for pool in (cv2.dilate, cv2.erode))
    around = cv2.medianBlur(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), 5)
    pooled: Pixels = np.where(cv2.absdiff(high, around) >= cv2.absdiff(low, around), high, low)
    return pooled


def contrast(one: Pixels, other: Pixels) -> Pixels:
    """Return for each pixel of two RGB pictures the largest difference of a channel."""
    red, green, blue = cv2.split(cv2.absdiff(one, other))
    return np.asarray(cv2.max(cv2.max(red, green), blue))


def median_picture(pictures: Sequence[Pixels] | Pixels) -> Pixels:
    """Return each pixel's middle value, which leaves out whatever only passes."""
    return np.asarray(np.sort(pictures, axis=0, kind="stable")[len(pictures) // 2])


def common_colours(pixels: Pixels, most: int) -> list[Colour]:
    """Return the most common colours of some RGB pixels. Similar colours are counted together."""
    flat = pixels.reshape(-1, 3)
    bins = (flat >> 4).astype(np.int32) @ np.array([256, 16, 1])
    counts = np.bincount(bins)
    ranked = np.argsort(-counts, kind="stable")[:most]
    return [middle_colour(flat[bins == each]) for each in ranked if counts[each]]


def middle_colour(pixels: Pixels) -> Colour:
    red, green, blue = np.median(pixels.reshape(-1, 3), axis=0).astype(int).tolist()
    return red, green, blue
