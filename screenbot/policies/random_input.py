"""Playing at random."""

import random

from screenbot.spec.calibration import Calibration
from screenbot.spec.policies import RandomSpec
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Observation, Policy


class RandomPolicy(Policy):
    """Holds one button or none for a moment, and in a game with a pointer moves that anywhere."""

    def __init__(self, calibration: Calibration, spec: RandomSpec | None = None) -> None:
        self._calibration, self._spec = calibration, spec or RandomSpec()
        self.needs = Needs(decide_seconds=self._spec.decide_seconds)
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._random = random.Random(f"random input {seed}")
        self._action, self._until = NO_ACTION, 0.0
        self._last_press = frozenset[str]()
        self._is_resting = True

    def act(self, observation: Observation) -> Action:
        if observation.time < self._until:
            return self._action
        rest = self._spec.rest_seconds
        self._is_resting = not self._is_resting
        if rest and self._is_resting:
            self._until, self._action = observation.time + self._random.uniform(*rest), NO_ACTION
        else:
            self._until = observation.time + self._random.uniform(*self._spec.hold_seconds)
            self._action = self._with_pointer(self._next_buttons())
        return self._action

    def _next_buttons(self) -> frozenset[str]:
        each_alone = [frozenset([name]) for name in self._spec.only or self._calibration.actions]
        if not (self._spec.rest_seconds and each_alone):
            return self._random.choice([frozenset[str](), *each_alone])
        if not self._last_press or self._random.random() >= self._spec.repeat_chance:
            self._last_press = self._random.choice(each_alone)
        return self._last_press

    def _with_pointer(self, buttons: frozenset[str]) -> Action:
        # The pointer rests while a button is released, or hardly any press would count as a click.
        if not (self._calibration.pointer and self._spec.moves_pointer) or (
            self._action.buttons and not buttons
        ):
            return Action(buttons)
        width, height = self._calibration.size
        return Action(buttons, (self._random.uniform(0, width - 1), self._random.uniform(0, height - 1)))
