"""Playing a key sequence by the clock."""

import bisect
import itertools

from screenbot.spec.key_strings import KeySequence
from screenbot.spec.protocols import Action, Controller, Values


class KeySequenceController(Controller):
    """Keeps to the game's time, so a late look shortens one step and does not delay the rest."""

    def __init__(self, sequence: KeySequence, decide_seconds: float) -> None:
        self._steps = (*sequence.opening, *sequence.loop)
        self._ends = list(itertools.accumulate(step.ms for step in self._steps))
        self._opening_ms = sum(step.ms for step in sequence.opening)
        self._loop_ms = sum(step.ms for step in sequence.loop)
        # An action lasts until the next look, so take the one that is due midway.
        self._lead_seconds = decide_seconds / 2

    def reset(self) -> None:
        """The time alone decides."""

    def act(self, observation: Values, game_time: float) -> Action:
        place = self.place(game_time)
        return self._steps[place].held if place < len(self._steps) else frozenset()

    def place(self, game_time: float) -> int:
        """The index of the step that is due, among the opening's and then the loop's."""
        ms = 1000 * (game_time + self._lead_seconds)
        if ms >= self._opening_ms and self._loop_ms:
            ms = self._opening_ms + (ms - self._opening_ms) % self._loop_ms
        return bisect.bisect_right(self._ends, ms)
