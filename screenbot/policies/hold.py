"""Playing by the length of a press: wait until all is still, and hold for as long as the target is far."""

import math
import random
from collections.abc import Sequence

from screenbot.spec.holding import HoldSpec
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import NO_ACTION, TARGET, Action, Needs, Observation, Overlay, Policy
from screenbot.world.holding import origin_of, stretches
from screenbot.world.objects.scenery import differing

_SETTLE_SECONDS = 0.3
# A game whose scenery never rests gets its next press all the same.
_LONGEST_WAIT_SECONDS = 4
_RANDOM_SECONDS = (0.1, 1.5)


class HoldPolicy(Policy):
    def __init__(self, spec: HoldSpec) -> None:
        self.needs, self._spec = Needs(images={"game": spec.area}, decide_seconds=spec.decide_seconds), spec
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._random = random.Random(f"presses {seed}")
        self._picture: Pixels | None = None
        """The latest one, or during a press the last before it."""
        self._changed_at = self._released_at = self._seconds = 0.0
        self._pressed_at: float | None = None
        self._target: tuple[float, float] | None = None

    def act(self, observation: Observation) -> Action:
        picture, time = observation.images["game"], observation.time
        if self._pressed_at is None:
            if self._picture is None or differing(self._picture, picture).any():
                self._changed_at = time
            self._picture = picture.copy()
            if time - self._changed_at < _SETTLE_SECONDS and time - self._released_at < _LONGEST_WAIT_SECONDS:
                return NO_ACTION
            self._pressed_at, self._seconds, self._target = time, self._random.uniform(*_RANDOM_SECONDS), None
        elif not self._target:
            self._aim(picture)
        if time + self._spec.decide_seconds / 2 < self._pressed_at + self._seconds:
            return Action(frozenset([self._spec.button]))
        self._pressed_at, self._changed_at, self._released_at = None, time, time
        self._target = None
        return NO_ACTION

    def overlays(self) -> Sequence[Overlay]:
        if not (self._target and self._spec.reach):
            return ()
        step, row = self._spec.step, self._spec.reach.row
        return [Overlay("path", [(x * step, row * step) for x in self._target], TARGET, "target")]

    def _aim(self, picture: Pixels) -> None:
        assert self._picture is not None
        reach = self._spec.reach
        if not reach or (origin := origin_of(self._picture, picture)) is None:
            return
        near, far = stretches(self._picture, reach.row, origin)[reach.stretch].tolist()
        if not math.isnan(far):
            self._target = origin + near, origin + far
            self._seconds = ((near + far) / 2 - reach.offset) / reach.speed
