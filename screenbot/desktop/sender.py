"""Sends keyboard and mouse input to a desktop."""

import contextlib
import sys
from collections.abc import Collection, Iterable
from dataclasses import replace

from screenbot.desktop.connection import Desktop, connecting_to, uninterrupted
from screenbot.desktop.keyboard import Keyboard
from screenbot.desktop.layout import US_PLACES
from screenbot.spec.inputs import NO_INPUT, InputEvent, InputState, Pixel, input_events

RELOAD_KEYS = ("cmd", "r") if sys.platform == "darwin" else ("f5",)


class InputSender:
    """Holds exactly the state that it was last given. Points are in the desktop's coordinates."""

    def __init__(self, desktop: Desktop) -> None:
        with connecting_to(desktop):
            from pynput import mouse  # The import needs a display, so it cannot be at the top.

            self._keyboard, self._mouse = Keyboard(), mouse.Controller()
        self._button = mouse.Button.left
        self._state = NO_INPUT

    def hold(self, state: InputState) -> None:
        if events := input_events(self._state, state):
            self._send(events, replace(state, pointer=state.pointer or self._state.pointer))

    @uninterrupted()
    def _send(self, events: Iterable[InputEvent], state: InputState) -> None:
        self._state |= state  # If sending fails half way, everything is still released later.
        for _, kind, target in events:
            if isinstance(target, str):
                (self._keyboard.press if kind == "down" else self._keyboard.release)(target)
            elif kind == "up":
                self._mouse.release(self._button)
            elif kind == "move":
                self._mouse.position = target
            else:
                # The user may have moved the mouse. A needless move would reach the page as an extra event.
                if self._mouse.position != target:
                    self._mouse.position = target
                self._mouse.press(self._button)
        self._state = state

    def layout_problem(self, keys: Collection[str]) -> str | None:
        """Describe how the keyboard layout or Caps Lock alters some of `keys` now, if it does."""
        if US_PLACES.keys().isdisjoint(keys):
            return None
        with uninterrupted():
            return self._keyboard.layout().problem(keys)

    def release_all(self) -> None:
        self.hold(NO_INPUT)

    def force_release(self, keys: Iterable[str]) -> None:
        """Release these keys and the mouse button, whichever process pressed them."""
        for key in keys:
            self._keyboard.release(key)
        self._mouse.release(self._button)

    def click(self, point: Pixel) -> None:
        self.hold(InputState.holding(point))
        self.release_all()

    def press_reload(self) -> None:
        self.hold(InputState.holding(*RELOAD_KEYS))
        self.release_all()

    def close(self) -> None:
        self._keyboard.close()
        # On X11 pynput disconnects only when collected, and prints a traceback if the server has gone.
        if connection := vars(self._mouse).pop("_display", None):
            with contextlib.suppress(Exception):
                connection.close()
