"""Keeps a control that also starts a game from starting the next one before the ending is read."""

from dataclasses import replace

from screenbot.spec.calibration import Calibration
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.steps import Press

# No keyboard repeats a key within 0.25 s, and a key may take some of that time to arrive.
_SAFE_SECONDS = 0.2


class RestartGuard:
    """Prevents the two restarts that a policy does not choose: by a key's repeat, and by a release.

    Only the key that went down last repeats, so a tap of the calibration's `spare_key` ends the repeating
    and leaves the other key held.
    """

    def __init__(self, calibration: Calibration) -> None:
        self._spare, self._step_seconds = calibration.spare_key, calibration.timing.decide_seconds
        if self._spare in calibration.buttons.values():  # It has since been made a control.
            self._spare = None
        steps = (*calibration.steps.start, *calibration.steps.restart) if self._spare else ()
        self._starting = {calibration.buttons[step.press] for step in steps if isinstance(step, Press)}
        self.reset()

    def reset(self) -> None:
        self._held = NO_INPUT
        self._due_to_repeat: str | None = None
        self._held_seconds = 0.0

    def in_play(self, wanted: InputState) -> InputState:
        """Return the input for a step in which the policy holds `wanted`."""
        pressed, self._held = wanted.keys - self._held.keys, wanted
        if pressed:  # Keys that go down together are sent in alphabetical order.
            self._due_to_repeat, self._held_seconds = max(pressed), 0
        elif self._spare and self._due_to_repeat in self._starting & wanted.keys:
            self._held_seconds += self._step_seconds
            if self._held_seconds + self._step_seconds > _SAFE_SECONDS:
                self._due_to_repeat = None
                return replace(wanted, keys=wanted.keys | {self._spare})
        return wanted

    def at_ending(self) -> InputState:
        """Return the input for a step in which an ending is read: what could restart stays held."""
        return self.in_play(replace(self._held, keys=self._held.keys & self._starting))
