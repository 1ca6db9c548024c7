"""Finding a figure's torso, feet and knees. Points are complex numbers, x + yj, in game pixels."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask

_MIN_TORSO_CELLS = 12
_KNEE_TURNS = np.exp(1j * np.radians(np.arange(0, 80, 4)))
_ALONG = np.linspace(0.2, 1, 5)


class Torso(NamedTuple):
    middle: complex
    up: complex
    """The direction of the head, of length 1."""

    @property
    def angle(self) -> float:
        """Degrees clockwise from upright."""
        return math.degrees(cmath.phase(self.up * 1j))


class Leg(NamedTuple):
    knee: complex
    fit: float
    """1 where the bones have their length and lie wholly inside the figure."""


def silhouette(rgb: Pixels, contrast: int) -> Mask:
    """Select the pixels that differ from the median colour of their row."""
    usual = np.sort(rgb[:, ::4], axis=1)[:, rgb.shape[1] // 8]
    difference = cv2.absdiff(rgb, np.repeat(usual[:, None], rgb.shape[1], axis=1))
    return ~cv2.inRange(difference, np.zeros(3), np.full(3, contrast - 1.0)).astype(np.bool_)


def find_torso(mask: Mask, area: Area, reach: float) -> Torso | None:
    """Fit the torso to the pixels near the median, as an arm may split it or a sign share its colour."""
    rows, columns = mask.nonzero()
    points = area.left + columns * area.step_x + 1j * (area.top + rows * area.step_y)
    if len(points):
        points = points[np.abs(points - complex(np.median(points.real), np.median(points.imag))) < reach]
    if len(points) < _MIN_TORSO_CELLS:
        return None
    middle = complex(points.mean())
    # Squaring doubles each angle, so the two ends of the long axis add up and do not cancel.
    axis = cmath.exp(0.5j * cmath.phase(np.square(points - middle).sum()))
    return Torso(middle, axis if axis.imag < 0 else -axis)


def find_leg(figure: Mask, area: Area, hip: complex, foot: complex, thigh: float, shin: float) -> Leg:
    """Find the forward-bent knee that best joins hip and foot with both bones inside the figure."""
    knees = hip + cmath.rect(thigh, cmath.phase(foot - hip)) / _KNEE_TURNS
    bones = np.hstack([hip + np.outer(knees - hip, _ALONG), foot + np.outer(knees - foot, _ALONG)])
    rows = np.rint((bones.imag - area.top) / area.step_y).astype(int).clip(0, area.rows - 1)
    columns = np.rint((bones.real - area.left) / area.step_x).astype(int).clip(0, area.columns - 1)
    fit = figure[rows, columns].mean(axis=1) - np.abs(np.abs(knees - foot) - shin) / shin
    return Leg(complex(knees[fit.argmax()]), float(fit.max()))


class Feet:
    """Tracks two feet. A hidden foot keeps its last position for `hold` seconds."""

    def __init__(self, hold: float) -> None:
        self._hold = hold
        self._known: list[tuple[float, complex]] = []

    def update(self, time: float, sightings: Sequence[complex]) -> list[complex]:
        """Return the known feet from rear to front. `sightings` lists the likeliest shapes first."""
        known = [(seen, foot) for seen, foot in self._known if time - seen <= self._hold]
        if len(sightings) == 1:
            known = sorted(known, key=lambda each: abs(each[1] - sightings[0]))[1:]
        self._known = [*((time, foot) for foot in sightings), *known][:2]
        feet = sorted((foot for _, foot in self._known), key=lambda foot: foot.real)
        return feet * 2 if len(feet) == 1 else feet  # A single visible foot covers the other.
