"""Presses keys by name: through XTEST on X11, by the active layout, or else through pynput."""

import sys
from typing import Any

from screenbot.desktop.layout import US, US_PLACES, Layout

if sys.platform == "linux":
    import contextlib

    from Xlib import XK, X, display
    from Xlib.ext import xtest

    from screenbot.desktop.xkb import LayoutReader
    from screenbot.spec.errors import NotFoundError

    _SYMBOLS = {"space": "space", "enter": "Return", "esc": "Escape"}

    class Keyboard:
        def __init__(self) -> None:
            self._display: Any = display.Display()
            self._layouts = LayoutReader(self._display)
            self._pressed: dict[str, int] = {}

        def layout(self) -> Layout:
            return self._layouts.read()

        def press(self, key: str) -> None:
            if not (keycode := self._keycode(key)):
                raise NotFoundError(
                    f"The keyboard layout {self.layout().name} has no {key} key. "
                    "Switch to another, or use --stage virtual."
                )
            self._pressed[key] = keycode  # The layout may change before the release.
            self._send(X.KeyPress, keycode)

        def repeat(self, key: str) -> None:
            """The X server repeats a held key by itself."""

        def release(self, key: str) -> None:
            if keycode := self._pressed.pop(key, None) or self._keycode(key):
                self._send(X.KeyRelease, keycode)

        def close(self) -> None:
            with contextlib.suppress(Exception):  # The display may be gone.
                self._display.close()

        def _keycode(self, key: str) -> int:
            if key in US_PLACES:
                return self.layout().keycode(key)
            symbol = XK.string_to_keysym(_SYMBOLS.get(key, key.capitalize()))
            return int(self._display.keysym_to_keycode(symbol))

        def _send(self, kind: int, keycode: int) -> None:
            xtest.fake_input(self._display, kind, keycode)
            self._display.sync()

else:
    from pynput import keyboard

    class Keyboard:
        def __init__(self) -> None:
            self._controller: Any = keyboard.Controller()

        def layout(self) -> Layout:
            """Return the US layout, as the real one is read only on X11."""
            return US

        def press(self, key: str) -> None:
            self._controller.press(key if key in US_PLACES else keyboard.Key[key])

        def repeat(self, key: str) -> None:
            if sys.platform == "darwin":
                import Quartz  # It comes with pynput, which cannot mark a press as a repeat.

                code = self._controller._mapping.get(key) if key in US_PLACES else keyboard.Key[key].value.vk
                if code is not None:
                    event = Quartz.CGEventCreateKeyboardEvent(None, code, True)
                    Quartz.CGEventSetIntegerValueField(event, Quartz.kCGKeyboardEventAutorepeat, 1)
                    Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)
            else:
                self.press(key)  # Windows marks a press of a key that is down as a repeat.

        def release(self, key: str) -> None:
            self._controller.release(key if key in US_PLACES else keyboard.Key[key])

        def close(self) -> None:
            """Nothing is held open."""
