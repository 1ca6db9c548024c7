"""Reading a number whose lower part is hidden by something that passes in front of it."""

import itertools
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.vision.digits import UNREADABLE, font_glyphs
from screenbot.vision.masks import grown, runs

_DARKER = 0.7
_LEAST_WIDTH = 6
_LEAST_VISIBLE_SHARE = 0.45
_MAX_DIFFERENCE = 0.06
# The best character must fit this many times better than the next.
_LEAD = 1.5
_SLACK = 2
_BLUR = 1.0


class _Placed(NamedTuple):
    difference: float
    character: str
    left: int
    right: int


def find_cover(rgb: Pixels) -> Mask:
    """Select the dark shapes that rise from the bottom edge, by the background's strongest channel."""
    usual = cv2.mean(rgb[-1:])[:3]
    shades = cv2.extractChannel(rgb, usual.index(max(usual)))
    # The blur keeps the dots of a dithered or compressed picture from counting.
    dark = cv2.blur(shades, (3, 3)) < _DARKER * max(usual)
    if np.count_nonzero(dark[-1]) < _LEAST_WIDTH:
        return np.zeros_like(dark)
    _, labels = cv2.connectedComponents(dark.view(np.uint8))
    return dark & np.isin(labels, labels[-1])


class CoveredFont:
    """Compares glyphs only where they are visible."""

    def __init__(self, strip: Mask, characters: str) -> None:
        self._glyphs = list(zip(characters, font_glyphs(strip, characters), strict=True))
        self._height = len(self._glyphs[0][1])
        self._digit_width = max(glyph.shape[1] for _, glyph in self._glyphs)

    def read(self, mask: Mask, cover: Mask) -> str | None:
        """Return the text, or None if the cover does not touch it."""
        if not (cover.any() and len(rows := mask.max(axis=1).nonzero()[0])):
            return None
        margin = 2 * self._digit_width
        band = slice(rows[0], rows[0] + self._height)
        line, hidden = (
            np.pad(each, ((0, self._height), (margin, margin)))[band] for each in (mask, grown(cover, 1))
        )
        parts = runs(line.max(axis=0))
        near = hidden[:, parts[0][0] - self._digit_width : parts[-1][1] + self._digit_width]
        if not near.any():
            return None
        if near[: round(_LEAST_VISIBLE_SHARE * self._height)].any():
            return UNREADABLE  # A whole character or a minus sign could be hidden.
        placed = [self._place(line, hidden, start, end) for start, end in parts]
        text = placed[0].character
        for before, after in itertools.pairwise(placed):
            # Only a decimal point is low enough to be wholly hidden, and it leaves a gap.
            gap = hidden[-2, before.right : after.left]
            pitch = (after.left + after.right - before.left - before.right) / 2
            if "." not in before.character + after.character and pitch > 1.35 * self._digit_width:
                text += "." if gap.any() else UNREADABLE
            text += after.character
        return text

    def _place(self, line: Mask, hidden: Mask, start: int, end: int) -> _Placed:
        """Return the glyph that best explains the visible part of these columns."""
        left, right = start - self._digit_width - _SLACK, end + self._digit_width + _SLACK
        own = np.zeros((self._height, right - left), np.bool_)
        own[:, start - left : end - left] = line[:, start:end]
        visible = ~hidden[:, left:right] | own
        seen, fits = _blurred(own), dict[str, _Placed]()
        for character, glyph in self._glyphs:
            width = glyph.shape[1]
            for x in range(min(start, end - width) - 1, max(start, end - width) + 2):
                drawn = np.zeros_like(own)
                drawn[:, x - left : x - left + width] = glyph
                difference = float(np.square(_blurred(drawn & visible) - seen).sum()) / (
                    self._height * self._digit_width
                )
                fit = _Placed(difference, character, x, x + width)
                fits[character] = min(fit, fits.get(character, fit))
        best, second = sorted(fits.values())[:2]
        is_clear = best.difference <= _MAX_DIFFERENCE and second.difference >= _LEAD * best.difference
        return best if is_clear else best._replace(character=UNREADABLE)


def _blurred(mask: Mask) -> NDArray[np.float32]:
    return np.asarray(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), _BLUR), np.float32)
