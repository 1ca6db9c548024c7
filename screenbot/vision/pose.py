"""Finding a figure's torso, feet and knees. Points are complex numbers, x + yj, in game pixels."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask

_MIN_TORSO_CELLS = 12
_KNEE_TURNS = np.exp(1j * np.radians(np.arange(0, 80, 4)))
_ALONG = np.linspace(0.2, 1, 5)
# These weights of the hip, the foot and a straight thigh give the points along both bones, for each turn
# of the thigh. The last points are the knees.
_BONES = np.array(
    [
        (share, 1 - share, share / turn) if is_shin else (1, 0, share / turn)
        for is_shin in (True, False)
        for share in _ALONG
        for turn in _KNEE_TURNS
    ]
).T.copy()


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
    # Sorting is several times faster along the last axis, and on 32 bits.
    samples = rgb[:, ::4].transpose(0, 2, 1).astype(np.int32, order="C")
    samples.sort()
    usual = samples[:, None, :, rgb.shape[1] // 8].astype(np.uint8)
    difference = cv2.absdiff(rgb, cv2.resize(usual, rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST))
    differs: Mask = cv2.inRange(difference, (0,) * 3, (contrast - 1,) * 3) == 0
    return differs


def find_torso(mask: Mask, area: Area, reach: float) -> Torso | None:
    """Fit the torso to the pixels near the median, as an arm may split it or a sign share its colour."""
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    if len(rows) < _MIN_TORSO_CELLS:
        return None
    points = columns * area.step_x + rows * (1j * area.step_y)
    columns.sort()
    median = complex(_middle(columns) * area.step_x, _middle(rows) * area.step_y)
    points = points[np.abs(points - median) < reach]
    if len(points) < _MIN_TORSO_CELLS:
        return None
    middle = complex(points.sum()) / len(points)
    points -= middle
    # Squaring doubles each angle, so the two ends of the long axis add up and do not cancel.
    axis = cmath.exp(0.5j * cmath.phase(points.dot(points)))
    return Torso(middle + complex(area.left, area.top), axis if axis.imag < 0 else -axis)


def _middle(ordered: NDArray[np.intp]) -> float:
    return (int(ordered[len(ordered) // 2]) + int(ordered[(len(ordered) - 1) // 2])) / 2


def find_shoes(mask: Mask, area: Area, least: int, most: int) -> list[complex]:
    """Return the middles of the shapes whose sides are within the limits, largest first."""
    _, _, stats, middles = cv2.connectedComponentsWithStats(mask.view(np.uint8), ltype=cv2.CV_16U)
    shapes = [
        (count, complex(area.left + x * area.step_x + 0.5, area.top + y * area.step_y + 0.5))
        for (_, _, columns, rows, count), (x, y) in zip(stats.tolist()[1:], middles.tolist()[1:], strict=True)
        if least <= columns * area.step_x <= most and least <= rows * area.step_y <= most
    ]
    return [middle for _, middle in sorted(shapes, key=lambda shape: -shape[0])]


def find_legs(
    figure: Mask, area: Area, hip: complex, feet: Sequence[complex], thigh: float, shin: float
) -> list[Leg]:
    """Find the forward-bent knees that best join the hip to the feet with the bones inside the figure."""
    if not feet:
        return []
    corner = complex(area.left, area.top)
    ends = np.array(
        [(hip - corner, foot - corner, cmath.rect(thigh, cmath.phase(foot - hip))) for foot in feet]
    )
    bones = ends.dot(_BONES)
    cells = (bones.view(np.float64).reshape(len(feet), -1, 2) / (area.step_x, area.step_y)).astype(np.float32)
    inside = cv2.remap(figure.view(np.uint8), cells, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
    knees = bones[:, -len(_KNEE_TURNS) :]
    fits = inside.reshape(len(feet), -1, len(_KNEE_TURNS)).sum(axis=1) / (2 * len(_ALONG))
    fits -= np.abs(np.abs(knees - ends[:, 1:2]) / shin - 1)
    return [
        Leg(complex(knees[leg, best]) + corner, float(fits[leg, best]))
        for leg, best in enumerate(fits.argmax(axis=1).tolist())
    ]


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
