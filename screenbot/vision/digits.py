"""Reading text with glyph templates, which is fast enough for every frame."""

import itertools
import re

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.protocols import Mask
from screenbot.vision.masks import runs

UNREADABLE = "?"
_CELL = (10, 12)
_MAX_DIFFERENCE = 0.09
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def split_glyphs(mask: Mask, pitch: int | None = None) -> list[Mask]:
    """Split a line of text into characters, each as high as the line."""
    rows = mask.max(axis=1).nonzero()[0]
    if not len(rows):
        return []
    line = mask[rows[0] : rows[-1] + 1]
    glyphs = []
    for start, end in runs(line.max(axis=0)):
        parts = max(1, round((end - start) / pitch)) if pitch else 1
        edges = [start + round(part * (end - start) / parts) for part in range(parts + 1)]
        glyphs += [line[:, left:right] for left, right in itertools.pairwise(edges)]
    return glyphs


def font_glyphs(strip: Mask, characters: str) -> list[Mask]:
    """Split a font strip into glyphs. Raise ValueError unless there is one for each character."""
    if len(glyphs := split_glyphs(strip)) != len(characters):
        raise ValueError(f"it shows {len(glyphs)} glyphs for {len(characters)} characters")
    return glyphs


def without_unit(mask: Mask, columns: float) -> Mask:
    """Return a line of text with its last `columns` columns erased."""
    inked = mask.max(axis=0).nonzero()[0]
    return mask & (np.arange(mask.shape[1]) <= inked[-1] - columns) if len(inked) else mask


def glyph_features(glyph: Mask) -> NDArray[np.float32]:
    cell = cv2.resize(glyph.astype(np.float32), _CELL, interpolation=cv2.INTER_AREA)
    # Blurring makes a stroke that is one pixel off a small difference.
    return np.asarray(cv2.GaussianBlur(cell, (3, 3), 0.7), np.float32).ravel()


class Font:
    """Templates for some characters. A character may have several templates."""

    def __init__(self, strip: Mask, characters: str) -> None:
        glyphs = font_glyphs(strip, characters)
        self._characters = characters
        self._templates = np.array([glyph_features(glyph) for glyph in glyphs])

    def read(self, mask: Mask, pitch: int | None = None) -> str:
        return "".join(self._character(glyph) for glyph in split_glyphs(mask, pitch))

    def _character(self, glyph: Mask) -> str:
        differences = np.square(self._templates - glyph_features(glyph)).mean(axis=1)
        best = int(differences.argmin())
        return self._characters[best] if differences[best] <= _MAX_DIFFERENCE else UNREADABLE


def first_number(text: str) -> float | None:
    """Return the first number in the text, or None if there is none or any character was unreadable."""
    match = None if UNREADABLE in text else _NUMBER.search(text)
    return float(match[0]) if match else None
