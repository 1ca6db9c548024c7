"""Find the game's region in the recorded frames."""

import math
from dataclasses import replace

import numpy as np

from screenbot.calibrate.frame_log import FrameLog, Rectangle, spread
from screenbot.calibrate.patches import CHANGE
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import View
from screenbot.spec.images import Pixels
from screenbot.vision.locate import locate

_SNAP_PIXELS = 8
_SMALLEST_SIDE = 32
_LONGEST_SIDE = 1600


def proposed_region(frame_log: FrameLog) -> Rectangle | None:
    """Return the visible part of the page's largest canvas or iframe."""
    return _visible(frame_log.outlines[0], frame_log) if frame_log.outlines else None


def is_cut_off(frame_log: FrameLog) -> bool:
    return bool(frame_log.outlines) and proposed_region(frame_log) != frame_log.outlines[0]


def found_view(frame_log: FrameLog, game: Game) -> View | None:
    source, size = game.calibration.source, game.calibration.size
    if not frame_log:
        return View(0, 0, 1, size)
    views = (locate(game.page, frame_log.picture(i)) for i in reversed(spread(range(len(frame_log)), 4)))
    placed = View(*source.at, 1, size) if source.at and source.viewport == frame_log.size else None
    return next((view for view in views if view and not view.provisional), placed)


def changed_view(found: View, region: Rectangle) -> tuple[View, tuple[int, int]]:
    """Return the view of a new region for a game that was found, and its corner in the game's old pixels.

    A region of about the old size says that the game has moved, so the size is kept.
    """
    view_of(region, None)
    left, top, width, height = region
    if max(abs(width - found.region[2]), abs(height - found.region[3])) <= _SNAP_PIXELS / 2:
        return replace(found, left=left, top=top), (0, 0)
    corner = round((left - found.left) / found.scale), round((top - found.top) / found.scale)
    size = int(width / found.scale), int(height / found.scale)
    return View(left, top, found.scale, size), corner


def view_of(region: Rectangle, size: tuple[int, int] | None) -> View:
    """Return the view of a region. A game that has a size keeps it, so that its sensors stay in place."""
    left, top, width, height = region
    if min(width, height) < _SMALLEST_SIDE:
        raise BadInputError(f"The game must be {_SMALLEST_SIDE} pixels or more each way. Drag it out again.")
    if size:
        return View(left, top, width / size[0], size)
    scale = math.ceil(max(width, height) / _LONGEST_SIDE)  # A high-density screen is scaled down.
    return View(left, top, scale, (width // scale, height // scale))


def snapped(dragged: Rectangle, frame_log: FrameLog) -> Rectangle:
    """Move each side of a dragged region to a nearby long edge, if there is one."""
    left, top, width, height = dragged = _visible(dragged, frame_log)
    for outline in frame_log.outlines:
        if np.abs(_sides(outline) - _sides(dragged)).max() <= 2 * _SNAP_PIXELS:
            return _visible(outline, frame_log)
    if min(width, height) < _SMALLEST_SIDE:
        return dragged
    picture = frame_log.picture(len(frame_log) // 2)
    rows, columns = picture[top : top + height], picture[:, left : left + width].swapaxes(0, 1)
    right, bottom = _edge_near(rows, left + width), _edge_near(columns, top + height)
    left, top = _edge_near(rows, left), _edge_near(columns, top)
    return left, top, right - left, bottom - top


def _sides(box: Rectangle) -> Pixels:
    return np.array([box[0], box[1], box[0] + box[2], box[1] + box[3]])


def _visible(box: Rectangle, frame_log: FrameLog) -> Rectangle:
    left, top, right, bottom = np.clip(_sides(box), 0, frame_log.size * 2).tolist()
    return left, top, right - left, bottom - top


def _edge_near(picture: Pixels, column: int) -> int:
    first = max(0, column - _SNAP_PIXELS - 1)
    steps = np.abs(np.diff(picture[:, first : column + _SNAP_PIXELS + 1].astype(np.int16), axis=1))
    lines = first + 1 + np.flatnonzero((steps.max(axis=2) > CHANGE / 2).mean(axis=0) > 0.7)
    return int(min(lines, key=lambda line: abs(line - column), default=column))
