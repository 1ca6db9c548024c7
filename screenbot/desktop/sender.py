"""Sends keyboard and mouse input to a desktop."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import replace

from screenbot.desktop.connection import Desktop, connecting_to, uninterrupted
from screenbot.desktop.keyboard import Keyboard
from screenbot.desktop.layout import US_PLACES
from screenbot.desktop.mouse import open_mouse
from screenbot.spec.inputs import NO_INPUT, InputEvent, InputState, Pixel, input_events

RELOAD_KEYS = ("cmd", "r") if sys.platform == "darwin" else ("f5",)


class InputSender:
    """Holds exactly the state that it was last given. Points are in the desktop's coordinates."""

    def __init__(self, desktop: Desktop) -> None:
        with connecting_to(desktop):
            self._keyboard, self._mouse = Keyboard(), open_mouse()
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
                self._mouse.release()
            else:
                (self._mouse.move if kind == "move" else self._mouse.press)(target)
        self._state = state

    def repeat(self, key: str) -> None:
        """Repeat a key that is held, where the system does not do that for keys that a program pressed."""
        self._keyboard.repeat(key)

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
        self._mouse.release()

    def click(self, point: Pixel) -> None:
        self.hold(InputState.holding(point))
        self.release_all()

    def press_reload(self) -> None:
        self.hold(InputState.holding(*RELOAD_KEYS))
        self.release_all()

    def close(self) -> None:
        self._keyboard.close()
        self._mouse.close()
