"""Policies that play a key sequence, either at a fixed pace or at one that a network sets."""

import bisect
import itertools
import math
from collections.abc import Sequence

from screenbot.policies.network import Memory, evaluate
from screenbot.spec.key_strings import KeySequence
from screenbot.spec.network import Input, NetworkSpec
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Observation, Policy

_MAX_LOG_RATE = math.log(4)


class KeySequencePolicy(Policy):
    """Plays by game time, so a late observation shortens one step and does not delay the rest."""

    def __init__(self, sequence: KeySequence, decide_seconds: float) -> None:
        self._steps = (*sequence.opening, *sequence.loop)
        self._ends = list(itertools.accumulate(step.ms for step in self._steps))
        self._opening_ms = sum(step.ms for step in sequence.opening)
        self._loop_ms = sum(step.ms for step in sequence.loop)
        # An action lasts until the next decision, so take the one that is due midway.
        self._lead_seconds = decide_seconds / 2

    def reset(self, seed: int) -> None:
        """Do nothing, as the action depends only on the time."""

    def act(self, observation: Observation) -> Action:
        step_index = self.step_index(observation.time)
        return Action(self._steps[step_index].held) if step_index < len(self._steps) else NO_ACTION

    def step_index(self, game_time: float) -> int:
        """Return the index of the step that is due, counting the opening's steps and then the loop's."""
        ms = 1000 * (game_time + self._lead_seconds)
        if ms >= self._opening_ms and self._loop_ms:
            ms = self._opening_ms + (ms - self._opening_ms) % self._loop_ms
        return bisect.bisect_right(self._ends, ms)


class PacedSequencePolicy(Policy):
    """Plays a sequence on a clock whose rate a network sets. Outputs of 0 give the game's own rate."""

    def __init__(
        self, sequence: KeySequence, network: NetworkSpec, inputs: Sequence[Input], decide_seconds: float
    ) -> None:
        self._sequence = KeySequencePolicy(sequence, decide_seconds)
        self._opening_steps, self._network, self._memory = len(sequence.opening), network, Memory(inputs)
        self.needs = Needs.of(inputs)
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._clock = self._last_time = 0.0
        self._memory.reset()

    def act(self, observation: Observation) -> Action:
        game_time = observation.time
        outputs = evaluate(self._network, self._memory.vector(observation.values, game_time))
        step = self._sequence.step_index(self._clock) - self._opening_steps
        log_rate = outputs[step] if step >= 0 else 0.0
        self._clock += (game_time - self._last_time) * math.exp(
            max(-_MAX_LOG_RATE, min(_MAX_LOG_RATE, log_rate))
        )
        self._last_time = game_time
        return self._sequence.act(Observation(self._clock, observation.values))
