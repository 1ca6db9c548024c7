"""Giving each cell of a picture the number of its nearest colour in a palette."""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.images import Pixels

Floats = NDArray[np.float32]
Labels = NDArray[np.uint8]
Palette = tuple[tuple[int, int, int], ...]

_FARTHEST_COLOUR = 90


def colour_codes(picture: Pixels) -> NDArray[np.uint16]:
    """Return a number below 65,536 for each pixel, which is the same for nearly equal colours."""
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR565).view(np.uint16)[..., 0])


@functools.cache
def code_colours() -> Floats:
    """Return the RGB colour of each of the numbers that `colour_codes` gives."""
    codes = np.arange(1 << 16, dtype=np.uint16).view(np.uint8).reshape(1, -1, 2)
    return np.asarray(cv2.cvtColor(codes, cv2.COLOR_BGR5652RGB)[0] + (4, 2, 4), np.float32)


def label_colours(picture: Pixels, palette: Palette) -> Labels:
    """Return each cell's index in the palette. A colour far from all of them gets the next number."""
    return _table(palette).take(colour_codes(picture))


@functools.lru_cache(maxsize=4)
def _table(palette: Palette) -> Labels:
    distances = [np.square(code_colours() - np.array(colour, np.float32)).sum(axis=1) for colour in palette]
    return np.asarray(np.argmin([*distances, np.full(1 << 16, _FARTHEST_COLOUR**2)], axis=0), np.uint8)
