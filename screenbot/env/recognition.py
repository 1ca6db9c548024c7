"""Judges glances at the whole game: whether it still looks like play, and whether it shows anything new."""

import functools
from collections.abc import Iterable

import cv2
import numpy as np

from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.vision.images import contrast

_GLANCE_SIDE = 160
_SAME_LEVELS = 24
_PALETTE_BITS = 3
_LEAST_FAMILIAR_SHARE = 0.25
_LEAST_KEPT_EDGES = 0.5
_COMMON_SHARE = 0.01
_LEAST_EDGES = 12
_PICTURES_KEPT = 10_000


def glance_area(size: tuple[int, int], captured: Iterable[Area]) -> Area:
    """Return a thinned picture of the whole game, which is one that is captured anyway if there is one."""
    for area in captured:
        if area[:4] == (0, 0, *size) and area.colour and area.step_x > 1:
            return area
    step = max(1, round(max(size) / _GLANCE_SIDE))
    return Area(0, 0, *size, step, step, colour=True, exact=True)


class PlayRecogniser:
    """Stands in for the probes of a `playing` rule that has none, by learning how play has looked so far."""

    def __init__(self) -> None:
        self._last: Pixels | None = None
        self._palette = np.zeros(1 << 3 * _PALETTE_BITS, np.bool_)

    def recognises(self, picture: Pixels, is_known: bool) -> bool:
        """Return whether a picture is play. `is_known` says so on other evidence, such as the score."""
        colours, edges = _colour_numbers(picture), _edges(picture)
        if not (self._last is None or is_known or self._is_familiar(picture, colours, edges)):
            return False
        self._last, self._last_edges = picture, edges
        self._palette |= (
            np.bincount(colours.ravel(), minlength=len(self._palette)) >= _COMMON_SHARE * colours.size
        )
        return True

    def _is_familiar(self, picture: Pixels, colours: np.ndarray, edges: Mask) -> bool:
        assert self._last is not None
        if np.count_nonzero(self._last_edges) >= _LEAST_EDGES:
            if not edges.any():
                return False  # A blank screen is no game, though it has the colour of the game's background.
            # A game may change all its colours at once, and keep its shapes.
            kept = np.count_nonzero(edges & self._last_edges) / np.count_nonzero(edges | self._last_edges)
            if kept >= _LEAST_KEPT_EDGES:
                return True
        is_unchanged = contrast(picture, self._last) <= _SAME_LEVELS
        return bool(np.mean(is_unchanged | self._palette[colours]) >= _LEAST_FAMILIAR_SHARE)


class Novelty:
    """Tells for how long a game has only stood still, blinked or looped."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._last_news = 0.0

    def stale_seconds(self, time: float, picture: Pixels, score: float | None) -> float:
        if (key := hash(((picture >> 4).tobytes(), score))) not in self._seen:
            if len(self._seen) >= _PICTURES_KEPT:
                self._seen.clear()
            self._seen.add(key)
            self._last_news = time
        return time - self._last_news


def _colour_numbers(picture: Pixels) -> np.ndarray:
    red, green, blue = (each.astype(np.uint16) for each in cv2.split(picture >> 8 - _PALETTE_BITS))
    return (red << _PALETTE_BITS | green) << _PALETTE_BITS | blue


def _edges(picture: Pixels) -> Mask:
    return _largest(cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))) > _SAME_LEVELS


def _largest(channels: Pixels) -> Pixels:
    return functools.reduce(cv2.max, cv2.split(channels))
