"""Picking the wanted number out of a line of text, whichever reader gave the text."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.images import Pixels
from screenbot.spec.sensors.state import DecimalMark
from screenbot.vision.ink import INKED
from screenbot.vision.masks import runs
from screenbot.vision.numbers import Number, is_labelled, numbers_in
from screenbot.vision.text import LOOKALIKES, Line, read_line

GAP = "\t"
"""A space so wide that it cannot lie within a number."""

_TO_DIGITS = {ord(each): digit for digit, others in LOOKALIKES.items() for each in others}
_DIGIT_LIKE_WORD = re.compile(rf"(?<![^\W\d])[\d{''.join(LOOKALIKES.values())}]+(?![^\W\dkKMB])")
# A lone letter or sign against a number is a misread digit, unless it is a usual unit. Points that were just
# won float past a score with a plus sign.
_BAD_START = re.compile(r"(\+|\d[^\W\d]|(?<![^\W\d])[SZBGDQTb\u4e00-\u9fff])$")
_BAD_END = re.compile(r"(?![msxpX\u70b9\u5206\u7c73])([^\W\d]|[\u2500-\u27ff])(?![^\W\d])")
# These are distances between the middles of characters, as shares of the picture's height.
_LEAST_SPACE, _MOST_SPACE = 0.7, 1.3
_CACHED_LINES = 2048
_PRINT_HEIGHT, _MARGIN = 32, 8
_PRINT_STROKE = 0.1
_PRINT_GAP = 0.3
_PRINT_WIDTHS = (1, 0.75)


class Found(NamedTuple):
    """A number in a line of text."""

    value: float
    left: float
    right: float
    """The columns of the middles of its first and last characters."""
    confidence: float
    line: Line
    number: Number


class Wanted(NamedTuple):
    """Says which of a line's numbers to read."""

    column: float | None = None
    """It usually lies on this column."""
    label: str = ""
    place: tuple[int, int] = (1, 1)
    """Which of how many numbers it usually is."""
    decimal: DecimalMark | None = None
    flush: tuple[bool, bool] = (False, False)
    """Whether the picture's left and right edges are the game's own, so that nothing lies beyond them."""

    def find(self, line: Line, height: int) -> Found | None:
        found = numbers_of(line, self.decimal)
        if labelled := [each for each in found if self.label and is_labelled(each.number, self.label)]:
            return min(labelled, key=self.distance)
        if found and (len(found) == self.place[1] or (self.column is None and len(found) > self.place[1])):
            return found[self.place[0] - 1]
        nearest = min(found, key=self.distance, default=None)
        return (
            nearest if nearest and self.column is not None and self.distance(nearest) <= height / 2 else None
        )

    def at(self, found: Found) -> "Wanted":
        """Return the wish for whatever number lies where one was found."""
        return Wanted((found.left + found.right) / 2, place=(0, 0), decimal=self.decimal)

    def distance(self, found: Found) -> float:
        return 0 if self.column is None else max(found.left - self.column, self.column - found.right, 0)


def numbers_of(line: Line, decimal: DecimalMark | None = None) -> list[Found]:
    return [
        Found(
            each.value,
            line.centres[each.start],
            line.centres[each.end - 1],
            min(line.confidences[each.start : each.end]),
            line,
            each,
        )
        for each in numbers_in(line.text, decimal)
        if not (_BAD_START.search(line.text[: each.start]) or _BAD_END.match(line.text[each.end :]))
    ]


def leaves_out_ink(found: Found, levels: Pixels) -> bool:
    """Return whether a mark as tall as a digit stands beside a number, and was not read as anything."""
    first, last = max(0, int(found.left) - 2), int(found.right) + 3
    height = int(np.count_nonzero(levels[:, first:last].max(axis=1, initial=0) >= INKED))
    for centre, side in ((found.left, -1), (found.right, 1)):
        start, end = sorted(max(0, round(centre + side * share * height)) for share in (0.7, 1.1))
        is_tall = np.count_nonzero(levels[:, start:end].max(axis=1, initial=0) >= INKED) > 0.7 * height
        pairs = zip(found.line.text, found.line.centres, strict=True)
        if is_tall and not any(
            0.2 < side * (at - centre) / height < 1.6 for each, at in pairs if not each.isspace()
        ):
            return True
    return False


def recognise(picture: Pixels, span: tuple[int, int], characters: str = "") -> Line:
    """Recognise some columns of a picture. The result depends only on the pixels, so it is cached."""
    part = picture[:, span[0] : span[1]]
    line = _recognised(part.tobytes(), part.shape, characters)
    return line._replace(centres=tuple(centre + span[0] for centre in line.centres))


def recognise_ink(levels: Pixels, span: tuple[int, int], characters: str = "", *, thin: bool = False) -> Line:
    """Recognise some columns of an ink map as print. `thin` gives heavy strokes the weight of print."""
    part = levels[:, span[0] : span[1]]
    left, top, width, height = cv2.boundingRect((part >= INKED).view(np.uint8))
    if not width:
        return Line("", (), ())
    page = as_print(part[top : top + height, left : left + width], thin=thin)
    line, zoom = recognise(page, (0, page.shape[1]), characters), _PRINT_HEIGHT / height
    return line._replace(centres=tuple((each - _MARGIN) / zoom + left + span[0] for each in line.centres))


def recognise_hairlines(levels: Pixels, span: tuple[int, int], characters: str) -> list[Line]:
    """Recognise thin characters, set apart and made bolder, as the recogniser skips some that stand close.

    Only readings with a character for each mark are returned, and none for strokes as heavy as print.
    """
    part = levels[:, span[0] : span[1]]
    _, top, _, height = cv2.boundingRect((part >= INKED).view(np.uint8))
    if not height or _stroke((part >= INKED).view(np.uint8)) > 1.5 * _PRINT_STROKE * height:
        return []
    marks, gap = runs(part.max(axis=0) >= INKED), round(_PRINT_GAP * height)
    apart = np.hstack([np.pad(part[top : top + height, a:b], ((1, 1), (1, gap))) for a, b in marks])
    large = cv2.resize(apart[:, : apart.shape[1] + 1 - gap], None, fx=3, fy=3)
    bold = cv2.GaussianBlur(cv2.dilate(large, np.ones((3, 3), np.uint8)), (0, 0), 1.5)
    pages = (as_print(cv2.resize(bold, None, fx=share, fy=1)) for share in _PRINT_WIDTHS)
    lines = (recognise(page, (0, page.shape[1]), characters) for page in pages)
    centres = tuple(span[0] + (left + right) / 2 for left, right in marks)
    return [line._replace(centres=centres) for line in lines if len(line.text) == len(marks)]


def _stroke(inked: Pixels) -> float:
    """Return the mean width of the strokes in a picture of zeros and ones."""
    outlines = cv2.findContours(np.pad(inked, 1), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    return 2 * int(inked.sum()) / max(1, sum(cv2.arcLength(each, True) for each in outlines))


def as_print(levels: Pixels, *, thin: bool = False) -> Pixels:
    """Return a tightly cut ink map as black on white, at the size and with the margins of print."""
    height, width = levels.shape
    size = max(1, round(width * _PRINT_HEIGHT / height)), _PRINT_HEIGHT
    if thin:
        large = (cv2.resize(levels, (3 * size[0], 3 * size[1])) >= INKED).view(np.uint8)
        stroke = _stroke(large)
        excess = int(np.clip(stroke - _PRINT_STROKE * len(large), 0, 0.55 * stroke))
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (excess + 1,) * 2)
        levels = 255 * cv2.erode(large, disc, borderType=cv2.BORDER_CONSTANT, borderValue=[0])
    method = cv2.INTER_AREA if len(levels) > _PRINT_HEIGHT else cv2.INTER_LINEAR
    return 255 - np.pad(cv2.resize(levels, size, interpolation=method), _MARGIN)


@functools.lru_cache(maxsize=_CACHED_LINES)
def _recognised(pixels: bytes, shape: tuple[int, ...], characters: str) -> Line:
    """Recognise a line, and repair what the recogniser, which expects words, gets wrong in numbers."""
    line = read_line(np.frombuffer(pixels, np.uint8).reshape(shape), characters)
    text = _DIGIT_LIKE_WORD.sub(lambda word: word[0].translate(_TO_DIGITS), line.text)
    kept: list[tuple[str, float, float]] = []
    previous = -1
    for index, character in enumerate(text):
        if character == " ":
            continue
        if kept:
            distance = (line.centres[index] - line.centres[previous]) / shape[0]
            is_in_number = not (text[previous] + character).strip("0123456789.,:")
            middle = (line.centres[index] + line.centres[previous]) / 2
            if is_in_number and distance > _MOST_SPACE:
                kept.append((GAP, 1, middle))
            elif index > previous + 1 and not (is_in_number and distance < _LEAST_SPACE):
                kept.append((" ", 1, middle))
        kept.append((character, line.confidences[index], line.centres[index]))
        previous = index
    return line_of(kept)


def line_of(characters: Sequence[tuple[str, float, float]]) -> Line:
    """Join characters, each with its confidence and its column, into a line."""
    return Line(
        "".join(each[0] for each in characters),
        tuple(each[1] for each in characters),
        tuple(each[2] for each in characters),
    )
