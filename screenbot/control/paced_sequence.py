"""Playing a key sequence at a pace that a network sets."""

import math
from collections.abc import Sequence

from screenbot.control.key_sequence import KeySequenceController
from screenbot.control.network import Memory, evaluate
from screenbot.spec.key_strings import KeySequence
from screenbot.spec.network import Input, NetworkSpec
from screenbot.spec.protocols import Action, Controller, Values

_FASTEST = math.log(4)


class PacedSequenceController(Controller):
    """Runs the sequence on a clock of its own. With all outputs at 0, that is the game's clock."""

    def __init__(
        self, sequence: KeySequence, network: NetworkSpec, inputs: Sequence[Input], decide_seconds: float
    ) -> None:
        self._player = KeySequenceController(sequence, decide_seconds)
        self._opening_steps, self._network, self._memory = len(sequence.opening), network, Memory(inputs)
        self.reset()

    def reset(self) -> None:
        self._clock = self._last_time = 0.0
        self._memory.reset()

    def act(self, observation: Values, game_time: float) -> Action:
        outputs = evaluate(self._network, self._memory.vector(observation, game_time))
        step = self._player.place(self._clock) - self._opening_steps
        hurry = outputs[step] if step >= 0 else 0.0
        self._clock += (game_time - self._last_time) * math.exp(max(-_FASTEST, min(_FASTEST, hurry)))
        self._last_time = game_time
        return self._player.act(observation, self._clock)
