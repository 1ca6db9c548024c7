"""Notices when an episode stops being a fair game."""

import numpy as np

from screenbot.spec.errors import SpoiledError, StageLostError
from screenbot.spec.geometry import Area
from screenbot.spec.protocols import Frame, Stage

_REFIND_SECONDS = 2
_LOST_SECONDS = 10
_BLIND_SECONDS = 0.5
_MOVED_SHARE = 0.01


class Vigil:
    """Watches one episode for a game that has frozen, moved or vanished."""

    def __init__(
        self, stage: Stage, frozen_seconds: float | None, moving: tuple[Area, ...], first: Frame
    ) -> None:
        self._stage, self._frozen_seconds, self._moving = stage, frozen_seconds, moving
        self._last_change = first
        self._first_miss: float | None = None
        self._searched = first.time
        self.blind = False
        """No phase has matched for a while, so what has the focus may not be the game."""

    def see_pixels(self, frame: Frame) -> None:
        if self._frozen_seconds is None or not self._moving:
            return
        before = self._last_change
        if frame.time - before.time < self._frozen_seconds / 4:
            return
        if not all(np.array_equal(frame.pixels[area], before.pixels[area]) for area in self._moving):
            self._last_change = frame
        elif frame.time - before.time > self._frozen_seconds and not self.blind:
            raise SpoiledError("the game was paused or hung")

    def see_phase(self, time: float, recognised: bool) -> None:
        if recognised:
            self._first_miss, self.blind = None, False
            return
        # Counted from the first miss, as one look into a fade or a flash says nothing of the time before it.
        if self._first_miss is None:
            self._first_miss = self._searched = time
        self.blind = time - self._first_miss > _BLIND_SECONDS
        if time - self._first_miss > _LOST_SECONDS:
            raise StageLostError("The game vanished from the screen. Keep all of it in sight.")
        if time - self._searched > _REFIND_SECONDS:
            self._searched, before = time, self._stage.view.region
            self._stage.find()
            shifts = (abs(old - new) for old, new in zip(before, self._stage.view.region, strict=True))
            if max(shifts) > _MOVED_SHARE * before[2]:
                raise SpoiledError("the game moved")
