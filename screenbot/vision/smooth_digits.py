"""Reading small fixed-width text from grey levels, where scaling blurs it too much for a mask."""

import itertools

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.vision.digits import UNREADABLE, font_glyphs

Shades = NDArray[np.float32]

_SHIFTS = list(itertools.product(np.linspace(-2 / 3, 2 / 3, 5), np.linspace(-1, 1, 7)))
_BLUR = 0.7
_MIN_LIKENESS = 0.7
_MIN_INK = 0.5


class SmoothFont:
    """Templates for each glyph, at offsets in steps of a third of a pixel."""

    def __init__(self, strip: Mask, characters: str, pitch: int) -> None:
        glyphs = font_glyphs(strip, characters)
        self._characters, self._pitch, self._height = characters, pitch, len(glyphs[0])
        self._min_ink = _MIN_INK * min(glyph.sum() for glyph in glyphs)
        patches = []
        for glyph in glyphs:
            padded = _blurred(np.pad(glyph, pitch))
            x, y = (padded.shape[1] - 1) / 2, (padded.shape[0] - 1) / 2
            window = pitch, self._height + 2
            patches += [cv2.getRectSubPix(padded, window, (x + dx, y + dy)) for dx, dy in _SHIFTS]
        self._templates = _unit_rows(np.array(patches))

    def read(self, grey: Pixels, mask: Mask) -> str:
        """Read a line of text. The mask only selects the cells with characters, so specks are ignored."""
        if not mask.any() or len(mask) < self._height:
            return ""
        pitch, height = self._pitch, self._height
        top = int(np.convolve(mask.sum(axis=1), np.ones(height), "valid").argmax())
        line = cv2.copyMakeBorder(_blurred(grey), 1, 1, pitch, pitch, cv2.BORDER_REPLICATE)
        line = line[top : top + height + 2] * (1 if grey[mask].mean() > grey.mean() else -1)
        ink = np.convolve(mask[top : top + height].sum(axis=0), np.ones(pitch))
        lefts = np.flatnonzero(ink >= self._min_ink) + 1
        if not len(lefts):
            return ""
        windows = line[:, lefts[:, None] + np.arange(pitch)].swapaxes(0, 1)
        likeness = _unit_rows(windows) @ self._templates.T
        offsets = lefts % pitch
        best = np.bincount(offsets, np.square(likeness.max(axis=1))).argmax()
        return "".join(map(self._character, likeness[offsets == best]))

    def _character(self, likeness: Shades) -> str:
        best = int(likeness.argmax())
        return self._characters[best // len(_SHIFTS)] if likeness[best] >= _MIN_LIKENESS else UNREADABLE


def _blurred(picture: Pixels) -> Shades:
    return np.asarray(cv2.GaussianBlur(picture.astype(np.float32), (3, 3), _BLUR), np.float32)


def _unit_rows(patches: Pixels) -> Shades:
    """Normalise each patch to a vector that is independent of brightness and contrast."""
    rows = patches.reshape(len(patches), -1)
    rows = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6), np.float32)
