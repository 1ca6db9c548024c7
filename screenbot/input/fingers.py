"""What a person presses for a game. All else that the listeners hear is dropped on the spot."""

import contextlib
import threading
from collections.abc import Collection, Iterator

from screenbot.input.desktop import Desktop
from screenbot.input.focus import FocusGuard
from screenbot.input.hands import Grip
from screenbot.input.listening import listening

_MOUSE = "mouse"


class Fingers:
    def __init__(self, keys: Collection[str], focus: FocusGuard) -> None:
        self._keys, self._focus = keys, focus
        self._lock = threading.Lock()
        self._down: dict[str, str | tuple[int, int]] = {}
        self._struck: set[str | tuple[int, int]] = set()

    def take(self) -> Grip:
        """What is down, and what went down since the last call, so that no quick tap is lost."""
        with self._lock:
            struck, self._struck = self._struck, set()
            return frozenset([*self._down.values(), *struck])

    def claim(self) -> None:
        """Start afresh, with the window that has the focus now as the game's."""
        with self._lock:
            self._focus.claim()
            self._down.clear()
            self._struck.clear()

    def on_press(self, key: object) -> None:
        if (name := _name(key)) in self._keys:
            self._press(name, name)

    def on_release(self, key: object) -> None:
        with self._lock:
            self._down.pop(_name(key), None)

    def on_click(self, x: float, y: float, button: object, pressed: bool) -> None:
        if not pressed:
            with self._lock:
                self._down.pop(_MOUSE, None)
        elif _name(button) == "left":
            self._press(_MOUSE, (round(x), round(y)))

    def _press(self, name: str, pressed: str | tuple[int, int]) -> None:
        with self._lock:
            if self._focus.is_ours():
                self._down[name] = pressed
                self._struck.add(pressed)


def _name(key: object) -> str:
    """pynput gives a special key a `name`, and any other a `char`."""
    return str(getattr(key, "name", None) or getattr(key, "char", None)).lower()


@contextlib.contextmanager
def watching_fingers(desktop: Desktop, keys: Collection[str], clicks: bool) -> Iterator[Fingers]:
    """The game must have the focus when this begins."""
    with contextlib.ExitStack() as stack:
        # A guard of its own, as the stage's belongs to another thread.
        fingers = Fingers(keys, stack.enter_context(contextlib.closing(FocusGuard(desktop))))
        fingers.claim()
        stack.enter_context(
            listening(desktop, "keyboard", on_press=fingers.on_press, on_release=fingers.on_release)
        )
        if clicks:
            stack.enter_context(listening(desktop, "mouse", on_click=fingers.on_click))
        yield fingers
