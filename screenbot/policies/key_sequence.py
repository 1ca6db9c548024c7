"""Playing a key sequence by the clock."""

import bisect
import itertools
import math
from collections.abc import Sequence

from screenbot.policies.network import Memory, evaluate
from screenbot.spec.key_strings import KeySequence
from screenbot.spec.network import Input, NetworkSpec
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Observation, Policy


class KeySequencePolicy(Policy):
    """Keeps to the game's time, so a late look shortens one step and does not delay the rest."""

    def __init__(self, sequence: KeySequence, decide_seconds: float) -> None:
        self._steps = (*sequence.opening, *sequence.loop)
        self._ends = list(itertools.accumulate(step.ms for step in self._steps))
        self._opening_ms = sum(step.ms for step in sequence.opening)
        self._loop_ms = sum(step.ms for step in sequence.loop)
        # An action lasts until the next look, so take the one that is due midway.
        self._lead_seconds = decide_seconds / 2

    def reset(self, seed: int) -> None:
        """The time alone decides."""

    def act(self, observation: Observation) -> Action:
        place = self.place(observation.time)
        return Action(self._steps[place].held) if place < len(self._steps) else NO_ACTION

    def place(self, game_time: float) -> int:
        """The index of the step that is due, among the opening's and then the loop's."""
        ms = 1000 * (game_time + self._lead_seconds)
        if ms >= self._opening_ms and self._loop_ms:
            ms = self._opening_ms + (ms - self._opening_ms) % self._loop_ms
        return bisect.bisect_right(self._ends, ms)


_FASTEST = math.log(4)


class PacedSequencePolicy(Policy):
    """Runs the sequence on a clock of its own. With all outputs at 0, that is the game's clock."""

    def __init__(
        self, sequence: KeySequence, network: NetworkSpec, inputs: Sequence[Input], decide_seconds: float
    ) -> None:
        self._player = KeySequencePolicy(sequence, decide_seconds)
        self._opening_steps, self._network, self._memory = len(sequence.opening), network, Memory(inputs)
        self.needs = Needs.of(inputs)
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._clock = self._last_time = 0.0
        self._memory.reset()

    def act(self, observation: Observation) -> Action:
        game_time = observation.time
        outputs = evaluate(self._network, self._memory.vector(observation.values, game_time))
        step = self._player.place(self._clock) - self._opening_steps
        hurry = outputs[step] if step >= 0 else 0.0
        self._clock += (game_time - self._last_time) * math.exp(max(-_FASTEST, min(_FASTEST, hurry)))
        self._last_time = game_time
        return self._player.act(Observation(self._clock, observation.values))
