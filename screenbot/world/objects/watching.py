"""Turns rollouts into what was seen in them: sights, the tracks of objects, and paths on an even clock."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenbot.spec.protocols import Mask
from screenbot.spec.rollout import Rollout
from screenbot.vision.palette import Floats
from screenbot.world.objects.reader import ObjectReader, Sight
from screenbot.world.objects.tracking import Objects

_LEAST_SIGHTINGS = 3
_LONGEST_GAP_SECONDS = 0.12
# A lost game may go on for a while, with a player that no longer answers to the keys.
_DYING_SECONDS, _DYING_SHARE = 1.5, 0.35
# A game may open with an animation, which the keys do not steer either.
_OPENING_SECONDS = 1.4


class Track(NamedTuple):
    """One object through an episode."""

    steps: NDArray[np.intp]
    """The steps at which it was seen."""
    sightings: Objects
    """A row for each of those."""
    is_whole: bool
    """It both appeared and left within the episode."""


class Path(NamedTuple):
    """The places of one thing, and the buttons that were then held, at even times."""

    places: Floats
    """A place that was not seen is NaN."""
    held: Mask
    lost_at: Floats | None = None
    """Where it was last seen, if the game was lost."""


class Watched(NamedTuple):
    rollout: Rollout
    sights: Sequence[Sight]
    tracks: Sequence[Track]
    births: Floats
    """For each track, its first step and place."""

    @property
    def living_steps(self) -> int:
        """The number of steps in which the game was surely not yet lost."""
        times = self.rollout.times
        dying = min(_DYING_SECONDS, _DYING_SHARE * float(times[-1])) if self.rollout.terminated else 0
        return int(np.searchsorted(times, times[-1] - dying, side="right"))

    @property
    def player_places(self) -> Floats:
        return np.array(
            [(np.nan, np.nan) if each.player is None else each.player for each in self.sights], np.float32
        )

    def path(self, steps: NDArray[np.intp], places: Floats, seconds: float) -> Path:
        """Return the part of a course that was in play, with `seconds` from one place to the next."""
        is_seen = ~np.isnan(places[:, 0])
        lost_at = places[is_seen][-1] if self.rollout.terminated and is_seen.any() else None
        is_kept = (steps < self.living_steps) & is_seen
        if self.rollout.times[-1] > _OPENING_SECONDS / _DYING_SHARE:
            is_kept &= self.rollout.times[steps] > _OPENING_SECONDS
        times, places = self.rollout.times[steps[is_kept]], places[is_kept]
        if not len(times):
            return Path(places, self.rollout.held[:0], lost_at)
        even = np.arange(times[0], times[-1] + seconds / 2, seconds)
        between = np.column_stack([np.interp(even, times, each) for each in places.T]).astype(np.float32)
        later = np.searchsorted(times, even - seconds / 4).clip(max=len(times) - 1)
        is_in_gap = (times[later] > even + seconds / 4) & (
            times[later] - times[later - 1] > _LONGEST_GAP_SECONDS
        )
        between[is_in_gap] = np.nan
        return Path(
            between, self.rollout.held[np.searchsorted(self.rollout.times, even + seconds / 2) - 1], lost_at
        )


def watch(rollout: Rollout, reader: ObjectReader) -> Watched:
    reader.reset()
    sights = [reader.read(*each) for each in zip(rollout.pictures, rollout.times.tolist(), strict=True)]
    steps = np.repeat(np.arange(len(sights)), [len(each.objects.numbers) for each in sights])
    every = Objects._make(map(np.concatenate, zip(*(each.objects for each in sights), strict=True)))
    rows = np.flatnonzero(every.misses == 0)
    rows = rows[np.argsort(every.numbers[rows], kind="stable")]
    groups = np.split(rows, 1 + np.flatnonzero(np.diff(every.numbers[rows])))
    tracks = [
        Track(steps[each], every.part(each), 0 < steps[each[0]] <= steps[each[-1]] < len(sights) - 1)
        for each in groups
        if len(each) >= _LEAST_SIGHTINGS
    ]
    births = np.array([(each.steps[0], *each.sightings.places[0]) for each in tracks], np.float32)
    return Watched(rollout, sights, tracks, births.reshape(-1, 3))
