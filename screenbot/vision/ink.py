"""Separating a line of text from whatever lies or passes behind it, by the colour of its ink."""

import functools
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.images import Pixels
from screenbot.spec.sensors.state import InkStyle
from screenbot.vision.masks import grown

INKED = 100
"""The least level in an ink map that counts as part of a character."""

MARGIN = 3
"""The least number of rows that an area leaves above and below its digits."""

_LEAST_CONTRAST = 24
_COLOURS = 4
_SLANTS = (0.1, 0.15, 0.2, 0.25, 0.3)


class Ink(NamedTuple):
    colour: tuple[int, int, int]
    contrast: int
    """How far the colours around the text are from it, in the channel that differs most."""
    style: InkStyle = "plain"
    slant: float = 0
    """How far the characters lean to the right, in columns for each row."""


def ink_map(picture: Pixels, ink: Ink) -> Pixels:
    """Return upright text as white on black, with its soft edges."""
    levels: Pixels = cv2.LUT(_distances(picture, ink.colour), _ramp(ink.contrast))
    if ink.style == "background":
        levels = ~levels
    elif ink.style == "outlined":
        framed = cv2.copyMakeBorder((levels > 0).view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=[1])
        cv2.floodFill(framed, None, (0, 0), [0])
        # Outlines also enclose bits of the background. Those that lack the ink's own colour are dropped.
        levels *= (framed[1:-1, 1:-1] > 0) & grown(levels == 255, 1)
    # No character is as tall as the area, and no text fills a row of its margin, so those are borders.
    levels[:, levels.min(axis=0) >= INKED] = 0
    for margin in (levels[:MARGIN], levels[-MARGIN:]):
        margin[(margin >= INKED).sum(axis=1) > max(levels.shape[1] / 2, 3 * len(levels))] = 0
    return _upright(levels, ink.slant) if ink.slant else levels


def without_scenery(levels: Pixels) -> Pixels | None:
    """Return an ink map without the shapes that reach its top or bottom, or None if it has no such shape.

    An area is taller than its text, so these are not text, though one may have a character joined to it.
    """
    if max(levels[0].max(), levels[-1].max()) < INKED:
        return None
    inked = levels >= INKED
    labels = cv2.connectedComponents(inked.view(np.uint8))[1]
    cleared: Pixels = levels * grown(inked & ~np.isin(labels, labels[[0, -1]]), 1)
    return cleared


def likely_inks(picture: Pixels) -> list[Ink]:
    """Return the inks in which the text of a tightly cut RGB picture may be drawn, likeliest first."""
    edge = np.concatenate([picture[0], picture[-1]])
    ground = np.median(edge, axis=0)
    from_ground = _distances(picture, ground)
    if from_ground.max() < _LEAST_CONTRAST:
        return []
    # Thin strokes have few pixels of the pure colour, but those are the farthest from the background.
    colours = [np.median(picture[from_ground >= 0.9 * from_ground.max()], axis=0), *_common_colours(picture)]
    inks: list[Ink] = []
    for colour in colours:
        if any(abs(colour - each.colour).max() < _LEAST_CONTRAST for each in inks):
            continue
        if colour is not colours[0] and _is_blend(colour, ground, colours[0]):
            continue
        rgb = int(colour[0]), int(colour[1]), int(colour[2])
        distances = _distances(picture, colour)
        contrast, farthest = int(abs(colour - ground).max()), int(np.percentile(distances, 97))
        if contrast >= _LEAST_CONTRAST:
            inks += [Ink(rgb, contrast), Ink(rgb, contrast // 2)]
        if farthest >= _LEAST_CONTRAST:
            inks.append(_enclosed(picture, Ink(rgb, farthest, "outlined")))
    plain_ground = int(ground[0]), int(ground[1]), int(ground[2])
    faintest = max(_LEAST_CONTRAST, int(np.median(from_ground[from_ground >= _LEAST_CONTRAST / 2])))
    inks.insert(3, Ink(plain_ground, faintest, "background"))
    maps = ((ink, ink_map(picture, ink)) for ink in dict.fromkeys(inks))
    inks = [ink._replace(slant=_slant(levels)) for ink, levels in maps if _is_like_text(levels)]
    return sorted(inks, key=lambda ink: not has_outline(picture, ink))


def _enclosed(picture: Pixels, ink: Ink) -> Ink:
    """Return an outlined ink with the colour that it finds, as any light colour finds white inside black."""
    inked = ink_map(picture, ink) >= INKED
    if not inked.any():
        return ink
    red, green, blue = np.median(picture[inked], axis=0).astype(int).tolist()
    farthest = int(np.percentile(_distances(picture, (red, green, blue)), 97))
    return Ink((red, green, blue), max(farthest, _LEAST_CONTRAST), "outlined")


def has_outline(picture: Pixels, ink: Ink) -> bool:
    """Return whether an outlined ink is indeed enclosed by one colour, which the background lacks."""
    if ink.style != "outlined":
        return False
    inked = ink_map(picture, ink._replace(slant=0)) >= INKED
    around = grown(inked, 1) & ~inked
    if not around.any():
        return False
    is_like = _distances(picture, np.median(picture[around], axis=0)) < ink.contrast / 4
    return bool(
        is_like[around].mean() > 0.7 and is_like[[0, -1]].mean() < 0.3 and is_like.mean() > inked.mean() / 2
    )


def _is_blend(colour: Pixels, one: Pixels, other: Pixels) -> bool:
    """Return whether a colour lies between two others, as that of a soft edge does."""
    share = float((colour - one) @ (other - one) / max(1, (other - one) @ (other - one)))
    return 0.1 < share < 1 and bool(abs(one + share * (other - one) - colour).max() < _LEAST_CONTRAST / 2)


def _is_like_text(levels: Pixels) -> bool:
    inked = levels >= INKED
    return bool(inked.any(axis=1).mean() >= 0.15 and inked.mean() < 0.55 and inked[[0, -1]].mean() < 0.3)


def _common_colours(picture: Pixels) -> list[Pixels]:
    pixels = picture.reshape(-1, 3)
    bins = (pixels >> 5).astype(np.int32) @ np.array([64, 8, 1])
    counts = np.bincount(bins)
    commonest = np.argsort(-counts, kind="stable")[: 2 * _COLOURS]
    return [np.median(pixels[bins == each], axis=0) for each in commonest if counts[each] > len(pixels) / 100]


def _slant(levels: Pixels) -> float:
    """Return the lean that, when undone, makes the strokes clearly more vertical."""

    def sharpness(slant: float) -> float:
        return float(np.square(np.diff(_upright(levels, slant).sum(axis=0, dtype=np.float64))).sum())

    best = max(_SLANTS, key=sharpness)
    return best if sharpness(best) > 1.5 * sharpness(0) else 0


def _upright(levels: Pixels, slant: float) -> Pixels:
    height, width = levels.shape
    return cv2.warpAffine(levels, np.array([[1, slant, -slant * height / 2], [0, 1, 0]]), (width, height))


def _distances(picture: Pixels, colour: Pixels | tuple[int, int, int]) -> Pixels:
    red, green, blue = cv2.split(cv2.absdiff(picture, np.array([*colour, 0], np.float64)))
    return cv2.max(cv2.max(red, green), blue)


@functools.lru_cache(maxsize=64)
def _ramp(contrast: int) -> Pixels:
    """Map distances to levels. Both ends are flat, so that small changes of shade change nothing."""
    return np.interp(np.arange(256), [0.15 * contrast, 0.8 * contrast], [255, 0]).astype(np.uint8)
