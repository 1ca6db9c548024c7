"""Detects a game that has frozen, moved or vanished, and collects signs of a faulty calibration."""

from collections.abc import Iterable

import numpy as np

from screenbot.spec.calibration import Calibration
from screenbot.spec.errors import EpisodeInterruptedError, StageLostError
from screenbot.spec.geometry import Area
from screenbot.spec.protocols import NO_ACTION, Action, Frame, Stage, Values

_REFIND_SECONDS = 2
_LOST_SECONDS = 10
_UNRECOGNISED_SECONDS = 0.5
_LATE_STEP_FACTOR = 1.5
_MAX_LATE_SHARE = 0.2


class GameVanishedError(StageLostError):
    """No phase has matched for a long time, though the stage still works."""


class Watchdog:
    """Watches one episode for a game that has frozen, moved or vanished."""

    def __init__(
        self, stage: Stage, frozen_seconds: float | None, moving: tuple[Area, ...], first: Frame
    ) -> None:
        self._stage, self._frozen_seconds, self._moving = stage, frozen_seconds, moving
        self._last_change = first
        self._first_miss: float | None = None
        self._searched = first.time
        self.game_unrecognised = False
        """No phase has matched for a while, so what has the focus may not be the game."""

    def check_pixels(self, frame: Frame, is_waiting: bool) -> None:
        """Raise `EpisodeInterruptedError` if the sensors' pixels have not changed for too long in play."""
        if self._frozen_seconds is None or not self._moving:
            return
        if is_waiting:
            self._last_change = frame
        before = self._last_change
        if frame.time - before.time < self._frozen_seconds / 4:
            return
        if not all(np.array_equal(frame.pixels[area], before.pixels[area]) for area in self._moving):
            self._last_change = frame
        elif frame.time - before.time > self._frozen_seconds and not self.game_unrecognised:
            raise EpisodeInterruptedError("the game was paused or hung")

    def check_phase(self, time: float, recognised: bool) -> None:
        """Search for the game while no phase matches, and raise an error if it has moved or vanished."""
        if recognised:
            self._first_miss, self.game_unrecognised = None, False
            return
        # Count from the first miss, as one frame of a fade or a flash says nothing of earlier ones.
        if self._first_miss is None:
            self._first_miss = self._searched = time
        self.game_unrecognised = time - self._first_miss > _UNRECOGNISED_SECONDS
        if time - self._first_miss > _LOST_SECONDS:
            raise GameVanishedError("The game vanished from the screen. Keep all of it in sight.")
        if time - self._searched > _REFIND_SECONDS:
            self._searched, before = time, self._stage.view
            self._stage.find()
            if self._stage.view.has_moved_from(before):
                raise EpisodeInterruptedError("the game moved")


class EpisodeDiagnostics:
    """Collects the symptoms of one episode, from which training warns of a faulty set-up."""

    def __init__(self, calibration: Calibration, observed: Iterable[str], first: Values) -> None:
        self._calibration, self._observed = calibration, tuple(observed)
        self._unchanged = {name: first.get(name) for name in self._observed}
        self._player_values: set[float] = set()
        self._pressed = False
        self._steps = self._late_steps = 0

    def add(self, action: Action, seconds: float, values: Values) -> None:
        self._pressed |= action != NO_ACTION
        if len(self._player_values) < 2 and (player := self._calibration.player or "") in values:
            self._player_values.add(values[player])
        self._steps += 1
        self._late_steps += seconds > _LATE_STEP_FACTOR * self._calibration.timing.decide_seconds
        if self._unchanged:
            self._unchanged = {
                name: first for name, first in self._unchanged.items() if values.get(name) == first
            }

    def found(self, has_score: bool) -> tuple[str, ...]:
        """Return the names of the symptoms that the episode has shown."""
        symptoms = {
            "slow": self._late_steps > _MAX_LATE_SHARE * self._steps,
            "no-score": not has_score,
            "idle": not self._pressed,
            "no-effect": self._pressed and bool(self._calibration.player) and len(self._player_values) < 2,
            **{f"still:{name}": name in self._unchanged for name in self._observed},
        }
        return tuple(name for name, shown in symptoms.items() if shown)
