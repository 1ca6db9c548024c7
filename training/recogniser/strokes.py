"""Makes up the digits that games draw without a font: from lines, segments or a few large pixels."""

from functools import cache
from random import Random

import cv2
import numpy as np

from screenbot.spec.images import Pixels
from training.recogniser.typefaces import Glyph, Typeface, cut_glyph

# Each digit has several forms. A form is lines through points, and a point is a column and a row from 0 to 8.
_FORMS = {
    "0": ["40 80 88 08 00 40"] * 4 + ["40 80 88 08 00 40, 81 07", "40 80 88 08 00 40, 44 44"],
    "1": ["40 48", "40 48", "20 40 48", "12 40 48", "00 40 48, 08 88", "12 40 48, 08 88", "20 40 48, 28 68"],
    "2": ["00 80 84 04 08 88"] * 3 + ["02 00 80 83 06 08 88", "01 00 80 84 04 08 88", "00 80 83 08 88"],
    "3": [
        "00 80 88 08, 04 84",
        "00 80 88 08, 34 84",
        "00 80 84 34, 34 84 88 08",
        "02 00 80 84 44, 44 84 88 08 06",
        "00 80 44, 44 84 88 08",
    ],
    "4": ["00 04 84, 80 88"] * 3 + ["68 60 06 86", "00 06 86, 62 68", "00 06 86, 80 88", "40 06 86, 63 68"],
    "5": ["80 00, 00 04, 04 84 88 08"] * 3 + ["80 00, 00 03, 03 83 88 08 06", "80 00 04 84 88 08"],
    "6": ["80 00 08 88 84 04"] * 3 + ["00 08 88 84 04", "60 00 08 88 84 04", "60 04 08 88 84 04"],
    "7": ["00 80, 80 88"] * 2 + ["00 80, 80 28", "02 00 80 88", "00 80 82 45 48", "02 00 80 83 38"],
    "8": [
        "40 80 88 08 00 40, 04 84",
        "40 80 84 04 00 40, 48 88 84 04 08 48",
        "14 10 70 74, 44 84 88 08 04 44",
        "40 70 73 05 08 88 85 03 00 40",
    ],
    "9": ["08 88 80 00 04 84"] * 3 + ["88 80 00 04 84", "28 88 80 00 04 84", "28 84 80 00 04 84"],
}
# Vector displays and old arcade machines also use these.
_RARE_FORMS = {
    "0": ["40 80 88 08 00 40, 80 08", "40 80 88 08 00 40, 00 88", "40 83 85 48 05 03 40"],
    "1": ["30 40 48", "00 40 48", "40 48, 08 88"],
    "2": ["00 80 84 08 88", "02 40 82 08 88"],
    "3": ["00 80 88 08, 24 84", "00 80 34 85 87 68 08"],
    "4": ["00 04 84, 60 68", "00 05 85, 80 88", "60 04 84, 60 68"],
    "5": ["80 00 03 63 85 87 68 08", "80 00 04 84 86 48 08"],
    "6": ["00 08 88 84 04", "00 08 88 84 04", "20 00 08 88 84 04", "40 04 08 88 84 04"],
    "7": ["00 80 48", "00 80 84 48", "01 00 80 88", "03 00 80 88"],
    "8": ["10 50 62 53, 10 02 13 86 88 08 06 24"] * 2,
    "9": ["88 80 00 04 84", "88 80 00 04 84", "68 88 80 00 04 84", "48 84 80 00 04 84"],
}
_SEGMENTS = {"a": "00 80", "b": "80 84", "c": "84 88", "d": "08 88", "e": "04 08", "f": "00 04", "g": "04 84"}
_LIT = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")
_GRIDS = ((3, 5), (3, 5), (4, 5), (5, 5), (5, 5), (4, 7), (5, 7), (5, 7), (6, 7), (7, 7), (5, 9))
_FINE = 64
"""The height at which smooth strokes are drawn before they are reduced."""


def drawn_digits(chance: Random, height: int, others: Typeface) -> Typeface:
    """Return a made-up set of digits, with the characters of `others` for all the rest."""
    forms = {digit: chance.choice(choices) for digit, choices in _FORMS.items()}
    draw = chance.choice((_strokes, _strokes, _strokes, _large_pixels, _large_pixels, _segments))
    return _typeface(chance, draw(chance, forms, height), height, others)


def _typeface(
    chance: Random, pictures: dict[str, Pixels], height: int, others: Typeface, spacing: int = 0
) -> Typeface:
    spacing = spacing or max(1, round(height * chance.uniform(0.05, 0.35)))
    is_monospaced = chance.random() < 0.6

    @cache
    def glyph(character: str) -> Glyph:
        if character not in pictures:
            return others(character)
        ink = np.pad(pictures[character], ((height // 2, height - height // 2), (0, 0)))
        tight = cut_glyph(ink, 0, ink.shape[1] + spacing)
        return tight if is_monospaced else Glyph(tight.ink, 0, spacing)

    return glyph


def icon(chance: Random, height: int) -> Glyph:
    """Return a small picture, as of a coin, a star or a life."""
    ink = np.zeros((2 * _FINE, _FINE), np.uint8)
    corners, dent = chance.choice((3, 4, 6, 10, 10, 24, 24, 24)), chance.choice((1, 1, 0.5))
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False) + chance.choice((0, np.pi, np.pi / 4))
    radii = _FINE / 2 * np.resize([1, dent], corners)
    points = np.stack([_FINE / 2 + radii * np.sin(angles), _FINE - radii * np.cos(angles)], axis=1)
    cv2.fillPoly(ink, [points.astype(np.int32)], [255])
    return Glyph(cv2.resize(ink, (height, 2 * height), interpolation=cv2.INTER_AREA), 1, height // 5)


def _lines(form: str, middle: float = 0.5) -> list[Pixels]:
    """Return a form's lines in a square of side 1, with its middle row moved to `middle`."""
    lines = [np.array([list(map(int, point)) for point in line.split()]) / 8 for line in form.split(",")]
    for line in lines:
        line[:, 1] = np.interp(line[:, 1], (0, 0.5, 1), (0, middle, 1))
    return lines


def _cut_corners(line: Pixels, reach: float) -> Pixels:
    points = [line[0]]
    for before, corner, after in zip(line, line[1:], line[2:], strict=False):
        for neighbour in (before, after):
            distance = max(float(np.linalg.norm(neighbour - corner)), 1e-6)
            points.append(corner + (neighbour - corner) * min(0.5, reach / distance))
    return np.array([*points, line[-1]])


def _strokes(chance: Random, forms: dict[str, str], height: int) -> dict[str, Pixels]:
    """Draw each form with a pen, from a hairline to a broad one."""
    width, middle = round(_FINE * chance.uniform(0.45, 1.1)), chance.uniform(0.44, 0.56)
    thinnest = max(2, round(_FINE * 0.8 / height))
    gap = max(3, _FINE // height)
    pen_y = chance.choice((thinnest, chance.randint(thinnest, max(thinnest, (_FINE - 3 * gap) // 3 - 2))))
    pen_x = max(thinnest, min(round(pen_y * chance.choice((1, 1, 1.6))), (width - gap) // 2 - 1))
    reach = chance.choice((0, 0, chance.uniform(3, 14)))
    nib = cv2.getStructuringElement(chance.choice((cv2.MORPH_RECT, cv2.MORPH_ELLIPSE)), (pen_x, pen_y))
    return _penned(forms, width, nib, middle, reach, height)


def block_digits(chance: Random, height: int, others: Typeface, *, has_long_hooks: bool = False) -> Typeface:
    """Return digits that are blocks with slits cut into them, as games draw them with an outline."""
    forms = {digit: chance.choice(choices[:3]) for digit, choices in _FORMS.items()}
    forms |= {"1": chance.choice(("40 48", "10 40 48")), "4": chance.choice(("00 06 86, 80 88", forms["4"]))}
    if has_long_hooks:
        forms["7"] = chance.choice(("03 00 80 88", "04 00 80 88", "02 00 80 88", "00 80 88"))
    width, slit = round(_FINE * chance.uniform(0.55, 0.95)), chance.randint(3, 8)
    pen = (width - slit) // 2, (_FINE - 2 * slit) // 3 - chance.choice((0, 0, 1, 3))
    nib = cv2.getStructuringElement(cv2.MORPH_RECT, pen)
    pictures = _penned(forms, width, nib, 0.5, chance.choice((0, 0, 0, 2)), height)
    return _typeface(chance, pictures, height, others)


def hairline_digits(chance: Random, height: int, others: Typeface) -> Typeface:
    """Return digits in lines that are thinner than a pixel, and so faint, as a vector display has them."""
    forms = {digit: chance.choice(choices[:3]) for digit, choices in _FORMS.items()}
    forms["0"] += chance.choice(("", ", 80 08", ", 80 08", ", 00 88"))
    width, level = round(height * chance.uniform(0.55, 0.9)), chance.randint(70, 220)
    pictures = {}
    for digit, form in forms.items():
        page = np.zeros((height, width), np.uint8)
        for line in _lines(form):
            points = (
                (16 * (line * (width - 1, height - 1) + (chance.uniform(-0.3, 0.3), 0)))
                .round()
                .astype(np.int32)
            )
            is_slanted = len(line) == 2 and bool(np.diff(line, axis=0).all())
            shade = min(255, round(level * chance.uniform(1, 2.2))) if is_slanted else level
            cv2.polylines(page, [points], False, [shade], 1, chance.choice((cv2.LINE_AA, cv2.LINE_8)), 4)
        pictures[digit] = page
    spacing = chance.choice((1, 1, 2, max(1, height // 4)))

    @cache
    def glyph(character: str) -> Glyph:
        if character not in pictures:
            return others(character)
        ink = np.pad(pictures[character], ((height // 2, height - height // 2), (0, 0)))
        return cut_glyph(ink, 0, width + spacing)

    return glyph


def rare_digits(chance: Random, height: int, others: Typeface) -> Typeface:
    """Return digits of any form, crowded together, and drawn with a pen at one of its extremes."""
    forms = {digit: chance.choice(choices + _RARE_FORMS[digit]) for digit, choices in _FORMS.items()}
    pens = [_bold_pixels, _strokes] + [_faint_lines] * 3 * (height >= 9) + [_blocks] * 2 * (height >= 13)
    pictures = chance.choice(pens)(chance, forms, height)
    spacing = chance.choice((1, 1, 1, 2, max(1, height // 8), max(1, height // 4)))
    return _typeface(chance, pictures, height, others, spacing)


def _faint_lines(chance: Random, forms: dict[str, str], height: int) -> dict[str, Pixels]:
    """Draw lines that are thinner than a pixel. Each falls on one pixel or is shared between two."""
    zoom, width = 6, round(height * chance.uniform(0.55, 0.9))
    pen, gain = chance.randint(1, 5), chance.uniform(1, 2)
    pictures = {}
    for digit, form in forms.items():
        page = np.zeros((zoom * height, zoom * width), np.uint8)
        left, right, top, bottom = (chance.randint(2, 6) for _ in range(4))
        for line in _lines(form):
            points = line * (zoom * width - left - right, zoom * height - top - bottom) + (left, top)
            cv2.polylines(page, [points.round().astype(np.int32)], False, [255], pen)
        pictures[digit] = cv2.convertScaleAbs(_reduced(page, height), alpha=gain)
    return pictures


def _blocks(chance: Random, forms: dict[str, str], height: int) -> dict[str, Pixels]:
    """Draw solid blocks, whose holes are slits or dots. They have no room for a slanted line."""
    upright = {
        digit: [form for form in choices + _RARE_FORMS[digit] if _is_upright(form)]
        for digit, choices in _FORMS.items()
    }
    forms = {digit: chance.choice(choices) for digit, choices in upright.items()}
    forms["0"], forms["8"] = _FORMS["0"][0], _FORMS["8"][0]
    forms["1"] = chance.choice(("40 48", "20 40 48", "10 40 48", "00 40 48"))
    width, slit = round(_FINE * chance.uniform(0.55, 0.9)), chance.randint(5, 10)
    pen = (width - slit) // 2, (_FINE - 2 * slit) // 3
    return _penned(forms, width, cv2.getStructuringElement(cv2.MORPH_RECT, pen), 0.5, 0, height)


def _is_upright(form: str) -> bool:
    return not any(np.diff(line, axis=0).all(axis=1).any() for line in _lines(form))


def _bold_pixels(chance: Random, forms: dict[str, str], height: int) -> dict[str, Pixels]:
    """Draw on a grid of 7 by 7 with a pen two cells wide, and scale that with no smoothing."""
    width = max(5, round(height * chance.uniform(0.75, 1.05)))
    pictures = {}
    for digit, form in forms.items():
        page = np.zeros((7, 7), np.uint8)
        for line in _lines(form):
            points = _cut_corners(line * (5, 6), 1).round().astype(np.int32)
            cv2.polylines(page, [points], False, [255])
        page[:, 1:] |= page[:, :-1].copy()
        pictures[digit] = cv2.resize(page, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    return pictures


def _penned(
    forms: dict[str, str], width: int, nib: Pixels, middle: float, reach: float, height: int
) -> dict[str, Pixels]:
    pen_y, pen_x = nib.shape
    pictures = {}
    for digit, form in forms.items():
        page = np.zeros((_FINE, width), np.uint8)
        for line in _lines(form, middle):
            points = line * (width - pen_x, _FINE - pen_y) + (pen_x // 2, pen_y // 2)
            cv2.polylines(page, [_cut_corners(points, reach).round().astype(np.int32)], False, [255])
        pictures[digit] = _reduced(cv2.dilate(page, nib), height)
    return pictures


def _large_pixels(chance: Random, forms: dict[str, str], height: int) -> dict[str, Pixels]:
    columns, rows = chance.choice([grid for grid in _GRIDS if grid[1] <= height])
    is_bold = columns >= 5 and chance.random() < 0.4
    reach = chance.choice((0, 1)) if columns > 3 else 0
    cell = np.full((8, 8), 255, np.uint8)
    if height >= 3 * rows and chance.random() < 0.2:  # A display of dots has a gap round each.
        cell[-2:], cell[:, -2:] = 0, 0
    pictures = {}
    for digit, form in forms.items():
        page = np.zeros((rows, columns), np.uint8)
        # So few pixels have no room for a slanted line, or for anything inside a zero.
        is_tiny = columns == 3 and digit not in "17"
        for line in _lines(_FORMS[digit][0] if is_tiny else form):
            points = _cut_corners(line * (columns - 1 - is_bold, rows - 1), reach)
            cv2.polylines(page, [points.round().astype(np.int32)], False, [1])
        if is_bold:
            page[:, 1:] |= page[:, :-1].copy()
        pictures[digit] = _reduced(np.kron(page, cell), height)
    return pictures


def _segments(chance: Random, forms: dict[str, str], height: int) -> dict[str, Pixels]:
    """Draw a seven-segment display, on which the unlit segments may show faintly."""
    width, pen = round(_FINE * chance.uniform(0.5, 0.7)), chance.randint(5, 11)
    unlit = chance.choice((0, 0, chance.randint(10, 45)))
    pictures = {}
    for digit, lit in zip(forms, _LIT, strict=True):
        page = np.zeros((_FINE, width), np.uint8)
        for name, form in _SEGMENTS.items():
            ends = _lines(form)[0] * (width - pen, _FINE - pen) + pen / 2
            inward = (ends[1] - ends[0]) / np.linalg.norm(ends[1] - ends[0]) * pen * 0.7
            first, last = (ends + np.array([inward, -inward])).round().astype(int).tolist()
            cv2.line(page, first, last, [255 if name in lit else unlit], pen - 1)
        pictures[digit] = _reduced(page, height)
    return pictures


def _reduced(picture: Pixels, height: int) -> Pixels:
    width = max(3, round(picture.shape[1] * height / len(picture)))
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
