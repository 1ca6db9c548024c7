"""Shooting bubbles: wait until all is still, and aim where the shot joins the most of its colour."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from screenbot.policies.objects.overlays import box
from screenbot.spec.bubbles import BubblesSpec
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import NO_ACTION, TARGET, Action, Needs, Observation, Overlay, Policy
from screenbot.vision.palette import Floats
from screenbot.world.bubbles.shots import LEAST_JOINED, ShotModel
from screenbot.world.objects.scenery import differing

_WIDEST_ANGLE, _ANGLES = np.radians(78), 157
# A shot whose neighbours in angle do as well will do well in spite of a small error.
_SMOOTHED_ANGLES = 3
_POPPING_VALUE, _BOUNCING_SHARE = 3, 0.7
_SETTLE_SECONDS = 0.1
# A game whose scenery never rests gets its next shot all the same.
_LONGEST_WAIT_SECONDS = 2
_MOST_STIRRING_SHARE = 0.15
"""So much of a bubble's area may change in a picture that is at rest."""


class BubblesPolicy(Policy):
    def __init__(self, spec: BubblesSpec) -> None:
        self.needs, self._spec = Needs(images={"game": spec.area}, decide_seconds=spec.decide_seconds), spec
        self._model, self._place = ShotModel(spec.launcher), np.array(spec.launcher.place, np.float32)
        ahead = -np.pi / 2 if spec.launcher.place[1] > spec.area.rows / 2 else np.pi / 2
        self._angles = ahead + np.linspace(-_WIDEST_ANGLE, _WIDEST_ANGLE, _ANGLES, dtype=np.float32)
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._picture: Pixels | None = None
        self._changed_at = self._shot_at = 0.0
        self._target: Floats | None = None

    def act(self, observation: Observation) -> Action:
        picture, time = observation.images["game"], observation.time
        most_cells = _MOST_STIRRING_SHARE * self._spec.launcher.diameter**2
        if self._picture is None or np.count_nonzero(differing(self._picture, picture)) > most_cells:
            self._picture, self._changed_at = picture.copy(), time
        if time - self._changed_at < _SETTLE_SECONDS and time - self._shot_at < _LONGEST_WAIT_SECONDS:
            return NO_ACTION
        self._changed_at = self._shot_at = time
        return Action(frozenset([self._spec.button]), self._pointer(self._best_angle(picture)))

    def overlays(self) -> Sequence[Overlay]:
        if self._target is None:
            return ()
        diameter = self._spec.launcher.diameter
        return [box(self._target, (diameter, diameter), self._spec.step, TARGET, "target")]

    def _best_angle(self, picture: Pixels) -> float:
        """Prefer a group that vanishes, then a pair, and then the place farthest from the launcher."""
        places, joined, bounces = self._model.landings(picture, self._angles)
        depths = abs(places[:, 1] - self._place[1]) / len(picture)
        values = joined + _POPPING_VALUE * (joined >= LEAST_JOINED) + depths
        values *= (_BOUNCING_SHARE if self._spec.bounces else 0) ** bounces
        best = int(uniform_filter1d(values, _SMOOTHED_ANGLES).argmax())
        self._target = places[best]
        return float(self._angles[best])

    def _pointer(self, angle: float) -> tuple[float, float]:
        """Return a place far along the shot, where rounding changes the angle least."""
        (left, right), (x, y), rows = self._spec.launcher.walls, self._place.tolist(), self._spec.area.rows
        reach = min(x - left, right - x, max(y, rows - y) / 2)
        return self._spec.step * (x + reach * np.cos(angle)), self._spec.step * (y + reach * np.sin(angle))
