"""Finding a game in a picture of a desktop."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.base import Point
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
_PASSES = 3
_PLACE_PIXELS = 1.5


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
            return find_pair(picture, page.files, finder, page.size)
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
    shrink = min(1, math.sqrt(_COARSE_PIXELS / template.size))
    miniature = _resized(template, shrink)
    coarse = []
    for scale, small in _reductions(grey, finder.scales, shrink):
        zoom = shrink / scale
        match = best_match(small, miniature, finder.invertible)
        coarse.append(_Fit(match.likeness, match.left / zoom, match.top / zoom, scale))
    candidates = sorted(coarse, reverse=True)[:_CANDIDATES]
    best = max(_refined(grey, template, fit, finder.invertible) for fit in candidates)
    if best.likeness < finder.likeness:
        return None
    left, top = best.left - finder.at[0] * best.scale, best.top - finder.at[1] * best.scale
    return View(left, top, best.scale, size, provisional=finder.provisional)


def _reductions(grey: Pixels, scales: tuple[float, float], shrink: float) -> Iterator[tuple[float, Pixels]]:
    """Yield each scale to try, and the picture reduced so that such a game gets the scale `shrink`."""
    smallest, largest = max(scales[0], 0.1), min(max(scales[1], 0.1), 16)
    count = 1 + math.ceil(math.log(largest / smallest, _COARSE_RATIO))
    pyramid = [grey]
    while 2 ** len(pyramid) < largest / shrink and min(pyramid[-1].shape) > 32:
        pyramid.append(_resized(pyramid[-1], 0.5))
    for scale in np.geomspace(smallest, largest, count).tolist():
        zoom = shrink / scale
        level = min(max(0, int(-math.log2(zoom))), len(pyramid) - 1)
        yield scale, _resized(pyramid[level], zoom * 2**level)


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
        if abs(common - best.scale) * max(template.shape) < _PLACE_PIXELS:
            return at(common)._replace(likeness=best.likeness)
    return best


def _resized(grey: Pixels, zoom: float) -> Pixels:
    if min(grey.shape) * zoom < 1:
        return grey[:1, :1]
    return cv2.resize(
        grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    )


def find_pair(
    picture: Pixels, files: Mapping[str, bytes], finder: PairFinder, size: tuple[int, int]
) -> View | None:
    """Search for both landmarks at once at low resolution, as each alone may resemble much else."""
    shades, templates = grey(picture), [grey(decode(files[image])) for image in finder.images]
    for rough in _rough_pairs(shades, templates, finder)[:_CANDIDATES]:
        left, top = rough.left - finder.at[0][0] * rough.scale, rough.top - finder.at[0][1] * rough.scale
        view, corners = View(left, top, rough.scale, size), None
        for _ in range(_PASSES):
            if not (corners := _corners(picture, view, templates, finder)):
                break
            view = _view_through(corners, finder.at, size)
        if not corners:
            continue
        if not finder.backdrop:
            return view
        stripes = grey(decode(files[finder.backdrop.image]))
        area = Area(*finder.backdrop.at, *stripes.shape[::-1])
        views = [_view_through(corners, at, size) for at in (finder.at, *finder.also_at)]
        fits = [
            best_match(_rows(sample(picture, each, area)), _rows(stripes), False).likeness for each in views
        ]
        if max(fits) >= finder.likeness:
            return views[fits.index(max(fits))]
    return None


def _rough_pairs(grey: Pixels, templates: Sequence[Pixels], finder: PairFinder) -> list[_Fit]:
    """Return the first landmark's place in the best pair at each scale, best first."""
    shrink = min(1, math.sqrt(_COARSE_PIXELS / min(template.size for template in templates)))
    miniatures = [_resized(template, shrink) for template in templates]
    offset = complex(*finder.at[1]) - complex(*finder.at[0])
    slack = 1 + math.ceil(_SCALE_UNCERTAINTY * abs(offset) * shrink)
    across, down = round(offset.real * shrink), round(offset.imag * shrink)
    fits = []
    for scale, small in _reductions(grey, finder.scales, shrink):
        if any(np.less(small.shape, each.shape).any() for each in miniatures):
            continue
        first, second = (cv2.matchTemplate(small, each, cv2.TM_CCOEFF_NORMED) for each in miniatures)
        # The second landmark may be a little off its place, as this is only near the true scale.
        second = np.pad(second, slack)
        nearby = cv2.dilate(second, np.ones((2 * slack + 1,) * 2, np.uint8))
        shift = np.array([[1.0, 0, -across - slack], [0, 1, -down - slack]])
        both = np.minimum(first, cv2.warpAffine(nearby, shift, first.shape[::-1], flags=cv2.INTER_NEAREST))
        _, likeness, _, (left, top) = cv2.minMaxLoc(both)
        fits.append(_Fit(likeness, left * scale / shrink, top * scale / shrink, scale))
    return sorted(fits, reverse=True)


def _corners(picture: Pixels, view: View, templates: Sequence[Pixels], finder: PairFinder) -> list[complex]:
    """Return where the landmarks lie on the screen, or nothing if either is not near its place."""
    margin = math.ceil(2 * _SCALE_UNCERTAINTY * math.dist(*finder.at))
    corners = []
    for template, (x, y) in zip(templates, finder.at, strict=True):
        near = Area(x - margin, y - margin, template.shape[1] + 2 * margin, template.shape[0] + 2 * margin)
        match = best_match(sample(picture, view, near), template, invertible=False)
        if match.likeness < finder.likeness:
            return []
        corners.append(complex(*view.to_screen(near.left + match.left, near.top + match.top)))
    return corners


def _view_through(corners: Sequence[complex], at: tuple[Point, Point], size: tuple[int, int]) -> View:
    distance = math.dist(*at)
    scale = abs(corners[1] - corners[0]) / distance
    scale = round(scale) if abs(scale - round(scale)) * distance < _PLACE_PIXELS else scale
    corner = corners[0] - scale * complex(*at[0])
    return View(round(corner.real), round(corner.imag), scale, size)


def _rows(grey: Pixels) -> Pixels:
    rows: Pixels = np.median(grey, axis=1, keepdims=True).astype(np.uint8)
    return rows
