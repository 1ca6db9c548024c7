"""The transitions of one episode, for learning from each step."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Trajectory:
    """Each array has a row for each step."""

    inputs: NDArray[np.int8]
    choices: NDArray[np.uint8]
    rewards: NDArray[np.float32]
    terminated: bool
    """The game was over after the last step, and neither won nor cut off."""


class Decided(NamedTuple):
    """What a policy's last decision was based on, and which of its choices it took."""

    inputs: NDArray[np.int8]
    choice: int


@runtime_checkable
class ChoosingPolicy(Protocol):
    """A policy whose steps can be learned from."""

    def last_decision(self) -> Decided: ...


class TrajectoryBuilder:
    def __init__(self, policy: ChoosingPolicy) -> None:
        self._policy = policy
        self._steps: list[tuple[NDArray[np.int8], int, float]] = []

    def add(self, reward: float) -> None:
        self._steps.append((*self._policy.last_decision(), reward))

    def build(self, terminated: bool) -> Trajectory:
        inputs, choices, rewards = zip(*self._steps, strict=True)
        return Trajectory(
            np.array(inputs), np.array(choices, np.uint8), np.array(rewards, np.float32), terminated
        )
