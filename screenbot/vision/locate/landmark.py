"""Finding a game by a picture of some part of it, at an unknown scale."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.finders import LandmarkFinder
from screenbot.spec.geometry import View
from screenbot.spec.protocols import Pixels
from screenbot.vision.templates import best_match

_COARSE_PIXELS = 400
_COARSE_RATIO = 1.08
_CANDIDATES = 4
_COMMON_SCALES = (1, 1.25, 1.5, 2, 3)


class _Fit(NamedTuple):
    likeness: float
    left: float
    top: float
    scale: float


def find_landmark(
    grey: Pixels, template: Pixels, finder: LandmarkFinder, size: tuple[int, int]
) -> View | None:
    """Search every scale in miniature, then the few best places at full size."""
    smallest, largest = max(finder.scales[0], 0.1), min(max(finder.scales[1], 0.1), 16)
    count = 1 + math.ceil(math.log(largest / smallest, _COARSE_RATIO))
    shrink = min(1, math.sqrt(_COARSE_PIXELS / template.size))
    miniature = _resized(template, shrink)
    pyramid = [grey]
    while 2 ** len(pyramid) < largest / shrink and min(pyramid[-1].shape) > 32:
        pyramid.append(_resized(pyramid[-1], 0.5))
    coarse = []
    for scale in np.geomspace(smallest, largest, count).tolist():
        zoom = shrink / scale
        level = min(max(0, int(-math.log2(zoom))), len(pyramid) - 1)
        match = best_match(_resized(pyramid[level], zoom * 2**level), miniature, finder.invertible)
        coarse.append(_Fit(match.likeness, match.left / zoom, match.top / zoom, scale))
    candidates = sorted(coarse, reverse=True)[:_CANDIDATES]
    best = max(_refined(grey, template, fit, finder.invertible) for fit in candidates)
    if best.likeness < finder.likeness:
        return None
    left, top = best.left - finder.at[0] * best.scale, best.top - finder.at[1] * best.scale
    return View(left, top, best.scale, size, provisional=finder.provisional)


def _refined(grey: Pixels, template: Pixels, fit: _Fit, invertible: bool) -> _Fit:
    margin = round(0.15 * max(template.shape) * fit.scale) + 4
    left, top = max(0, round(fit.left) - margin), max(0, round(fit.top) - margin)
    height, width = (round(side * fit.scale) + 2 * margin for side in template.shape)
    nearby = grey[top : top + height, left : left + width]

    def at(scale: float) -> _Fit:
        match = best_match(nearby, _resized(template, scale), invertible)
        return _Fit(match.likeness, left + match.left, top + match.top, scale)

    best = at(fit.scale)
    for spread in (0.04, 0.02, 0.01, 0.005, 0.0025):
        best = max(best, at(best.scale * (1 - spread)), at(best.scale * (1 + spread)))
    # A small landmark fixes the scale only to a pixel or so, and the error grows across the game.
    for common in _COMMON_SCALES:
        if abs(common - best.scale) * max(template.shape) < 1.5:
            return at(common)._replace(likeness=best.likeness)
    return best


def _resized(grey: Pixels, zoom: float) -> Pixels:
    if min(grey.shape) * zoom < 1:
        return grey[:1, :1]
    return cv2.resize(
        grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    )
