"""Finding a game by its ground line, below a row of characters."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.geometry import View
from screenbot.spec.images import Pixels
from screenbot.spec.page import BaselineFinder
from screenbot.spec.protocols import Mask
from screenbot.vision.masks import between, runs

_BACKGROUNDS = 5
_TEXT_CONTRASTS = (40, 80, 12, 60, 100)
_MIN_TEXT_HEIGHT = 5
_JPEG_NOISE = 6
# The rest are in game pixels.
_LINE_WANDER = 7
_LINE_GAP = 8
_CLEAR_SKY = 20
_SLACK = 2
_MAX_HIDDEN = 9


class _Text(NamedTuple):
    left: int
    first_centre: float
    middle: float
    scale: float


def find_baseline(grey: Pixels, finder: BaselineFinder, size: tuple[int, int]) -> View | None:
    for background in _flat_greys(grey):
        for contrast in _TEXT_CONTRASTS:
            ink = ~between(grey, background - contrast, background + contrast)
            for text in _rows_of_characters(ink, finder):
                if view := _line_below(grey, background, contrast, text, finder, size):
                    return view
    return None


def _flat_greys(grey: Pixels) -> list[int]:
    counts = np.bincount(grey[::4, ::4].ravel())
    return [int(level) for level in np.argsort(-counts)[:_BACKGROUNDS] if counts[level] > 1000]


def _rows_of_characters(ink: Mask, finder: BaselineFinder) -> Iterator[_Text]:
    shapes = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:, :4]
    pitches = shapes[:, 3] * finder.text_pitch / finder.text_height
    shapes = shapes[(shapes[:, 3] >= _MIN_TEXT_HEIGHT) & (abs(shapes[:, 2] / pitches - 0.8) < 0.3)]
    lefts, tops, widths, heights = shapes.T
    centres = lefts + widths / 2
    for left, top, width, height in shapes.tolist():
        slack = 1 + height / 10
        in_row = (abs(tops - top) <= slack) & (abs(heights - height) <= slack) & (lefts >= left)
        offsets = np.sort(centres[in_row])[: finder.text_count] - (left + width / 2)
        pitch = offsets[-1] / (finder.text_count - 1)
        scale = pitch / finder.text_pitch
        if (
            len(offsets) == finder.text_count
            and abs(scale * finder.text_height - height) <= 1 + height / 8
            and (abs(np.diff(offsets) - pitch) <= 1 + pitch / 6).all()
        ):
            yield _Text(left, left + width / 2, top + height / 2, float(scale))


def _line_below(
    grey: Pixels, background: int, contrast: int, text: _Text, finder: BaselineFinder, size: tuple[int, int]
) -> View | None:
    drop = finder.line_y - finder.text_y
    first, last = (max(0, round(text.middle + drop * text.scale * share)) for share in (0.93, 1.07))
    nearby = grey[first:last, max(0, round(text.left - 150 * text.scale)) : text.left + 1]
    if not nearby.size:
        return None
    strength = np.median(abs(nearby.astype(np.int16) - background), axis=1)
    line_rows = (strength > strength.max() / 4).nonzero()[0]
    if strength.max() < contrast / 2 or line_rows[-1] - line_rows[0] > 2 * text.scale + 1:
        return None
    line_y = first + 0.5 + float(np.average(line_rows, weights=strength[line_rows]))
    scale = ((line_y - text.middle) / drop + text.scale) / 2

    ends = _line_ends(grey, background, float(strength.max()), line_y, scale, text.left)
    if not ends:
        return None
    # A page's margins may hide the same length at both ends of the line. The text's position gives it.
    hidden = min((text.first_centre + inset * scale - ends[1] for inset in finder.text_insets), key=abs)
    if not -_SLACK <= hidden / scale <= _MAX_HIDDEN:
        return None
    hidden *= hidden / scale > _SLACK
    left, width = ends[0] - hidden, ends[1] - ends[0] + 2 * hidden
    if not finder.narrowest <= width / scale <= size[0] * 1.02:
        return None
    if width / scale > size[0] * 0.99:
        scale = width / size[0]  # The longer measure is the more exact.
    return View(left, line_y - finder.line_y * scale, scale, size, shortfall=size[0] - width / scale)


def _line_ends(
    grey: Pixels, background: int, strength: float, line_y: float, scale: float, through: int
) -> tuple[int, int] | None:
    def ink(above: int, below: int) -> Mask:
        rows = grey[max(0, round(line_y - above * scale)) : round(line_y + below * scale)]
        return ~between(rows, round(background - strength / 3), round(background + strength / 3))

    # A column outside the window lacks the page's background colour, so it is not part of the line.
    sky = grey[max(0, round(line_y - 100 * scale)) : round(line_y + _CLEAR_SKY * scale)]
    noise = min(_JPEG_NOISE, int(strength / 12))
    on_page = between(sky, background - noise, background + noise).mean(axis=0)
    on_line = ink(_LINE_WANDER, _LINE_WANDER).any(axis=0) & (on_page > 0.15)
    edge = (on_page <= 0.15).nonzero()[0]
    start = int(edge[edge < through].max(initial=-1)) + 1
    end = int(edge[edge > through].min(initial=len(on_line)))
    for left, right in runs(on_line[start:end], round(_LINE_GAP * scale)):
        if left <= through - start < right:
            return start + left, start + right
    return None
