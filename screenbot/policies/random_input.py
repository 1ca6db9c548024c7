"""Playing at random."""

import random

from screenbot.spec.calibration import Calibration
from screenbot.spec.protocols import NO_ACTION, Action, Observation, Policy

_HOLD_SECONDS = (0.1, 0.4)


class RandomPolicy(Policy):
    """Holds one button or none for a moment, and in a game with a pointer moves that anywhere."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._random = random.Random(f"random input {seed}")
        self._action, self._until = NO_ACTION, 0.0

    def act(self, observation: Observation) -> Action:
        if observation.time >= self._until:
            self._until = observation.time + self._random.uniform(*_HOLD_SECONDS)
            self._action = self._next_action()
        return self._action

    def _next_action(self) -> Action:
        calibration, (width, height) = self._calibration, self._calibration.size
        buttons = self._random.choice(
            [frozenset[str](), *(frozenset([name]) for name in calibration.actions)]
        )
        # The pointer rests while a button is released, or hardly any press would count as a click.
        if not calibration.pointer or (self._action.buttons and not buttons):
            return Action(buttons)
        return Action(buttons, (self._random.uniform(0, width - 1), self._random.uniform(0, height - 1)))
