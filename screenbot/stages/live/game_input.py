"""Sends a live game its input, so that it gets the same keys under every keyboard layout."""

import logging
import time
from collections.abc import Collection
from dataclasses import replace

from screenbot.desktop.sender import InputSender
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.stages.browser.keys import key_event
from screenbot.stages.browser.process import Browser

log = logging.getLogger(__name__)

_REPEAT_DELAY_SECONDS = 0.5
_REPEAT_SECONDS = 0.04


class GameInput:
    """Holds input through the desktop, and never changes its keyboard layout.

    Where the layout or Caps Lock would alter one of the game's keys, a browser that we started is given the
    keys directly. Another program gets the nearest keys that the layout has, and the user is told.
    """

    def __init__(self, sender: InputSender, keys: Collection[str], browser: Browser | None) -> None:
        self._sender, self._keys, self._browser = sender, keys, browser
        self._held: frozenset[str] = frozenset()
        self._in_browser: frozenset[str] = frozenset()
        self._repeating: str | None = None
        self._repeat_due = 0.0
        self._reported: set[str] = set()

    def hold(self, state: InputState) -> None:
        pressed, self._held = sorted(state.keys - self._held), state.keys
        direct = pressed if pressed and self._needs_browser() else []
        released, self._in_browser = self._in_browser - state.keys, self._in_browser & state.keys | {*direct}
        self._sender.hold(replace(state, keys=state.keys - self._in_browser) if self._in_browser else state)
        for key in sorted(released):
            self._dispatch("up", key)
        for key in direct:
            self._dispatch("down", key)
        if pressed:  # As on a keyboard, only the last key repeats.
            self._repeating = pressed[-1]
            self._repeat_due = time.perf_counter() + _REPEAT_DELAY_SECONDS
        self.repeat()

    def repeat(self) -> None:
        """Repeat the last key that was pressed, if it is still held and a repeat is due."""
        if self._repeating in self._held and (now := time.perf_counter()) >= self._repeat_due:
            self._repeat_due = max(self._repeat_due + _REPEAT_SECONDS, now)
            if self._repeating in self._in_browser:
                self._dispatch("repeat", self._repeating)
            else:
                self._sender.repeat(self._repeating)

    def release_all(self) -> None:
        self.hold(NO_INPUT)

    def _needs_browser(self) -> bool:
        """Check the layout, which the user may switch at any time."""
        if not (problem := self._sender.layout_problem(self._keys)):
            return False
        if not self._browser and problem not in self._reported:
            self._reported.add(problem)
            log.warning("%s With --stage window, the layout does not matter.", problem)
        return self._browser is not None

    def _dispatch(self, kind: str, name: str) -> None:
        assert self._browser
        self._browser.devtools.call("Input.dispatchKeyEvent", **key_event(kind, name))
