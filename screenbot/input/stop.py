"""The stop key, which works whichever window of the given desktop has the focus."""

import contextlib
import threading
from collections.abc import Iterator

from screenbot.input.desktop import Desktop
from screenbot.input.listening import listening

STOP_KEY = "F8"


@contextlib.contextmanager
def stop_key(desktop: Desktop) -> Iterator[threading.Event]:
    """An event that is set once the stop key has been pressed."""
    pressed = threading.Event()

    def on_press(key: object) -> None:
        if getattr(key, "name", None) == STOP_KEY.lower():
            pressed.set()

    with listening(desktop, "keyboard", on_press=on_press):
        yield pressed
