"""Paints lines of text into scenery, and labels each column of the picture."""

import itertools
import math
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.images import Pixels
from screenbot.vision.recogniser import COLUMNS_PER_CLASS, COVERED, HEIGHT, ICON, to_input_size
from training.recogniser import scenery
from training.recogniser.scenery import Colour
from training.recogniser.strokes import block_digits, drawn_digits, hairline_digits, icon, rare_digits
from training.recogniser.texts import ALPHABET, GAP, SCRIPTS, class_of, random_line
from training.recogniser.typefaces import Fonts, Typeface, from_file, reshaped, roughened

WIDTH = 128
NO_CLASS = -100
_LINES_PER_TYPEFACE = 12
_LEAST_VISIBLE_SHARE = 0.55
_LEAST_VISIBLE_CONTRAST = 18


class Sample(NamedTuple):
    picture: Pixels
    presence: Pixels
    """For each column, 1 at the middle of a character and 0 between two."""
    classes: Pixels
    rows: Pixels
    """The top and bottom of the digits, as shares of the height."""


class Placed(NamedTuple):
    label: int
    left: float
    right: float


class Lettering(NamedTuple):
    """The typeface of each kind of piece, for digits of one height."""

    height: int
    script: str
    typefaces: dict[str, Typeface]
    has_only_capitals: bool
    outlined_share: float
    framed_share: float = 0


class Mixture(NamedTuple):
    """The shares of the typefaces that are unlike those of print."""

    game: float = 0
    rare: float = 0


def samples(fonts: Fonts, game_fonts: Fonts, mixture: Mixture, seed: int) -> Iterator[Sample]:
    """Yield samples without end."""
    chance = Random(seed)
    while True:
        lettering = _lettering(chance, fonts)
        if mixture.rare and chance.random() < mixture.rare:
            lettering = _rare(chance, lettering, game_fonts)
        elif mixture.game and chance.random() < mixture.game:
            lettering = _as_in_a_game(chance, lettering, game_fonts)
        for _ in range(_LINES_PER_TYPEFACE):
            yield _sample(chance, lettering)


def _lettering(chance: Random, fonts: Fonts) -> Lettering:
    height = round(math.exp(chance.triangular(math.log(6), math.log(36), math.log(15))))
    script = chance.choice((*SCRIPTS, "han", "han", "cyrillic"))
    file, foreign = (chance.choice(chance.choice(fonts[each])) for each in ("latin", script))
    digits = words = from_file(chance, file, height)
    outlined_share = 0.22
    if chance.random() < 0.22:
        digits = drawn_digits(chance, height, words)
    elif height >= 16 and chance.random() < 0.12:
        digits, outlined_share = block_digits(chance, height, words), 0.75
    typefaces = {"number": digits, "word": words, script: from_file(chance, foreign, height)}
    return Lettering(height, script, typefaces, file.has_only_capitals, outlined_share)


def _as_in_a_game(chance: Random, lettering: Lettering, game_fonts: Fonts) -> Lettering:
    height, words, roll = lettering.height, lettering.typefaces["word"], chance.random()
    if roll < 0.5:
        file = chance.choice(chance.choice(game_fonts["latin"]))
        words = reshaped(chance, from_file(chance, file, height), height)
        typefaces = lettering.typefaces | {"number": words, "word": words}
        return lettering._replace(typefaces=typefaces, has_only_capitals=file.has_only_capitals)
    if roll < 0.72 and height >= 9:
        digits, outlined_share = hairline_digits(chance, height, words), 0.0
    elif height >= 14:
        digits, outlined_share = block_digits(chance, height, words, has_long_hooks=True), 0.7
    else:
        digits, outlined_share = drawn_digits(chance, height, words), lettering.outlined_share
    return lettering._replace(
        typefaces=lettering.typefaces | {"number": digits}, outlined_share=outlined_share
    )


def _rare(chance: Random, lettering: Lettering, game_fonts: Fonts) -> Lettering:
    height, words = lettering.height, lettering.typefaces["word"]
    if height >= 10 and chance.random() < 0.25:
        digits = roughened(chance, chance.choice(chance.choice(game_fonts["latin"])), height)
    else:
        digits = rare_digits(chance, height, words)
    typefaces = lettering.typefaces | {"number": digits}
    return lettering._replace(typefaces=typefaces, outlined_share=0.08, framed_share=0.4)


def _typeset(chance: Random, lettering: Lettering) -> tuple[Pixels, list[Placed], Pixels]:
    """Return the ink of a line, its characters, and which of its columns hold no number."""
    height = lettering.height
    tracking = round(
        height * chance.choice((0, 0, 0, 0, chance.uniform(-0.06, 0.1), chance.uniform(0, 0.35)))
    )
    ink, is_word = np.zeros((2 * height, 60 * height), np.uint8), np.zeros(60 * height, np.bool_)
    placed: list[Placed] = []
    x, space = height, ""
    for text, kind in random_line(chance, lettering.script):
        for character in text.upper() if lettering.has_only_capitals else text:
            if character in (" ", GAP):
                share = chance.triangular(0.35, 1.2, 0.4) if character == " " else chance.uniform(1.6, 4)
                x, space = (
                    x + round(share * height) + 2 * max(0, tracking),
                    GAP if space == GAP else character,
                )
                continue
            glyph = icon(chance, height) if character == ICON else lettering.typefaces[kind](character)
            left = max(x + glyph.before, 0)
            right = left + glyph.ink.shape[1]
            if right == left or right >= ink.shape[1]:
                continue
            if space == " " and placed:
                placed.append(Placed(class_of(space), placed[-1].right, left))
            np.maximum(ink[:, left:right], glyph.ink, out=ink[:, left:right])
            is_word[left - 1 : right + 1] = kind != "number"
            placed.append(Placed(class_of(character), left, right))
            x, space = right + glyph.after + tracking, ""
    return ink[:, : x + 2 * height], placed, is_word[: x + 2 * height]


def _sample(chance: Random, lettering: Lettering) -> Sample:
    digit_height = lettering.height
    share = chance.choice((chance.uniform(0.55, 0.75), chance.triangular(0.34, 1, 0.66)))
    height = round(digit_height / share)
    size = round(height * WIDTH / HEIGHT), height
    line, placed, is_word = _typeset(chance, lettering)

    is_warped = chance.random() < 0.45
    stretch = chance.uniform(0.8, 1.25) if is_warped else 1
    slant = chance.choice((0, 0, 0, chance.uniform(-0.08, 0.3))) if is_warped else 0
    spare = size[0] - stretch * (line.shape[1] - digit_height)
    x = chance.uniform(min(0, spare) - digit_height, max(0, spare) + digit_height)
    top = (height - digit_height) * chance.triangular(0, 1)
    if not is_warped:
        x, top = round(x), round(top)
    matrix = np.array([[stretch, -slant, x + slant * digit_height], [0, 1, top - digit_height // 2]], float)
    ink = cv2.warpAffine(line, matrix, size)
    placed = [Placed(label, stretch * left + x, stretch * right + x) for label, left, right in placed]
    columns = np.clip((np.arange(size[0]) - x) / stretch, 0, len(is_word) - 1).astype(int)

    picture, visible = _paint(chance, ink, is_word[columns], lettering, top)
    whole, seen = stretch * line.sum(axis=0).cumsum(), visible.sum(axis=0).cumsum()
    for index, (label, left, right) in enumerate(placed):
        all_ink = np.diff(np.interp([(left - x) / stretch, (right - x) / stretch], *_by_edge(whole)))[0]
        seen_ink = np.diff(np.interp([left, right], *_by_edge(seen)))[0]
        if not ALPHABET[label].isspace() and seen_ink < _LEAST_VISIBLE_SHARE * all_ink:
            placed[index] = Placed(ALPHABET.index(COVERED), left, right)
    rows = np.array([top, top + digit_height], np.float32) / height
    return Sample(to_input_size(picture)[:, :WIDTH], *_labels(placed, WIDTH / size[0]), rows)


def _by_edge(cumulative: Pixels) -> tuple[Pixels, Pixels]:
    return np.arange(1, len(cumulative) + 1), cumulative


def _paint(
    chance: Random, ink: Pixels, is_word: Pixels, lettering: Lettering, top: float
) -> tuple[Pixels, Pixels]:
    """Return the text in scenery, and the part of its ink that a person could see there."""
    size, digit_height = ink.shape[::-1], lettering.height
    ground = scenery.random_colour(chance)
    colour = scenery.colour_unlike(chance, ground)
    picture = scenery.background(chance, size, ground, colour)
    if chance.random() < 0.15:
        picture = _over(picture, colour, _neighbouring_line(chance, lettering, size, top))
    if lettering.framed_share and chance.random() < lettering.framed_share:
        scenery.draw_frame(chance, picture, ink, colour)
    shown = ink
    if chance.random() < 0.3:  # Browsers and engines differ in how heavy they draw the same font.
        curve = 255 * np.linspace(0, 1, 256) ** chance.uniform(0.5, 1.6)
        shown = cv2.LUT(ink, curve.astype(np.uint8))
    is_hollow = digit_height >= 14 and chance.random() < 0.03
    if is_hollow:
        shown = cv2.morphologyEx(shown, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    else:
        picture, colour = _decorated(chance, picture, shown, colour, lettering)
    far = scenery.colour_unlike(chance, ground) if chance.random() < 0.15 else colour
    fill = scenery.gradient(colour, far, size)
    if chance.random() < 0.25:
        fill[:, is_word] = scenery.colour_unlike(chance, ground)
    visible = ink * (cv2.absdiff(fill, picture).max(axis=2) >= _LEAST_VISIBLE_CONTRAST)
    picture = _over(picture, fill, shown // 4 * 3 if chance.random() < 0.1 else shown)
    if chance.random() < 0.05:
        picture = _over(
            picture, scenery.colour_unlike(chance, colour), _floating_points(chance, lettering, size)
        )
    if chance.random() < 0.22:
        things, opacity = scenery.foreground(chance, size, colour)
        picture, visible = _over(picture, things, opacity), visible * (opacity < 225)
    return _as_on_a_screen(chance, picture, digit_height), visible


def _decorated(
    chance: Random, picture: Pixels, ink: Pixels, colour: Colour, lettering: Lettering
) -> tuple[Pixels, Colour]:
    """Return the picture with a glow, shadow or outline for the text, and the text's own colour."""
    reach = max(1, round(lettering.height * chance.uniform(0.03, 0.14)))
    edge = scenery.colour_unlike(chance, colour)
    if chance.random() < 0.07:
        glow = cv2.GaussianBlur(ink, (0, 0), 1.5 * reach)
        picture = _over(picture, chance.choice((colour, edge)), glow)
    if chance.random() < lettering.outlined_share:
        if chance.random() < 0.3:  # With an outline, the text may have any colour, even the background's.
            edge, colour = colour, scenery.colour_unlike(chance, colour)
        shape = chance.choice((cv2.MORPH_RECT, cv2.MORPH_ELLIPSE))
        ink = cv2.dilate(ink, cv2.getStructuringElement(shape, (2 * reach + 1,) * 2))
        picture = _over(picture, edge, ink)
    if chance.random() < 0.2:
        picture = _over(picture, edge, np.roll(ink, (reach, chance.choice((reach, reach, 0))), (0, 1)))
    return picture, colour


def _neighbouring_line(chance: Random, lettering: Lettering, size: tuple[int, int], top: float) -> Pixels:
    """Return the ink of the line above or below, of which an area often takes in a part."""
    rows = top + chance.choice((-1, 1)) * lettering.height * chance.uniform(1.2, 1.7)
    shift = np.array([[1, 0, chance.uniform(0, size[0] / 2)], [0, 1, round(rows - lettering.height / 2)]])
    return cv2.warpAffine(_typeset(chance, lettering)[0], shift, size)


def _floating_points(chance: Random, lettering: Lettering, size: tuple[int, int]) -> Pixels:
    """Return the opacity of points that were just won, and fade as they float over the line."""
    ink = np.hstack(
        [
            np.pad(lettering.typefaces["number"](each).ink, ((0, 0), (0, 1)))
            for each in f"+{chance.randint(1, 64)}"
        ]
    )
    shift = np.array([[1, 0, chance.uniform(0, size[0])], [0, 1, chance.uniform(-1.2, 0.3) * size[1]]])
    return cv2.convertScaleAbs(cv2.warpAffine(ink, shift, size), alpha=chance.uniform(0.15, 0.7))


def _over(picture: Pixels, top: Pixels | Colour, opacity: Pixels) -> Pixels:
    layer = scenery.gradient(top, top, opacity.shape[::-1]) if isinstance(top, tuple) else top
    weights = opacity.astype(np.float32)
    return cv2.blendLinear(layer, picture, weights, 255 - weights)


def _as_on_a_screen(chance: Random, picture: Pixels, digit_height: int) -> Pixels:
    """Return the picture as scaling, a fade or a remote desktop may leave it."""
    if digit_height >= 10 and chance.random() < 0.15:
        picture = cv2.GaussianBlur(picture, (0, 0), chance.uniform(0.02, 0.06) * digit_height)
    if digit_height >= 12 and chance.random() < 0.03:
        picture[:: chance.randint(2, 4)] //= 2
    if chance.random() < 0.1:
        picture = cv2.convertScaleAbs(picture, alpha=chance.uniform(0.3, 0.7), beta=chance.uniform(0, 75))
    if chance.random() < 0.05:
        encoded = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, chance.randint(50, 90)))[1]
        picture = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    return picture


def _labels(placed: list[Placed], zoom: float) -> tuple[Pixels, Pixels]:
    presence, classes = np.zeros(WIDTH, np.float32), np.full(WIDTH // COLUMNS_PER_CLASS, NO_CLASS, np.int8)
    columns = np.arange(WIDTH) + 0.5
    centres = [zoom * (left + right) / 2 for _, left, right in placed]
    distances = [math.inf, *(after - before for before, after in itertools.pairwise(centres)), math.inf]
    for index, (label, left, right) in enumerate(placed):
        if zoom * right < 1.5 or zoom * left > WIDTH - 1.5:
            continue
        # The peak is flat for a pixel or more on each side, and comes down before its neighbour rises.
        reach = float(np.clip(min(distances[index : index + 2]) / 2 - 0.5, 1.5, 4))
        away = abs(columns - np.clip(centres[index], 1, WIDTH - 1))
        peak = np.interp(away, (max(0.8, reach / 2), reach), (1, 0))
        np.maximum(presence, peak, out=presence)
        classes[peak.reshape(-1, COLUMNS_PER_CLASS).max(axis=1) > 0.7] = label
    return presence, classes
