"""What a Q policy is given: the scene that it finds in the picture, or sensor values with their changes."""

from collections import deque
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from screenbot.policies.network import Memory
from screenbot.spec.errors import BadInputError
from screenbot.spec.network import Input
from screenbot.spec.protocols import Needs, Observation
from screenbot.spec.q_policy import VALUE_FEATURES, SceneSpec
from screenbot.vision.scene import Floats, Scene, SceneReader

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


class SceneEncoder:
    def __init__(self, spec: SceneSpec, size: tuple[int, int]) -> None:
        if spec.size != size:
            sizes = ("{}x{}".format(*each) for each in (spec.size, size))
            raise BadInputError(f"The genome learned a game of {next(sizes)}, and this is {next(sizes)}.")
        self.needs, self.reader = Needs(images={"game": spec.area}), SceneReader(spec)
        self.scene: Scene | None = None

    def reset(self) -> None:
        self.reader.reset()
        self.scene = None

    def features(self, observation: Observation) -> Floats:
        self.scene = self.reader.read(observation.images["game"])
        return self.scene.features
