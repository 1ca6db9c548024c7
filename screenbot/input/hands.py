"""The keyboard and the mouse, through pynput."""

import contextlib
import sys
from collections.abc import Iterable
from typing import Any

from screenbot.input.desktop import Desktop, connecting_to
from screenbot.input.interrupts import uninterrupted
from screenbot.spec.keys import KEYS

Grip = frozenset[str | tuple[int, int]]
"""Keys by name, and the mouse button at a point of the desktop."""
RELOAD_KEYS = ("cmd", "r") if sys.platform == "darwin" else ("f5",)


class Hands:
    """Holds exactly what it was last told to."""

    def __init__(self, desktop: Desktop) -> None:
        with connecting_to(desktop):
            from pynput import keyboard, mouse  # Late, as the import itself needs a display.

            self._keyboard, self._mouse = keyboard.Controller(), mouse.Controller()
        self._button = mouse.Button.left
        self._keys = {name: _pynput_key(name) for name in (*KEYS, "f5", "cmd")}
        self._held: Grip = frozenset()

    def hold(self, grip: Grip) -> None:
        if grip != self._held:
            self._change_to(grip)

    @uninterrupted()
    def _change_to(self, grip: Grip) -> None:
        released, pressed = self._held - grip, grip - self._held
        # Noted first, so that a failure half way still leaves everything to be released.
        self._held |= grip
        self.release(released)
        for each in sorted(pressed, key=str):
            if isinstance(each, str):
                self._keyboard.press(self._keys[each])
            else:
                self._mouse.position = each
                self._mouse.press(self._button)
        self._held = grip

    def release(self, held: Iterable[str | tuple[int, int]]) -> None:
        for each in held:
            if isinstance(each, str):
                self._keyboard.release(self._keys[each])
            else:
                self._mouse.release(self._button)

    def let_go(self) -> None:
        self.hold(frozenset())

    def click(self, point: tuple[int, int]) -> None:
        self.hold(frozenset([point]))
        self.let_go()

    def press_reload(self) -> None:
        self.hold(frozenset(RELOAD_KEYS))
        self.let_go()

    def close(self) -> None:
        # On X11 pynput hangs up only when it is collected, and prints a traceback if the server has gone.
        for controller in (self._keyboard, self._mouse):
            if connection := vars(controller).pop("_display", None):
                with contextlib.suppress(Exception):
                    connection.close()


def _pynput_key(name: str) -> Any:
    from pynput.keyboard import Key, KeyCode

    if len(name) > 1:
        return Key[name]
    # On X11 a character goes by XSendEvent, which many programs ignore; its keysym goes by XTEST.
    return KeyCode.from_vk(ord(name)) if sys.platform == "linux" else KeyCode.from_char(name)
