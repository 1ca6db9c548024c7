"""Build the score's mask and font from a box around the score."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median_low

import cv2
import numpy as np

from screenbot.calibrate import fonts, patches
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.frame_log import Clip, Rectangle, cut, spread
from screenbot.spec.errors import BadInputError, NotFoundError
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.vision import masks
from screenbot.vision.digits import glyph_features, split_glyphs
from screenbot.vision.images import grey
from screenbot.vision.ocr import glyph_strip, read_text

_NO_DIGIT = "x"
_LEAST_HEIGHT = 5
_SAME_GLYPH = 0.012
_UNLIKE_ANY_DIGIT = 0.12
_MOST_GLYPHS = 40
_MOST_LINES_READ = 6


@dataclass(frozen=True)
class Glyph:
    picture: Mask
    character: str
    """This is empty if the glyph is not part of a number."""

    @property
    def id(self) -> str:
        return hashlib.sha256(self.picture.tobytes() + bytes([len(self.picture) % 256])).hexdigest()[:12]


@dataclass(frozen=True)
class _Lettering:
    """Describes one way to segment the characters in the box."""

    mask: Table
    pitch: int | None
    height: int


def add_score(
    draft: Draft, clip: Clip, box: Rectangle, frames: Sequence[int], corrections: Mapping[str, str]
) -> list[Glyph]:
    """Add the score's sensor, and return the glyphs that were seen, for the user to confirm."""
    (left, top), (right, bottom) = clip.to_game(box[:2]), clip.to_game((box[0] + box[2], box[1] + box[3]))
    if not clip.holds(((left + right) // 2, (top + bottom) // 2)):
        raise BadInputError("The score lies outside the game's region. Drag the region out to take it in.")
    area = clip.within(left, top, right, bottom)
    lettering, proposed, known_fonts = clip.once(_analyse, area, tuple(frames))
    glyphs = [Glyph(each.picture, corrections.get(each.id, each.character)) for each in proposed]
    seen = {each.character: each.picture for each in reversed(glyphs) if each.character.isdigit()}
    nearest = fonts.nearest_font(known_fonts, seen)
    borrowed = [Glyph(nearest[int(digit)], digit) for digit in fonts.DIGITS if digit not in seen]
    if borrowed:
        draft.notes["score"].append(
            f"Never shown: {' '.join(each.character for each in borrowed)}. They are taken from the nearest "
            "known font. If the game draws its own digits, record a game that shows them."
        )
    strip = glyph_strip(_whole(each.picture, lettering.height) for each in (*glyphs, *borrowed))
    sensor = {
        "kind": "digits",
        "area": area,
        "glyphs": draft.add_image("digits", 255 * strip.view(np.uint8)),
        "characters": "".join(each.character or _NO_DIGIT for each in (*glyphs, *borrowed)),
        "pitch": lettering.pitch,
    }
    draft.put("score", draft.add_sensor("score", sensor, lettering.mask) + ".value")
    return glyphs


def take_time_as_score(draft: Draft) -> None:
    if "score" in draft.start.inherited:
        raise BadInputError("The bundled calibration has a score, which cannot be taken away.")
    draft.own.pop("score", None)


def _analyse(
    clip: Clip, area: Rectangle, frames: tuple[int, ...]
) -> tuple[_Lettering, list[Glyph], list[list[Mask]]]:
    crops = list({(crop := cut(clip[i], area).copy()).tobytes(): crop for i in spread(frames, 200)}.values())
    specimens = fonts.specimens(clip.frame_log.specimens)
    any_digit = np.array([glyph_features(digit) for font in fonts.at_height(specimens, 16) for digit in font])
    few = spread(crops, 8)
    letterings = list(_letterings(few))
    if not letterings:
        raise BadInputError("There is no line of digits in that box. Box only the number, with room to grow.")
    lettering = min(letterings, key=lambda each: _unlikeness(each, few, any_digit))
    lines = [line for crop in crops if _fits(line := _masked(crop, lettering.mask), lettering.height)]
    known_fonts = fonts.at_height(specimens, lettering.height)
    return lettering, _read(lines, lettering.pitch, known_fonts), known_fonts


def _letterings(crops: Sequence[Pixels]) -> Iterator[_Lettering]:
    greys = grey(np.vstack(crops))
    contrast = int(np.percentile(cv2.absdiff(greys, np.full_like(greys, masks.background(greys))), 99))
    tried: list[Table] = [{"kind": "ink", "contrast": round(contrast * share)} for share in (0.5, 0.65)]
    for colour in patches.common_colours(np.vstack(crops), 5):
        tried += [patches.colour_mask(colour, tolerance) for tolerance in (70, 40, 15)]
    for mask in tried:
        lines = [split_glyphs(_masked(crop, mask)) for crop in crops]
        glyphs = [glyph for line in lines for glyph in line]
        height = median_low([len(line[0]) if line else 0 for line in lines])
        if _LEAST_HEIGHT <= height < len(crops[0]):
            yield _Lettering(mask, None, height)
            widths = sorted(glyph.shape[1] for glyph in glyphs)
            if widths[-1] > height:  # Some glyphs may be touching.
                pitches = {round(height * share) for share in (0.6, 0.7, 0.8, 0.9, 1.1)}
                yield from (_Lettering(mask, pitch, height) for pitch in sorted(pitches))


def _masked(crop: Pixels, mask: Table) -> Mask:
    if mask["kind"] == "ink":
        return masks.unlike_background(grey(crop), mask["contrast"])
    return masks.near_colour(crop, mask["colour"], mask["tolerance"])


def _fits(line: Mask, height: int) -> bool:
    glyphs = split_glyphs(line)
    return bool(glyphs) and abs(len(glyphs[0]) - height) <= 1 + height / 8


def _unlikeness(lettering: _Lettering, crops: Sequence[Pixels], any_digit: Pixels) -> float:
    """Return how much the glyphs that `lettering` segments differ from digits."""

    def of_glyph(glyph: Mask) -> float:
        # Resizing can make a thin fragment, or several joined glyphs, resemble a digit.
        if not 0.15 * len(glyph) <= glyph.shape[1] <= 1.3 * len(glyph):
            return _UNLIKE_ANY_DIGIT
        nearest = float(np.square(any_digit - glyph_features(glyph)).mean(axis=1).min())
        return max(nearest, _UNLIKE_ANY_DIGIT / 3 * (glyph.mean() > 0.9))

    def of_line(line: Mask) -> float:
        if not _fits(line, lettering.height):
            return _UNLIKE_ANY_DIGIT
        return float(np.mean([of_glyph(glyph) for glyph in split_glyphs(line, lettering.pitch)]))

    handicap = 1.3 if lettering.pitch else 1
    return handicap * float(np.mean([of_line(_masked(crop, lettering.mask)) for crop in crops]))


def _read(lines: Sequence[Mask], pitch: int | None, known_fonts: Sequence[list[Mask]]) -> list[Glyph]:
    """Return the distinct glyphs of `lines`, each labelled by Tesseract or else by the nearest digit."""
    shapes: list[Mask] = []

    def shape_of(glyph: Mask) -> int:
        same = (n for n, shape in enumerate(shapes) if fonts.difference(shape, glyph) <= _SAME_GLYPH)
        if (number := next(same, len(shapes))) == len(shapes) < _MOST_GLYPHS:
            shapes.append(glyph)
        return number

    spelt = [[shape_of(glyph) for glyph in split_glyphs(line, pitch)] for line in lines]
    votes: list[Counter[str]] = [Counter() for _ in range(_MOST_GLYPHS + 1)]
    unread = list(zip(lines, spelt, strict=True))
    for _ in range(min(_MOST_LINES_READ, len(unread))):
        unread.sort(key=lambda each: sum(1 / (1 + votes[number].total()) ** 2 for number in set(each[1])))
        line, numbers = unread.pop()
        if len(text := _text_of(line)) == len(numbers):
            for number, character in zip(numbers, text, strict=True):
                votes[number][character] += 1
    glyphs = [Glyph(shape, _character(shape, votes[n], known_fonts)) for n, shape in enumerate(shapes)]
    return sorted(glyphs, key=lambda glyph: glyph.character)


def _text_of(line: Mask) -> str:
    try:
        return read_text(line, fonts.DIGITS)
    except NotFoundError:
        return ""  # Without Tesseract, only the known fonts are used.


def _character(shape: Mask, votes: Counter[str], known_fonts: Sequence[list[Mask]]) -> str:
    if shape.any(axis=1).mean() < 0.8:
        return ""
    unlikeness = {
        digit: min(fonts.difference(font[int(digit)], shape) for font in known_fonts)
        for digit in fonts.DIGITS
    }
    return min(fonts.DIGITS, key=lambda digit: (unlikeness[digit] + _SAME_GLYPH) / (1 + votes[digit]))


def _whole(glyph: Mask, height: int) -> Mask:
    """Scale a glyph to `height`, and drop its empty columns, which would split it in a strip."""
    rows = np.linspace(0, len(glyph) - 1, height).round().astype(int)
    inked = glyph[rows][:, glyph[rows].any(axis=0)]
    return inked if inked.size else np.ones((height, 1), np.bool_)
