"""The replay buffer: the latest transitions, in the order in which they were played."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenbot.spec.trajectory import Trajectory


class Sequences(NamedTuple):
    """Runs of consecutive steps. Each array has a row for each run and a column for each step."""

    inputs: NDArray[np.int8]
    choices: NDArray[np.integer]
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    """The game was over after this step."""
    last: NDArray[np.bool_]
    """The next step in the buffer does not follow from this one."""


class ReplayBuffer:
    def __init__(self, capacity: int, input_count: int) -> None:
        self._capacity, self.added = capacity, 0
        self._inputs = np.zeros((capacity, input_count), np.int8)
        self._choices, self.rewards = np.zeros(capacity, np.uint8), np.zeros(capacity, np.float32)
        self._terminated, self._last = np.zeros(capacity, np.bool_), np.zeros(capacity, np.bool_)

    def __len__(self) -> int:
        return min(self.added, self._capacity)

    def add(self, trajectory: Trajectory) -> None:
        count = min(len(trajectory.choices), self._capacity)
        if not count:
            return
        places = (self.added + np.arange(count)) % self._capacity
        self._inputs[places], self._choices[places] = trajectory.inputs[-count:], trajectory.choices[-count:]
        self.rewards[places] = trajectory.rewards[-count:]
        self._terminated[places] = self._last[places] = False
        self._terminated[places[-1]], self._last[places[-1]] = trajectory.terminated, True
        self.added += count

    def sample(self, count: int, length: int, generator: np.random.Generator) -> Sequences:
        """Draw runs of steps. Later ones come more often, as they are more like the present play."""
        ages = (len(self) * generator.random(count) ** 1.5).astype(int)
        places = (self.added - 1 - ages[:, None] + np.arange(length) - length // 2) % len(self)
        arrays = self._inputs, self._choices, self.rewards, self._terminated, self._last
        return Sequences(*(each[places] for each in arrays))
