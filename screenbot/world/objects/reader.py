"""Reads the player and the objects from a game's pictures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from screenbot.spec.base import Box
from screenbot.spec.images import Pixels
from screenbot.spec.objects import Look, ObjectKind, ScenerySpec
from screenbot.spec.protocols import Mask
from screenbot.vision.images import contrast
from screenbot.vision.palette import Floats
from screenbot.vision.scene import cut
from screenbot.world.objects.blobs import find_blobs
from screenbot.world.objects.player import PlayerFollower
from screenbot.world.objects.scenery import Scenery
from screenbot.world.objects.tracking import Objects, Tracker

_LEAST_STEPS = 0.25
_ESTABLISHED_SIGHTINGS = 4


class Sight(NamedTuple):
    """What one picture shows."""

    steps: float
    """The time since the last picture, in decisions."""
    player: Floats | None
    """Its centroid."""
    objects: Objects
    scroll: float
    """How far most objects moved down since the last picture."""


class ObjectReader:
    def __init__(
        self,
        scenery: ScenerySpec,
        decide_seconds: float,
        kinds: Sequence[ObjectKind] = (),
        player: tuple[Look, tuple[float, float]] | None = None,
    ) -> None:
        """`player` is its look, and where it first appears."""
        self._scenery, self._ignored = Scenery(scenery), scenery.ignored
        self._shape = scenery.row_colours.shape[0], scenery.column_colours.shape[0]
        self._decide_seconds, self._kinds, self._player = decide_seconds, kinds, player
        self.reset()

    def reset(self) -> None:
        self._tracker = Tracker(self._shape, self._kinds)
        self._follower = PlayerFollower(*self._player, self._shape) if self._player else None
        self._time: float | None = None
        self._last_score: Pixels | None = None

    def expect_player(self, place: Floats) -> None:
        """Take where the player must be in the next picture."""
        if self._follower:
            self._follower.expect(place)

    def read(self, picture: Pixels, time: float) -> Sight:
        steps = 1 if self._time is None else max((time - self._time) / self._decide_seconds, _LEAST_STEPS)
        self._time = time
        foreground = self._scenery.foreground(picture)
        if self._ignored:
            self._hide_score(picture, foreground, self._ignored)
        blobs, player = find_blobs(picture, foreground, self._ignored), None
        if follower := self._follower:
            others = self._tracker.objects.part(self._tracker.objects.sightings >= _ESTABLISHED_SIGHTINGS)
            expected = others._replace(centroids=others.centroids + steps * others.velocities)
            own = follower.find_alone(picture, foreground, blobs, expected, any_colour=self._scenery.is_relit)
            if own is not None:
                player, blobs = blobs.centroids[own], blobs.part(np.arange(len(blobs.places)) != own)
            else:
                player = follower.find_touching(picture, foreground)
                if player is not None or follower.hide_expected(foreground):
                    blobs = find_blobs(picture, foreground, self._ignored)
        objects = self._tracker.update(blobs, steps)
        return Sight(steps, player, objects, self._tracker.scroll)

    def _hide_score(self, picture: Pixels, foreground: Mask, box: Box) -> None:
        """Things may pass behind the score, which itself mostly stands still."""
        last, self._last_score = self._last_score, cut(picture, box).copy()
        if last is not None and last.size:
            cut(foreground, box)[:] &= contrast(last, self._last_score) > 0
