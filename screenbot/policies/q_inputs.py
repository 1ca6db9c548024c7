"""The protocol of a Q policy's inputs, and the inputs that are sensor values with their changes."""

from collections import deque
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from screenbot.policies.network import Memory
from screenbot.spec.network import Input
from screenbot.spec.protocols import Needs, Observation
from screenbot.spec.q_policy import VALUE_FEATURES
from screenbot.vision.palette import Floats

# A value changes by a small part of its range in one step.
_CHANGE_GAIN = 3


class Encoder(Protocol):
    needs: Needs

    def reset(self) -> None: ...

    def features(self, observation: Observation) -> Floats:
        """Return the network's inputs, from -1 to 1. It is called once for each step, in order."""


class ValueEncoder:
    def __init__(self, inputs: Sequence[Input]) -> None:
        self.needs, self._memory = Needs.of(inputs), Memory(inputs)
        self._recent: deque[list[float]] = deque(maxlen=VALUE_FEATURES)

    def reset(self) -> None:
        self._memory.reset()
        self._recent.clear()

    def features(self, observation: Observation) -> Floats:
        now = self._memory.vector(observation.values, observation.time)
        self._recent.extend([now] * (1 if self._recent else VALUE_FEATURES))
        changes = np.tanh(_CHANGE_GAIN * np.diff(self._recent, axis=0))
        return np.concatenate([np.clip(now, -1, 1), changes.ravel()], dtype=np.float32)
