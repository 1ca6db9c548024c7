"""Playing by the moment of a press: press as the thing that goes to and fro passes a mark."""

import math
from collections.abc import Sequence

from screenbot.spec.protocols import NO_ACTION, TARGET, Action, Needs, Observation, Overlay, Policy
from screenbot.spec.timing import TimingSpec
from screenbot.world.sweep import SweepReader

# A game may wait for a press before anything moves.
_LONGEST_WAIT_SECONDS = 6


class TimingPolicy(Policy):
    def __init__(self, spec: TimingSpec, has_pointer: bool) -> None:
        self.needs, self._spec = Needs(images={"game": spec.area}, decide_seconds=spec.decide_seconds), spec
        self._press = Action(
            frozenset([spec.button]), (spec.size[0] / 2, spec.size[1] / 2) if has_pointer else None
        )
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._reader, self._pressed_at = SweepReader(self._spec.ignored), -self._spec.rest_seconds
        self._approach = 0.0
        """The direction in which it was last seen short of the mark, or 0."""

    def act(self, observation: Observation) -> Action:
        spec, waited = self._spec, observation.time - self._pressed_at
        sweep, has_passed = self._reader.read(observation.images["game"], observation.time), False
        if sweep and waited >= spec.rest_seconds:
            way = math.copysign(1, sweep.speed)
            is_short = way * (spec.column - sweep.column - spec.lead_seconds * sweep.speed) > 0
            has_passed = not is_short and way == self._approach and (way > 0 or not spec.is_one_way)
            self._approach = way * is_short
        if not has_passed and waited < _LONGEST_WAIT_SECONDS:
            return NO_ACTION
        self._pressed_at, self._approach = observation.time, 0
        return self._press

    def overlays(self) -> Sequence[Overlay]:
        x = self._spec.column * self._spec.step
        return [Overlay("path", [(x, 0), (x, self._spec.size[1] - 1)], TARGET, "mark")]
