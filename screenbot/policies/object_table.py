"""The objects of a picture as a table of numbers, for learners from outside."""

import numpy as np

from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.vision.palette import Floats
from screenbot.world.objects.fit import Vision
from screenbot.world.objects.reader import ObjectReader

OBJECT_ROWS = 32
OBJECT_COLUMNS = (
    "present",
    "player",
    "x",
    "y",
    "width",
    "height",
    "velocity_x",
    "velocity_y",
    "red",
    "green",
    "blue",
)
_FASTEST = 4


class ObjectTable:
    """Row 0 is the player's. The others follow, the nearest to it first, or with no player the largest.

    Places and sizes are shares of the game's sides, and colours run to 1. A velocity of 1 crosses the
    game four times a second.
    """

    def __init__(self, seen: Vision, area: Area, decide_seconds: float) -> None:
        self._reader = ObjectReader(seen.scenery, decide_seconds, (), seen.player)
        self._look, self._seconds = seen.player[0] if seen.player else None, decide_seconds
        self._sides = np.array([area.columns, area.rows], np.float32)
        self.reset()

    def reset(self) -> None:
        self._reader.reset()
        self._last_player: Floats | None = None

    def read(self, picture: Pixels, time: float) -> Floats:
        sight, table = (
            self._reader.read(picture, time),
            np.zeros((OBJECT_ROWS, len(OBJECT_COLUMNS)), np.float32),
        )
        objects, player = sight.objects, sight.player
        if player is not None and self._look:
            velocity = (player - (player if self._last_player is None else self._last_player)) / sight.steps
            table[:1] = self._rows(
                player[None], np.array([self._look.size]), velocity[None], np.array([self._look.colour])
            )
            table[0, OBJECT_COLUMNS.index("player")] = 1
        self._last_player = player
        ranks = -objects.sizes.prod(axis=1) if player is None else np.hypot(*(objects.places - player).T)
        kept = objects.part(np.argsort(ranks, kind="stable")[: OBJECT_ROWS - 1])
        table[1 : 1 + len(kept.places)] = self._rows(kept.places, kept.sizes, kept.velocities, kept.colours)
        return table.clip(-1, 1)

    def _rows(self, places: Floats, sizes: Floats, velocities: Floats, colours: Floats) -> Floats:
        flags = np.tile(np.array([1, 0], np.float32), (len(places), 1))
        lengths = (
            places / self._sides,
            sizes / self._sides,
            velocities / self._sides / self._seconds / _FASTEST,
        )
        return np.hstack([flags, *lengths, colours / 255], dtype=np.float32)
