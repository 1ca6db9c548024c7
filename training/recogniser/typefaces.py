"""Draws single characters from font files."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from screenbot.spec.images import Pixels
from training.recogniser.texts import SCRIPTS

DIGITS = "0123456789"
_MEASURING_SIZE = 100
# Games mostly use the system's fonts and pixel fonts, so these are drawn more often. Each is a first word.
_USUAL_FAMILIES = """
    DejaVu Liberation Nimbus FreeSans FreeMono Noto Open Roboto Comic Anton Orbitron DSEG7 DSEG14
    Press Press Press VT323 Silkscreen Pixelify Jersey Tiny5 Micro DotGothic16 Unifont Terminus
""".split()  # noqa: SIM905
_USUAL_WEIGHT = 12
_SYMBOL_FONTS = re.compile("D050000L|StandardSymbols|Weather|7SEGG|sample|math", re.IGNORECASE)


class Glyph(NamedTuple):
    ink: Pixels
    """Twice as high as the digits, which stand in its middle, and cut tightly at the sides."""
    before: int
    after: int
    """The empty columns that belong to it on each side. They may be negative."""


Typeface = Callable[[str], Glyph]


class FontFile(NamedTuple):
    path: Path
    top: float
    bottom: float
    """Where the digits begin and end, below the baseline and as shares of the font's size."""
    has_only_capitals: bool


Fonts = dict[str, list[list[FontFile]]]


def find_fonts(folders: Sequence[Path]) -> Fonts:
    """Return the font families that can write each script, and "latin"."""
    families: dict[str, dict[str, list[FontFile]]] = {name: {} for name in ("latin", *SCRIPTS)}
    patterns = ("*.ttf", "*.ttc", "*.otf", "*-latin-[1479]00-*.woff")
    for path in sorted(path for folder in folders for each in patterns for path in folder.rglob(each)):
        if path.is_symlink() or _SYMBOL_FONTS.search(path.name):
            continue
        with TTFont(path, fontNumber=0, lazy=True) as face:
            known, family = set(map(chr, face.getBestCmap() or ())), face["name"].getBestFamilyName()
        for script, characters in {"latin": DIGITS + "AZaz.,:", **SCRIPTS}.items():
            if known.issuperset(characters[:: len(characters) // 40 + 1]):
                families[script].setdefault(family.split()[0], []).append(_measured(path, script))
    usual = [families["latin"][name] for name in _USUAL_FAMILIES if name in families["latin"]]
    families["latin"] |= {f"usual {index}": files for index, files in enumerate(usual * _USUAL_WEIGHT)}
    return {script: list(found.values()) for script, found in families.items()}


def _measured(path: Path, script: str) -> FontFile:
    if script != "latin":
        return FontFile(path, -0.72, 0, False)
    font = ImageFont.truetype(path, _MEASURING_SIZE, layout_engine=ImageFont.Layout.BASIC)
    _, top, _, bottom = font.getbbox(DIGITS, anchor="ls")
    has_only_capitals = font.getbbox("m", anchor="ls")[1] < 0.9 * font.getbbox("M", anchor="ls")[1]
    return FontFile(path, top / _MEASURING_SIZE, bottom / _MEASURING_SIZE, has_only_capitals)


def from_file(chance: Random, file: FontFile, height: int) -> Typeface:
    """Return a font whose digits are `height` pixels high. Some are made into pixel fonts."""
    zoom = height // chance.randint(8, 12) if height >= 16 and chance.random() < 0.12 else 1
    is_aliased = zoom > 1 or (height >= 10 and chance.random() < 0.06)
    small = height / zoom
    size = small / (file.bottom - file.top)
    font = ImageFont.truetype(file.path, size, layout_engine=ImageFont.Layout.BASIC)
    margin, baseline = round(small), round(1.5 * small - file.bottom * size)

    @cache
    def glyph(character: str) -> Glyph:
        advance = round(font.getlength(character))
        page = Image.new("L", (advance + 2 * margin, round(2 * small)))
        pen = ImageDraw.Draw(page)
        pen.fontmode = "1" if is_aliased else "L"
        pen.text((margin, baseline), character, 255, font, "ls")
        ink = cv2.resize(np.asarray(page), (page.width * zoom, 2 * height), interpolation=cv2.INTER_NEAREST)
        # A game would not use a hairline at a size at which it hardly shows.
        ink = cv2.convertScaleAbs(ink, alpha=max(1, 220 / max(1, int(ink.max()))))
        return cut_glyph(ink, margin * zoom, advance * zoom)

    return glyph


def reshaped(chance: Random, typeface: Typeface, height: int) -> Typeface:
    """Return a typeface that may be narrower or heavier, as a sprite sheet's copy of a font often is."""
    squeeze = chance.choice((1, chance.uniform(0.7, 1)))
    nib = np.ones((1, 1 + chance.choice((0, 0, round(height / 12)))), np.uint8)

    @cache
    def glyph(character: str) -> Glyph:
        ink, before, after = typeface(character)
        if not ink.size:
            return Glyph(ink, before, after)
        heavier = cv2.dilate(np.pad(ink, ((0, 0), (0, nib.size - 1))), nib, anchor=(nib.size - 1, 0))
        size = max(1, round(squeeze * heavier.shape[1])), len(ink)
        return Glyph(cv2.resize(heavier, size, interpolation=cv2.INTER_AREA), before, after)

    return glyph


def roughened(chance: Random, file: FontFile, height: int) -> Typeface:
    """Return a font that was scaled with no smoothing, so that its strokes are uneven."""
    original = chance.randint(height + 1, 3 * height)
    typeface, zoom = from_file(chance, file, original), height / original
    threshold = chance.randint(90, 160)

    @cache
    def glyph(character: str) -> Glyph:
        ink, before, after = typeface(character)
        if ink.size:
            size = max(1, round(zoom * ink.shape[1])), 2 * height
            ink = cv2.resize(ink, size, interpolation=cv2.INTER_LINEAR)
            ink = cv2.threshold(ink, threshold, 255, cv2.THRESH_BINARY)[1]
        return Glyph(
            ink.reshape(2 * height, -1 if ink.size else 0), round(zoom * before), round(zoom * after)
        )

    return glyph


def cut_glyph(ink: Pixels, origin: int, advance: int) -> Glyph:
    left, _, width, _ = cv2.boundingRect(ink)
    if not width:
        return Glyph(ink[:, :0], 0, advance)
    return Glyph(ink[:, left : left + width], left - origin, origin + advance - left - width)
