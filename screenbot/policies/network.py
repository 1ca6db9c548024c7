"""The neural network policy, with the scaling and history of its inputs."""

import math
import operator
from collections import deque
from collections.abc import Callable, Sequence

from screenbot.spec.network import Activation, Input, NetworkSpec
from screenbot.spec.protocols import Action, Needs, Observation, Policy, Values

_ACTIVATIONS: dict[Activation, Callable[[float], float]] = {
    "identity": lambda z: z,
    "tanh": math.tanh,
    "logistic": lambda z: 0.5 + 0.5 * math.tanh(z / 2),  # This form cannot overflow.
    "relu": lambda z: max(z, 0.0),
}
_BAND = (0.45, 0.55)


def scaled(inputs: Sequence[Input], values: Values) -> list[float]:
    """Return the network's input vector, with each input's range mapped to -1 to 1."""
    vector = []
    for each in inputs:
        low, high = each.range
        value = 2 * (values.get(each.value, each.missing) - low) / (high - low) - 1
        vector.append(min(max(value, -1.0), 1.0) if each.clip else value)
    return vector


class Memory:
    """Scales values, and takes each input from the observation that is nearest to its `ago`."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self._inputs = inputs
        self._histories: dict[float, deque[tuple[float, list[float]]]] = {
            each.ago: deque() for each in inputs
        }
        self._uses_history = any(self._histories)

    def reset(self) -> None:
        for history in self._histories.values():
            history.clear()

    def vector(self, values: Values, game_time: float) -> list[float]:
        if not self._uses_history:
            return scaled(self._inputs, values)
        entry = game_time, scaled(self._inputs, values)
        for ago, history in self._histories.items():
            history.append(entry)
            while len(history) > 1 and (history[0][0] + history[1][0]) / 2 <= game_time - ago:
                history.popleft()
        return [self._histories[each.ago][0][1][index] for index, each in enumerate(self._inputs)]


def evaluate(network: NetworkSpec, vector: Sequence[float]) -> list[float]:
    """Return the network's outputs. For networks this small, plain Python is faster than numpy."""
    levels = list(vector)
    for node in network.nodes:
        total = sum(map(operator.mul, node.weights, map(levels.__getitem__, node.sources)), node.bias)
        levels.append(_ACTIVATIONS[node.activation](total))
    return [levels[output] for output in network.outputs]


class NetworkPolicy(Policy):
    def __init__(
        self, network: NetworkSpec, inputs: Sequence[Input], actions: Sequence[str], size: tuple[int, int]
    ) -> None:
        self.needs = Needs.of(inputs)
        self._network, self._memory, self._actions, self._size = network, Memory(inputs), actions, size

    def reset(self, seed: int) -> None:
        self._memory.reset()

    def act(self, observation: Observation) -> Action:
        outputs = evaluate(self._network, self._memory.vector(observation.values, observation.time))
        if not self._network.aims:
            return Action(self._buttons(outputs))
        *outputs, x, y = outputs
        return Action(self._buttons(outputs), pointer_at(x, y, self._size))

    def _buttons(self, outputs: list[float]) -> frozenset[str]:
        match self._network.decoding:
            case "strongest":
                strongest = max(outputs, default=0)
                chosen = [self._actions[outputs.index(strongest)]] if strongest > 0 else []
            case "each":
                chosen = [action for action, level in zip(self._actions, outputs, strict=True) if level > 0]
            case "band":
                sides = (outputs[0] > _BAND[1], outputs[0] < _BAND[0])
                chosen = [action for action, on in zip(self._actions, sides, strict=False) if on]
        return frozenset(chosen)


def pointer_at(x: float, y: float, size: tuple[int, int]) -> tuple[float, float]:
    """Map a place given from -1 to 1 across the game to game pixels."""
    return (x + 1) / 2 * (size[0] - 1), (y + 1) / 2 * (size[1] - 1)
