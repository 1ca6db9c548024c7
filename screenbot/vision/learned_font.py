"""A font that is learned from lines whose text is known, and then reads in microseconds.

It matches almost exactly or not at all, so a character that it has not seen is never taken for another.
"""

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.images import Pixels
from screenbot.vision.digits import UNREADABLE
from screenbot.vision.ink import INKED
from screenbot.vision.masks import runs
from screenbot.vision.text import Line

MOST_SHAPES = 200
_MOST_SEGMENTS = 2000
# After blurring, one whole pixel makes a difference of 64.
_MOST_DIFFERENCE = 56
_HEIGHTS, _SHARES_BY_HEIGHT = (6, 9, 12), (0.25, 0.6, 1)
_PHASES = (0, -0.25, 0.25, -0.5, 0.5)
# A neighbour that touches a shape blurs into its outer column.
_SHARED_WEIGHT = 0.7
_CLEARLY_OTHER = 2.7
_NARROW_SHARE = 0.6
_SPECK_SHARE = 0.3
_SMALL_MARKS = ".,'-"


class Shape(NamedTuple):
    """One way in which a character is drawn, as the full-height columns of an ink map."""

    levels: Pixels
    character: str


class Placed(NamedTuple):
    character: str
    """This is empty for a speck, and `UNREADABLE` for anything larger that is not known."""
    left: int
    right: int


class LearnedFont:
    def __init__(self, shapes: Iterable[Shape] = ()) -> None:
        self.shapes = list(shapes)
        self._index()

    def read(self, levels: Pixels) -> list[Placed]:
        """Return the characters in an ink map, from left to right."""
        placed = []
        for left, right in segments(levels):
            segment = levels[:, left:right]
            if (found := self._segments.get(key := segment.tobytes())) is None:
                if len(self._segments) >= _MOST_SEGMENTS:
                    self._segments.clear()
                found = self._segments[key] = self._read_segment(segment)
            placed += [Placed(each.character, left + each.left, left + each.right) for each in found]
        return placed

    def with_line(self, levels: Pixels, line: Line) -> "LearnedFont":
        """Return this font with the new shapes of a line whose text is known."""
        font = self
        for shape in cut_shapes(levels, line):
            if len(font.shapes) < MOST_SHAPES and not font._spell(shape.levels):
                font = LearnedFont([*font.shapes, shape])
        return font

    def contradicts(self, levels: Pixels, line: Line) -> bool:
        """Return whether a line's text gives a known digit to a shape that is clearly not that digit's."""
        for shape in cut_shapes(levels, line):
            own = [index for index, each in enumerate(self.shapes) if each.character == shape.character]
            if own and shape.character.isdigit():
                padded = self._padded(shape.levels)
                if min(self._errors(padded, left)[own].min() for left in (-1, 0, 1)) > _CLEARLY_OTHER:
                    return True
        return False

    def _index(self) -> None:
        self._segments: dict[bytes, list[Placed]] = {}
        self._widths = np.array([shape.levels.shape[1] for shape in self.shapes], np.intp)
        self._is_digit = np.array([shape.character.isdigit() for shape in self.shapes], np.bool_)
        digits = [shape.levels for shape in self.shapes if shape.character.isdigit()]
        self.digit_width = max((levels.shape[1] for levels in digits), default=0)
        self.digit_height = max(map(ink_height, digits), default=0)
        self._least_height = min((ink_height(shape.levels) for shape in self.shapes), default=0)
        # The stack is indexed by row, shape, phase and column, with a spare column on each side of a shape.
        height, self._reach = (
            len(self.shapes[0].levels) if self.shapes else 0,
            int(self._widths.max(initial=0)) + 2,
        )
        self._stack = np.zeros((height, len(self.shapes), len(_PHASES), self._reach), np.uint8)
        for index, shape in enumerate(self.shapes):
            phases = _phases(shape.levels.tobytes(), height)
            self._stack[:, index, :, : phases.shape[2]] = phases
        # Faint digits differ from each other by less, and so do small ones.
        by_ink = np.clip(0.36 * self._stack.max(axis=(0, 2, 3), initial=0), 1, _MOST_DIFFERENCE)
        self._allowed = by_ink * np.interp(self.digit_height, _HEIGHTS, _SHARES_BY_HEIGHT)
        from_end = self._widths[:, None] + 1 - np.arange(self._reach)
        self._open_end, self._shared_end = (
            from_end >= 0,
            np.interp(from_end, [0, 1, 2], [0, _SHARED_WEIGHT, 1]),
        )

    def _read_segment(self, segment: Pixels) -> list[Placed]:
        limit = _SPECK_SHARE * (self.digit_height or len(segment) / 2)
        height = ink_height(segment)
        if height >= self._least_height - 1 and (found := self._spell(segment)):
            return found
        is_speck = max(height, segment.shape[1]) <= limit
        return [Placed("" if is_speck else UNREADABLE, 0, segment.shape[1])]

    def _spell(self, segment: Pixels) -> list[Placed]:
        """Return known shapes that lie side by side and account for all of a segment, or else nothing."""
        if not self.shapes:
            return []
        width, padded = segment.shape[1], self._padded(segment)
        is_narrow = (
            self._widths < max(self.digit_width, self.digit_height / 2) * _NARROW_SHARE
        ) & self._is_digit
        placed: list[Placed] = []
        at = 0
        while at < width - bool(placed):
            options = []
            # A faint column at a shape's edge may be part of a segment in one frame and not in the next.
            for left in (at, at - 1, at + 1):
                errors = self._errors(padded, left, is_first=not placed)
                # A narrow digit would match a stroke of any other, so it must stand alone.
                fits = (errors <= 1) & (left + self._widths > at) & ~(is_narrow & (width > self._widths + 2))
                options += [(self._widths[n] - 3 * errors[n], left, n) for n in np.flatnonzero(fits)]
            if not options:
                return []
            _, left, best = max(options)
            at = left + int(self._widths[best])
            placed.append(Placed(self.shapes[best].character, left, at))
        return placed

    def _padded(self, segment: Pixels) -> Pixels:
        return _blurred(cv2.copyMakeBorder(segment, 0, 0, 2, self._reach + 1, cv2.BORDER_CONSTANT))

    def _errors(self, padded: Pixels, left: int, *, is_first: bool = True) -> Pixels:
        """Return each shape's largest difference from a segment, if put at `left`. Up to 1 is a match."""
        window = padded[:, None, None, left + 1 : left + 1 + self._reach]
        differences = (np.maximum(self._stack, window) - np.minimum(self._stack, window)).max(axis=0)
        is_last = left + self._widths >= padded.shape[1] - self._reach - 4
        weights = np.where(is_last[:, None], self._open_end, self._shared_end)
        if not is_first:
            weights[:, :2] *= 0, _SHARED_WEIGHT
        errors: Pixels = (differences * weights[:, None]).max(axis=2).min(axis=1) / self._allowed
        return errors


@functools.lru_cache(maxsize=4 * MOST_SHAPES)
def _phases(levels: bytes, height: int) -> Pixels:
    """Return a shape blurred, at several offsets within a pixel, as text is seldom on whole ones."""
    shape = np.pad(np.frombuffer(levels, np.uint8).reshape(height, -1), ((0, 0), (1, 1)))
    shifts = (np.array([[1, 0, phase], [0, 1, 0]], np.float64) for phase in _PHASES)
    return np.stack([_blurred(cv2.warpAffine(shape, shift, shape.shape[::-1])) for shift in shifts], axis=1)


def _blurred(levels: Pixels) -> Pixels:
    return cv2.GaussianBlur(levels, (3, 3), 0, borderType=cv2.BORDER_CONSTANT)


def segments(levels: Pixels) -> list[tuple[int, int]]:
    """Return the runs of columns that have ink."""
    return runs(levels.max(axis=0) >= INKED)


def ink_height(levels: Pixels) -> int:
    return int(np.count_nonzero(levels.max(axis=1) >= INKED))


def run_at(levels: Pixels, marks: Sequence[Placed], column: float | None) -> tuple[int, int] | None:
    """Return the columns of the marks that stand together on or near a column."""
    inked = np.zeros(levels.shape[1], np.bool_)
    for mark in marks:
        inked[max(0, mark.left) : mark.right] = True
    span = min(runs(inked, gap=len(levels) // 2), key=lambda span: _gap(span, column or 0), default=None)
    return span if span and (column is None or _gap(span, column) <= len(levels)) else None


def digit_run(
    levels: Pixels, marks: Sequence[Placed], column: float | None, font: LearnedFont
) -> tuple[int, int] | None:
    """Return the columns of `run_at`, if all the marks there are shaped as digits."""
    if not (span := run_at(levels, marks, column)):
        return None
    part = levels[:, span[0] : span[1]]
    heights = [ink_height(part), *(ink_height(part[:, left:right]) for left, right in segments(part))]
    usual = font.digit_height or heights[0]
    is_clear = part[[0, -1]].max() < INKED and all(abs(each - usual) <= 1 + usual / 10 for each in heights)
    return span if is_clear else None


def cut_shapes(levels: Pixels, line: Line) -> list[Shape]:
    """Cut an ink map into the characters of its text. Any that cannot be placed for sure are left out."""
    spans = segments(levels)
    characters = [pair for pair in zip(line.text, line.centres, strict=True) if not pair[0].isspace()]
    if not (spans and characters):
        return []
    owned: dict[tuple[int, int], list[tuple[str, float]]] = {span: [] for span in spans}
    in_order = len(spans) == len(characters) and all(
        _gap(span, centre) <= len(levels) / 4 for span, (_, centre) in zip(spans, characters, strict=True)
    )
    for index, (character, centre) in enumerate(characters):
        span = spans[index] if in_order else min(spans, key=lambda span: _gap(span, centre))
        owned[span].append((character, centre))
    shapes = []
    for span, own in owned.items():
        edges = _cuts(levels, span, [centre for _, centre in own])
        pieces = [
            Shape(levels[:, left:right].copy(), character)
            for (character, _), (left, right) in zip(own, itertools.pairwise(edges), strict=False)
        ]
        shapes.append(pieces)
    heights = [
        ink_height(each.levels)
        for group in shapes
        for each in group
        if each.character.isdigit() and each.levels.size
    ]
    height = float(np.median(heights)) if heights else len(levels) / 2
    return [each for group in shapes if all(_is_plausible(each, height) for each in group) for each in group]


def _gap(span: tuple[int, int], column: float) -> float:
    return max(span[0] - column, column - span[1], 0)


def _cuts(levels: Pixels, span: tuple[int, int], centres: Sequence[float]) -> list[int]:
    """Return the edges of characters that touch, at the thinnest column between each two."""
    edges, ink = [span[0]], levels.sum(axis=0, dtype=np.int32)
    for one, other in itertools.pairwise(centres):
        first = int(np.clip(one + (other - one) / 5, edges[-1], span[1] - 1))
        last = int(np.clip(other - (other - one) / 5, first, span[1] - 1))
        edges.append(first + int(ink[first : last + 1].argmin()))
    return [*edges, span[1]]


def _is_plausible(shape: Shape, digit_height: float) -> bool:
    if not shape.levels.size or shape.character == UNREADABLE:
        return False
    share = ink_height(shape.levels) / digit_height
    if shape.character.isdigit():
        least_width = 0 if shape.character == "1" else 0.3
        return 0.8 <= share <= 1.25 and least_width <= shape.levels.shape[1] / digit_height <= 1.5
    return 0 < share <= 0.6 if shape.character in _SMALL_MARKS else share > _SPECK_SHARE


def shapes_to_strip(shapes: Sequence[Shape]) -> Pixels:
    """Join shapes in a row, as a calibration stores them. A line under each marks its width."""
    underlined = (
        np.pad(np.pad(each.levels, ((0, 1), (0, 0))), ((0, 1), (0, 0)), constant_values=255)
        for each in shapes
    )
    return np.hstack([np.pad(each, ((0, 0), (0, 2))) for each in underlined])


def strip_to_shapes(strip: Pixels, characters: str) -> list[Shape]:
    """Undo `shapes_to_strip`. Raise ValueError unless there is a shape for each character."""
    if len(spans := runs(strip[-1] > 127)) != len(characters):
        raise ValueError(f"it shows {len(spans)} glyphs for {len(characters)} characters")
    pairs = zip(spans, characters, strict=True)
    return [Shape(strip[:-2, left:right], character) for (left, right), character in pairs]
