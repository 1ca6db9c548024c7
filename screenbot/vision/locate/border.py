"""Finding a game by a rectangle of one colour."""

import cv2
import numpy as np

from screenbot.spec.finders import BorderFinder
from screenbot.spec.geometry import View
from screenbot.spec.protocols import Pixels
from screenbot.vision.masks import near_colour

_SMALLEST_SCALE = 0.3
_SHAPE_TOLERANCE = 0.02


def find_border(picture: Pixels, finder: BorderFinder, size: tuple[int, int]) -> View | None:
    box_left, box_top, box_width, box_height = finder.box
    cells = near_colour(picture, finder.colour, finder.tolerance).view(np.uint8)
    shapes = cv2.connectedComponentsWithStats(cells)[2][1:, :4].tolist()
    for left, top, width, height in sorted(shapes, key=lambda shape: -shape[2]):
        scale = (width + height) / (box_width + box_height)
        if scale >= _SMALLEST_SCALE and abs(width - box_width * scale) <= 1 + _SHAPE_TOLERANCE * width:
            return View(left - box_left * scale, top - box_top * scale, scale, size)
    return None
