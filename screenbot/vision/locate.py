"""Finding a game in a picture of a desktop."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.geometry import Area, View
from screenbot.spec.images import Pixels, decode
from screenbot.spec.page import BaselineFinder, BorderFinder, FinderSpec, LandmarkFinder, PageSpec, PairFinder
from screenbot.vision.baseline import find_baseline
from screenbot.vision.images import best_match, grey, sample
from screenbot.vision.masks import near_colour

_SMALLEST_SCALE = 0.3
_SHAPE_TOLERANCE = 0.02
_COARSE_PIXELS = 400
_COARSE_RATIO = 1.08
_CANDIDATES = 4
_COMMON_SCALES = (1, 1.25, 1.5, 2, 3)
_SCALE_UNCERTAINTY = 0.04
_PASSES = 2


def locate(page: PageSpec, picture: Pixels) -> View | None:
    """Return where the game lies in an RGB picture, according to the first finder that succeeds."""
    # A baseline has its text at one end, so it shows which way round the game is drawn.
    may_be_mirrored = any(isinstance(finder, BaselineFinder) for finder in page.finders)
    for finder in page.finders:
        if view := _find(page, finder, picture):
            return view
        if may_be_mirrored and (view := _find(page, finder, cv2.flip(picture, 1))):
            return replace(view, left=picture.shape[1] - view.left - view.width * view.scale, mirrored=True)
    return None


def _find(page: PageSpec, finder: FinderSpec, picture: Pixels) -> View | None:
    match finder:
        case LandmarkFinder():
            return find_landmark(grey(picture), grey(decode(page.files[finder.image])), finder, page.size)
        case PairFinder():
            first, second = (grey(decode(page.files[image])) for image in finder.images)
            return find_pair(picture, (first, second), finder, page.size)
        case BorderFinder():
            return find_border(picture, finder, page.size)
        case BaselineFinder():
            return find_baseline(grey(picture), finder, page.size)


def find_border(picture: Pixels, finder: BorderFinder, size: tuple[int, int]) -> View | None:
    box_left, box_top, box_width, box_height = finder.box
    cells = near_colour(picture, finder.colour, finder.tolerance).view(np.uint8)
    shapes = cv2.connectedComponentsWithStats(cells)[2][1:, :4].tolist()
    for left, top, width, height in sorted(shapes, key=lambda shape: -shape[2]):
        scale = (width + height) / (box_width + box_height)
        if scale >= _SMALLEST_SCALE and abs(width - box_width * scale) <= 1 + _SHAPE_TOLERANCE * width:
            return View(left - box_left * scale, top - box_top * scale, scale, size)
    return None


class _Fit(NamedTuple):
    likeness: float
    left: float
    top: float
    scale: float


def find_landmark(
    grey: Pixels, template: Pixels, finder: LandmarkFinder, size: tuple[int, int]
) -> View | None:
    """Search every scale at low resolution, and then refine the best few matches at full resolution."""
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


def find_pair(
    picture: Pixels, templates: tuple[Pixels, Pixels], finder: PairFinder, size: tuple[int, int]
) -> View | None:
    first = LandmarkFinder(
        kind="landmark",
        image=finder.images[0],
        at=finder.at[0],
        scales=finder.scales,
        likeness=finder.likeness,
    )
    if not (view := find_landmark(grey(picture), templates[0], first, size)):
        return None
    distance = math.dist(*finder.at)
    margin = math.ceil(_SCALE_UNCERTAINTY * distance)
    for _ in range(_PASSES):
        corners = []
        for template, (x, y) in zip(templates, finder.at, strict=True):
            near = Area(
                x - margin, y - margin, template.shape[1] + 2 * margin, template.shape[0] + 2 * margin
            )
            match = best_match(sample(picture, view, near), template, invertible=False)
            if match.likeness < finder.likeness:
                return None
            corners.append(view.to_screen(near.left + match.left, near.top + match.top))
        scale = math.dist(*corners) / distance
        scale = round(scale) if abs(scale - round(scale)) * distance < 1 else scale
        left, top = (seen - scale * at for seen, at in zip(corners[0], finder.at[0], strict=True))
        view = View(round(left), round(top), scale, size)
    return view
