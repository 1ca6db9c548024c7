"""The stop key, which works whichever window has the focus."""

import contextlib
import threading
from collections.abc import Iterator

from screenbot.input.desktop import Desktop, connecting_to

STOP_KEY = "F8"


@contextlib.contextmanager
def stop_key(desktop: Desktop) -> Iterator[threading.Event]:
    """An event that is set once the stop key has been pressed."""
    pressed = threading.Event()
    with connecting_to(desktop):
        from pynput import keyboard  # Late, as the import itself needs a display.

        def on_press(key: object) -> None:
            if key == keyboard.Key[STOP_KEY.lower()]:
                pressed.set()

        class Listener(keyboard.Listener):
            def run(self) -> None:
                with contextlib.suppress(Exception):  # The stage tells of a display that has gone.
                    super().run()

        listener = Listener(on_press=on_press)
        listener.start()
        listener.wait()
    try:
        yield pressed
    finally:
        with contextlib.suppress(Exception):  # The display may be gone.
            listener.stop()
