"""Digits that are pictures, which no recogniser can know. They are taught from lines whose text is known."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.base import Colour
from screenbot.spec.images import Pixels
from screenbot.vision.masks import runs
from screenbot.vision.recogniser import COVERED, Mark, ranked, recognise

_INKED = 100
_MATCHING_HEIGHT = 32
# A digit that was never taught is much like one that was, so a font with some missing must match closely.
_LEAST_LIKENESS, _LEAST_LIKENESS_IF_INCOMPLETE = 0.8, 0.96
# A glyph that differs twice as much as another is 2 to this power times less likely.
_SHARPNESS = 5
_LEAST_DIFFERENCE = 0.004


class Ink(NamedTuple):
    colour: Colour
    contrast: int
    """How far the colours around the digits are from it, in the channel that differs most."""
    inverse: bool = False
    """The colour is the background's, and all else is ink."""

    def levels(self, picture: Pixels) -> Pixels:
        """Return the ink as white on black, with its soft edges."""
        distances = cv2.absdiff(picture, np.array([*self.colour, 0], np.float64)).max(axis=2)
        # Both ends are flat, so that small changes of shade change nothing.
        ramp = np.interp(np.arange(256), [0.15 * self.contrast, 0.8 * self.contrast], [255, 0])
        return cv2.LUT(distances, (255 - ramp if self.inverse else ramp).astype(np.uint8))


class Glyph(NamedTuple):
    levels: Pixels
    """The columns of the character, at the full height of its line."""
    character: str


class TaughtFont:
    def __init__(self, ink: Ink, glyphs: Sequence[Glyph]) -> None:
        self.ink, self.glyphs = ink, glyphs
        self._zoom = min(1, _MATCHING_HEIGHT / len(glyphs[0].levels))
        self._templates = [self._reduced(glyph.levels) for glyph in glyphs]
        digits = [glyph for glyph in glyphs if glyph.character.isdigit()]
        is_complete = len({glyph.character for glyph in digits}) == 10
        # The recogniser may read on where a font that it knows has been taught only in part.
        is_familiar = not is_complete and all(map(_is_recognised, digits))
        self._taught = set() if is_familiar else {glyph.character for glyph in digits}
        self._least_likeness = _LEAST_LIKENESS if is_complete else _LEAST_LIKENESS_IF_INCOMPLETE

    @classmethod
    def from_strip(cls, ink: Ink, strip: Pixels, characters: str) -> "TaughtFont":
        """Undo `strip`. Raise ValueError unless there is a glyph for each character."""
        if not characters or len(spans := runs(strip[-1] > 127)) != len(characters):
            raise ValueError(f"its font does not show {len(characters)} glyphs, one for each of characters")
        pairs = zip(spans, characters, strict=True)
        return cls(ink, [Glyph(strip[:-2, left:right], character) for (left, right), character in pairs])

    def strip(self) -> Pixels:
        """Return the glyphs in a row, as a calibration stores them. A line under each marks its width."""
        spaced = (np.pad(glyph.levels, ((0, 1), (0, 0))) for glyph in self.glyphs)
        underlined = (np.pad(each, ((0, 1), (0, 0)), constant_values=255) for each in spaced)
        return np.hstack([np.pad(each, ((0, 0), (0, 2))) for each in underlined])

    def corrected(self, picture: Pixels, marks: Sequence[Mark]) -> list[Mark]:
        """Return the recogniser's marks, with this font's in their place wherever a glyph matches."""
        matches = list(self._matches(picture))
        own = [mark for mark, _ in matches]
        kept = []
        for mark in marks:
            if any(abs(mark.column - other.column) <= width / 2 + 1 for other, width in matches):
                continue
            if mark.character in self._taught:  # It does not look as that digit was taught.
                kept.append(mark._replace(options=[(COVERED, 1)]))
            elif mark.character.strip() or not (own and min(own) < mark < max(own)):
                kept.append(mark)
        return sorted([*own, *kept])

    def _matches(self, picture: Pixels) -> Iterator[tuple[Mark, int]]:
        """Yield the glyphs that fit without overlapping, the best first, each with its width."""
        line = self._reduced(self.ink.levels(picture))
        likeness = np.array([self._likeness(line, each) for each in self._templates])
        self._drop_strokes(likeness)
        while likeness.max() >= self._least_likeness:
            best, column = map(int, np.unravel_index(likeness.argmax(), likeness.shape))
            options = self._options(likeness[:, max(0, column - 1) : column + 2].max(axis=1))
            _, top, width, height = cv2.boundingRect((self.glyphs[best].levels >= _INKED).view(np.uint8))
            yield Mark((column - 1) / self._zoom, options, (top, top + height)), width
            for row, template in zip(likeness, self._templates, strict=True):
                reach = max(1, (template.shape[1] + self._templates[best].shape[1]) // 2 - 3)
                row[max(0, column - reach + 1) : column + reach] = 0

    def _drop_strokes(self, likeness: Pixels) -> None:
        """Rule out a narrow glyph, such as a 1, where it is only one stroke of a wide one."""
        widths = np.array([each.shape[1] for each in self._templates])
        for glyph, column in np.argwhere(likeness >= _LEAST_LIKENESS).tolist():
            reach = widths[glyph] // 2
            likeness[2 * widths <= widths[glyph], max(0, column - reach) : column + reach + 1] = 0

    def _reduced(self, levels: Pixels) -> Pixels:
        height, width = levels.shape
        size = max(1, round(width * self._zoom)), round(height * self._zoom)
        small = np.pad(cv2.resize(levels, size, interpolation=cv2.INTER_AREA), ((0, 0), (1, 1)))
        # A mirrored border would double a glyph's outer strokes, so that thin ones never matched.
        return cv2.GaussianBlur(small, (3, 3), 0, borderType=cv2.BORDER_CONSTANT)

    @staticmethod
    def _likeness(line: Pixels, template: Pixels) -> Pixels:
        """Return how well a glyph fits with its middle on each column."""
        width = template.shape[1]
        padded = np.pad(line, ((0, 0), (width // 2, (width - 1) // 2)))
        return cv2.matchTemplate(padded, template, cv2.TM_CCOEFF_NORMED).ravel()

    def _options(self, likeness: Pixels) -> list[tuple[str, float]]:
        weights: dict[str, float] = {}
        for glyph, each in zip(self.glyphs, likeness.tolist(), strict=True):
            weight = max(1 - each, _LEAST_DIFFERENCE) ** -_SHARPNESS
            weights[glyph.character] = max(weight, weights.get(glyph.character, 0))
        return ranked([(character, weight / sum(weights.values())) for character, weight in weights.items()])


def _is_recognised(glyph: Glyph) -> bool:
    alone = np.pad(glyph.levels, ((0, 0), (len(glyph.levels),) * 2))
    return "".join(mark.character for mark in recognise(alone)).strip() == glyph.character


def teach(ink: Ink, lines: Iterable[tuple[Pixels, str]], column: float) -> TaughtFont | None:
    """Return the font of some pictures with their texts, or None if this ink does not show those."""
    glyphs: dict[tuple[str, bytes], Glyph] = {}
    for picture, text in lines:
        levels, characters = ink.levels(picture), text.replace(" ", "")
        if not (spans := _character_spans(levels, len(characters), column)):
            return None
        for (left, right), character in zip(spans, characters, strict=True):
            glyph = Glyph(levels[:, left:right], character)
            glyphs.setdefault((character, (glyph.levels >= _INKED).tobytes()), glyph)
    return TaughtFont(ink, list(glyphs.values()))


def _character_spans(levels: Pixels, count: int, column: float) -> list[tuple[int, int]]:
    """Return the columns of each character of the text that stands nearest to a column."""
    is_inked = levels.max(axis=0) >= _INKED
    if not (words := runs(is_inked, gap=len(levels) // 2)):
        return []
    left, right = min(words, key=lambda word: max(word[0] - column, column - word[1]))
    if (levels[[0, -1], left:right] >= _INKED).mean() > 0.5:  # It is the background.
        return []
    spans = [span for span in runs(is_inked) if left <= span[0] < right]
    if len(spans) >= count:  # A label may stand before the number.
        return spans[-count:]
    edges = np.linspace(left, right, count + 1).round().astype(int).tolist()  # Some characters touch.
    return list(itertools.pairwise(edges)) if right - left >= 2 * count else []
