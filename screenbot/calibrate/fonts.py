"""Render the digits of known fonts, to supply those that a short recording never showed."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.vision.digits import glyph_features

DIGITS = "0123456789"
Specimen = list[Pixels]
"""A specimen holds the ten digits of a font, drawn large in white on black."""

_CELL = 100
# These are the fonts that pages use most, and their usual substitutes.
_FAMILIES = (
    "arial",
    "helvetica",
    "liberation",
    "dejavu",
    "verdana",
    "times",
    "cour",
    "georgia",
    "impact",
    "consola",
    "menlo",
    "segoeui",
    "tahoma",
    "trebuc",
    "comic",
    "notosans-",
    "roboto-",
    "ubuntu",
)
_SLANTED = ("italic", "oblique", "math")
_BLOCK_ROWS = (
    "### .#. ### ### #.# ### ### ### ### ###",
    "#.# .#. ..# ..# #.# #.. #.. ..# #.# #.#",
    "#.# .#. ### ### ### ### ### ..# ### ###",
    "#.# .#. #.. ..# ..# ..# #.# ..# #.# ..#",
    "### .#. ### ### ..# ### ### ..# ### ###",
)
_INK_LEVELS = (90, 128, 170)


def specimens(page_fonts: Iterable[Pixels]) -> list[Specimen]:
    found = (_digits_of(sheet) for sheet in (*page_fonts, *_installed_sheets(), _block_sheet()))
    return [specimen for specimen in found if specimen]


def at_height(fonts: Sequence[Specimen], height: int) -> list[list[Mask]]:
    """Return each font's digits as masks of a given height, at several weights from bold to thin."""
    small = [[_shrunk(digit, height) for digit in font] for font in fonts]
    return [[digit >= level for digit in font] for font in small for level in _INK_LEVELS]


def nearest_font(fonts: Sequence[list[Mask]], seen: Mapping[str, Mask]) -> list[Mask]:
    """Return the font whose digits are most like those in `seen`."""

    def unlikeness(font: list[Mask]) -> float:
        return sum(difference(font[int(digit)], glyph) for digit, glyph in seen.items())

    return min(fonts, key=unlikeness)


def difference(one: Mask, other: Mask) -> float:
    return float(np.square(glyph_features(one) - glyph_features(other)).mean())


def _shrunk(digit: Pixels, height: int) -> Pixels:
    width = max(1, round(digit.shape[1] * height / len(digit)))
    return cv2.resize(digit, (width, height), interpolation=cv2.INTER_AREA)


def _digits_of(sheet: Pixels) -> Specimen | None:
    _, top, _, height = cv2.boundingRect((sheet > 127).view(np.uint8))
    digits = []
    for cell in np.array_split(sheet[top : top + height], len(DIGITS), axis=1):
        if not len(inked := np.flatnonzero((cell > 127).any(axis=0))):
            return None  # The font lacks a digit, as an icon font does.
        digits.append(cell[:, inked[0] : inked[-1] + 1])
    return digits


@functools.cache
def _installed_sheets() -> list[Pixels]:
    from matplotlib.font_manager import findSystemFonts  # This import is slow.

    sheets = []
    for path in sorted(findSystemFonts()):
        name = Path(path).stem.lower()
        if name.startswith(_FAMILIES) and not any(word in name for word in _SLANTED):
            sheet, font = Image.new("L", (len(DIGITS) * _CELL, _CELL)), ImageFont.truetype(path, 64)
            for place, digit in enumerate(DIGITS):
                ImageDraw.Draw(sheet).text((place * _CELL + 10, 5), digit, 255, font)
            sheets.append(np.asarray(sheet))
    return sheets


def _block_sheet() -> Pixels:
    blocks = np.array([[255 * (each == "#") for each in f"{row} "] for row in _BLOCK_ROWS], np.uint8)
    return np.kron(blocks, np.ones((12, 12), np.uint8))
