"""Follows one thing that moves to and fro, such as a block over a tower, by the cells that change.

It may touch what it is to land on, so it is seldom a shape of its own.
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from screenbot.spec.base import Box
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.spec.rollout import Rollout
from screenbot.vision.scene import cut
from screenbot.world.objects.blobs import label_shapes
from screenbot.world.objects.scenery import differing

_LEAST_CELLS = 6
_EDGE_PERCENTILES = (2, 98)
_LEAST_MEMORY, _MEMORY_SECONDS = 3, 0.15
_LEAST_END_SHARE = 0.3
_LEAST_STRAIGHTNESS, _LEAST_SPEED_SHARE = 0.75, 0.08
# A step of a sweep is short beside the picture, and the thing fills only a part of its height.
_LONGEST_MOVE_SHARE, _MOST_HEIGHT_SHARE = 0.2, 0.6
_LEAST_SIGHTINGS, _LEAST_STEADY_SHARE, _LEAST_RANGE_SHARE = 40, 0.15, 0.15


class Sweep(NamedTuple):
    column: float
    """That of its middle."""
    speed: float
    """In cells a second, to the right."""


class SweepReader:
    """Reads the pictures of one episode in order."""

    def __init__(self, ignored: Box | None) -> None:
        self._ignored = ignored
        self._picture: Pixels | None = None
        self._sightings: deque[tuple[float, float]] = deque()
        self.changes = 0
        """The number of pictures that differed from the one before."""

    def read(self, picture: Pixels, time: float) -> Sweep | None:
        """Return the thing, if it has just moved, and has kept its direction for the last few moves."""
        last, self._picture = self._picture, picture.copy()
        if last is None:
            return None
        changed = differing(last, picture)
        if self._ignored:
            cut(changed, self._ignored)[:] = False
        if np.count_nonzero(changed) < _LEAST_CELLS:
            return None
        self.changes += 1
        self._sightings.append((time, _middle_of_largest(changed)))
        while len(self._sightings) > _LEAST_MEMORY and self._sightings[0][0] < time - _MEMORY_SECONDS:
            self._sightings.popleft()
        times, places = np.array(self._sightings).T
        moves, width = np.diff(places), picture.shape[1]
        if len(places) < _LEAST_MEMORY or not abs(moves).max() <= _LONGEST_MOVE_SHARE * width:
            return None
        speed = float(moves.sum() / (times[-1] - times[0]))
        is_steady = abs(moves.sum()) >= _LEAST_STRAIGHTNESS * abs(moves).sum()
        return (
            Sweep(float(places[-1]), speed)
            if is_steady and abs(speed) >= _LEAST_SPEED_SHARE * width
            else None
        )


def _middle_of_largest(changed: Mask) -> float:
    """Return the middle column of the largest change, or NaN if that is the whole view.

    A plain block changes only at its two ends, so large changes in the same rows belong to it.
    """
    _, labels = label_shapes(changed)
    areas = np.bincount(labels[changed])
    rows = np.flatnonzero((labels == areas.argmax()).any(axis=1))
    if len(rows) > _MOST_HEIGHT_SHARE * len(changed):
        return np.nan
    is_own = changed[rows] & (areas >= _LEAST_END_SHARE * areas.max())[labels[rows]]
    return float(np.percentile(np.nonzero(is_own)[1], _EDGE_PERCENTILES).mean())


def fit_middle(rollouts: Sequence[Rollout], ignored: Box | None) -> float | None:
    """Return the middle column of the sweeps, if much of what moves is one thing that goes to and fro."""
    sweeps: list[Sweep] = []
    changes = 0
    for rollout in rollouts:
        reader = SweepReader(ignored)
        sweeps += filter(None, map(reader.read, rollout.pictures, rollout.times.tolist()))
        changes += reader.changes
    if len(sweeps) < max(_LEAST_SIGHTINGS, _LEAST_STEADY_SHARE * changes):
        return None
    left, right = np.percentile([each.column for each in sweeps], _EDGE_PERCENTILES).tolist()
    return (left + right) / 2 if right - left >= _LEAST_RANGE_SHARE * rollouts[0].pictures.shape[1] else None
