"""Listens to a desktop for the stop key, and for a person's input to a game."""

import contextlib
import logging
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from typing import Any, Literal

from screenbot.desktop.connection import Desktop, connecting_to, interrupt_main_thread
from screenbot.desktop.focus import FocusGuard
from screenbot.desktop.keyboard import Keyboard
from screenbot.desktop.layout import US_PLACES
from screenbot.spec.inputs import KEYS, MOUSE, InputState, Pixel

log = logging.getLogger(__name__)

STOP_KEY = "F8"
_STOP_SECONDS = 0.5
_X_KEY_PRESS = 2


@contextlib.contextmanager
def listening(
    desktop: Desktop,
    device: Literal["keyboard", "mouse"],
    keys: Collection[str] = KEYS,
    **handlers: Callable[..., None],
) -> Iterator[None]:
    """Call pynput's `handlers`, such as `on_press`, on a thread of their own.

    On X11, the letters and digits among `keys` are recognised under any keyboard layout.
    """
    with connecting_to(desktop):
        import pynput  # The import needs a display, so it cannot be at the top.

        base: Any = getattr(pynput, device).Listener
        if sys.platform == "linux" and device == "keyboard" and not US_PLACES.keys().isdisjoint(keys):
            base = _layout_aware(base, keys)

        class Listener(base):  # type: ignore[misc]
            def run(self) -> None:
                with contextlib.suppress(Exception):  # The stage reports a closed display.
                    super().run()

        listener = Listener(**handlers)
        listener.start()
        listener.wait()
    try:
        yield
    finally:
        with contextlib.suppress(Exception):  # The display may be gone.
            listener.stop()


def _layout_aware(base: Any, keys: Collection[str]) -> Any:
    """Extend pynput's X11 listener, which knows only the first layout and does not tell a key's place."""
    from pynput.keyboard import KeyCode

    from screenbot.desktop.xkb import LayoutReader

    class Listener(base):  # type: ignore[misc]
        def _initialize(self, display: Any) -> None:
            super()._initialize(display)
            self._layouts = LayoutReader(display)
            self._held: dict[int, str | None] = {}

        def _event_to_key(self, display: Any, event: Any) -> Any:
            # A key keeps its name until its release, even if the layout changes.
            if event.detail not in self._held:
                self._held[event.detail] = self._layouts.read().key_at(event.detail, keys)
            name = self._held[event.detail] if event.type == _X_KEY_PRESS else self._held.pop(event.detail)
            return KeyCode.from_char(name) if name else super()._event_to_key(display, event)

    return Listener


@contextlib.contextmanager
def stop_key(desktop: Desktop) -> Iterator[threading.Event]:
    """Yield an event that is set when the stop key is pressed, for the caller to clear as it stops.

    If the caller is the main thread and is too busy to do that, it is interrupted as by Ctrl-C.
    """
    pressed = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()

    def insist() -> None:
        if pressed.is_set():
            pressed.clear()
            interrupt_main_thread()

    def on_press(key: object) -> None:
        if getattr(key, "name", None) == STOP_KEY.lower() and not pressed.is_set():
            pressed.set()
            if is_main:
                threading.Timer(_STOP_SECONDS, insist).start()

    try:
        with listening(desktop, "keyboard", (), on_press=on_press):
            yield pressed
    finally:
        pressed.clear()


class InputListener:
    """Collects a person's input to the game. All other input is dropped as it arrives."""

    def __init__(self, keys: Collection[str], focus: FocusGuard) -> None:
        self._keys, self._focus = keys, focus
        self._lock = threading.Lock()
        self._down: set[str] = set()
        self._pressed: set[str] = set()
        self._pointer: Pixel | None = None
        self._clicked_at: Pixel | None = None

    def take(self) -> InputState:
        """Return what is down and what went down since the last call, so that no quick tap is lost."""
        with self._lock:
            state = InputState.holding(*self._down, *self._pressed, pointer=self._clicked_at or self._pointer)
            self._pressed, self._clicked_at = set(), None
            return state

    def claim(self) -> None:
        """Forget all presses, and record the window that has the focus now as the game's."""
        with self._lock:
            self._focus.claim()
            self._down, self._pressed, self._clicked_at = set(), set(), None

    def on_press(self, key: object) -> None:
        if (name := _name(key)) in self._keys:
            self._press(name)

    def on_release(self, key: object) -> None:
        with self._lock:
            self._down.discard(_name(key))

    def on_move(self, x: float, y: float) -> None:
        with self._lock:
            self._pointer = round(x), round(y)

    def on_click(self, x: float, y: float, button: object, pressed: bool) -> None:
        if _name(button) != "left":
            return
        if pressed:
            self._press(MOUSE, (round(x), round(y)))
        else:
            with self._lock:
                self._down.discard(MOUSE)

    def _press(self, name: str, point: Pixel | None = None) -> None:
        with self._lock:
            if self._focus.is_ours():
                self._down.add(name)
                self._pressed.add(name)
                if point:
                    self._pointer = self._clicked_at = point


def _name(key: object) -> str:
    """Return a key's name. pynput gives a special key a `name`, and any other a `char`."""
    return str(getattr(key, "name", None) or getattr(key, "char", None)).lower()


@contextlib.contextmanager
def listening_to_game_input(
    desktop: Desktop, keys: Collection[str], clicks: bool, moves: bool = False
) -> Iterator[InputListener]:
    """Listen for a game's keys, and optionally the mouse. The game must have the focus when this begins."""
    with connecting_to(desktop), contextlib.closing(Keyboard()) as keyboard:
        if problem := keyboard.layout().problem(keys):
            log.warning("%s", problem)
    with contextlib.ExitStack() as stack:
        # The stage's focus guard belongs to another thread.
        listener = InputListener(keys, stack.enter_context(contextlib.closing(FocusGuard(desktop))))
        listener.claim()
        stack.enter_context(
            listening(desktop, "keyboard", keys, on_press=listener.on_press, on_release=listener.on_release)
        )
        if clicks or moves:
            on_move = {"on_move": listener.on_move} if moves else {}
            stack.enter_context(listening(desktop, "mouse", (), on_click=listener.on_click, **on_move))
        yield listener
