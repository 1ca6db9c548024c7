"""Follows shapes from picture to picture, and so gives them velocities.

Each track has an alpha-beta filter with the gains of a straight line that is fitted to its last places
(Brookner 1998, "Tracking and Kalman filtering made easy", chapter 1).
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from screenbot.spec.objects import ObjectKind
from screenbot.spec.protocols import Mask
from screenbot.vision.palette import Floats
from screenbot.world.objects.blobs import ALIKE, Blobs, distances, look_vectors, vectors_of

Count = TypeVar("Count", float, Floats)

_MEMORY = 14
_LONGEST_MOVE_SHARE = 0.07
_LOOK_COST = 2.5
_MOST_MISSES = 3
# A place that is farther from its prediction than this, and a share of one move, shows a new course.
_SURPRISE, _SURPRISE_SHARE = 1.6, 0.6
_STEADY_SIZE = 1.5
_LOOK_GAIN = 0.3
# The velocity that a kind is expected to have counts as so many sightings.
_PRIOR_SIGHTINGS = 3


class Objects(NamedTuple):
    """Each array has a row for each object. Places are in cells, and velocities in cells a step."""

    numbers: NDArray[np.intp]
    """Each object keeps its number."""
    kinds: NDArray[np.intp]
    places: Floats
    sizes: Floats
    velocities: Floats
    centroids: Floats
    colours: Floats
    sightings: NDArray[np.intp]
    """In how many pictures it has been seen."""
    steadiness: Floats
    """For each axis, how many of those lie on its present course."""
    misses: NDArray[np.intp]
    """For how many pictures it has not been seen."""

    def part(self, rows: Mask | NDArray[np.intp]) -> "Objects":
        return Objects._make(each[rows] for each in self)


def line_gains(sightings: Count) -> tuple[Count, Count]:
    """Return how much of an error corrects the place and the speed, after so many sightings."""
    pairs = sightings * (sightings + 1)
    return (4 * sightings - 2) / pairs, 6 / pairs


class Tracker:
    """Reads the shapes of one episode in order. An object like none of the kinds has the next number."""

    def __init__(self, shape: tuple[int, ...], kinds: Sequence[ObjectKind] = ()) -> None:
        self._longest_move = _LONGEST_MOVE_SHARE * max(shape[:2])
        self._last_cell = np.array([shape[1] - 1, shape[0] - 1], np.float32)
        self._looks = vectors_of([each.look for each in kinds])
        self._velocities = np.array([*(each.velocity for each in kinds), (0, 0)], np.float32)
        self._count = 0
        self.scroll = 0.0
        """How far most objects moved down between the last two pictures."""
        self.objects = self._new(Blobs(*(np.zeros((0, width), np.float32) for width in (2, 2, 2, 3))))

    def update(self, blobs: Blobs, steps: float = 1) -> Objects:
        """Take in the shapes of a picture that comes so many steps after the last."""
        last = self.objects
        moves = last.velocities * np.float32(steps)
        expected = last._replace(
            places=last.places + moves, centroids=last.centroids + moves, misses=last.misses + 1
        )
        old, new = self._pairs(expected, blobs, steps)
        drops = np.sort(blobs.centroids[new, 1] - last.centroids[old, 1])
        self.scroll = float(drops[len(drops) // 2]) if len(drops) else 0
        is_missed, is_new = np.ones(len(last.numbers), np.bool_), np.ones(len(blobs.places), np.bool_)
        is_missed[old] = is_new[new] = False
        is_missed &= (expected.misses <= _MOST_MISSES) & (expected.sightings > expected.misses)
        parts = [self._corrected(expected.part(old), blobs.part(new), steps)]
        if is_missed.any():
            parts.append(expected.part(is_missed))
        if is_new.any():
            parts.append(self._new(blobs.part(is_new)))
        self.objects = Objects._make(map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]
        return self.objects

    def _pairs(
        self, expected: Objects, blobs: Blobs, steps: float
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        offsets = abs(expected.places[:, None] - blobs.places)
        growth = abs(expected.sizes[:, None] - blobs.sizes) / 2
        # A shape that grows or is cut off keeps one of its edges.
        costs = np.maximum(offsets - growth, offsets / 4).sum(axis=2)
        costs += _LOOK_COST * distances(look_vectors(expected.colours, expected.sizes), blobs.looks)
        limit = self._longest_move * max(steps, 1)
        old, new = linear_sum_assignment(np.minimum(costs, limit))
        is_near = costs[old, new] < limit
        return old[is_near], new[is_near]

    def _corrected(self, expected: Objects, seen: Blobs, steps: float) -> Objects:
        offsets, growth = seen.places - expected.places, (seen.sizes - expected.sizes) / 2
        # Where the size changes, the edge that kept its course tells the move. One on the border does not.
        by_low, by_high = offsets - growth, offsets + growth
        errors = np.where(
            abs(growth) <= _STEADY_SIZE / 2, offsets, np.where(abs(by_low) < abs(by_high), by_low, by_high)
        )
        is_low_cut = seen.places - seen.sizes / 2 < 0
        is_high_cut = seen.places + seen.sizes / 2 > self._last_cell
        errors = np.where(is_low_cut, by_high, np.where(is_high_cut, by_low, errors))
        is_surprise = abs(errors) > _SURPRISE + _SURPRISE_SHARE * steps * abs(expected.velocities)
        counts = np.minimum(expected.steadiness + 1, np.where(is_surprise, 3, _MEMORY).astype(np.float32))
        place_gains, speed_gains = line_gains(counts)
        elapsed = np.float32(steps) * expected.misses[:, None]
        colours = expected.colours + _LOOK_GAIN * (seen.colours - expected.colours)
        return Objects(
            numbers=expected.numbers,
            kinds=self._kinds(look_vectors(colours, seen.sizes)),
            places=seen.places - (1 - place_gains) * errors,
            sizes=seen.sizes,
            velocities=(expected.velocities + speed_gains * errors / elapsed).astype(np.float32),
            centroids=seen.centroids,
            colours=colours,
            sightings=expected.sightings + 1,
            steadiness=counts,
            misses=np.zeros_like(expected.misses),
        )

    def _new(self, blobs: Blobs) -> Objects:
        count, kinds = len(blobs.places), self._kinds(blobs.looks)
        self._count += count
        velocities = self._velocities[kinds]
        return Objects(
            numbers=np.arange(self._count - count, self._count),
            kinds=kinds,
            places=blobs.places,
            sizes=blobs.sizes,
            velocities=velocities,
            centroids=blobs.centroids,
            colours=blobs.colours,
            sightings=np.ones(count, np.intp),
            steadiness=np.where(velocities, _PRIOR_SIGHTINGS, 1).astype(np.float32),
            misses=np.zeros(count, np.intp),
        )

    def _kinds(self, looks: Floats) -> NDArray[np.intp]:
        unlikeness = np.full((len(looks), len(self._looks) + 1), ALIKE, np.float32)
        unlikeness[:, :-1] = distances(looks, self._looks)
        return np.asarray(unlikeness.argmin(axis=1))
