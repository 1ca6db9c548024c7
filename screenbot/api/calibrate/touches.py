"""The keys and clicks of a user who plays in a window that is not ours."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from screenbot.api.calibrate.footage import Touch
from screenbot.input.listening import listening
from screenbot.spec.keys import KEYS
from screenbot.stages.live.screen import Screen


@contextlib.contextmanager
def noting_touches(screen: Screen, touches: list[Touch]) -> Iterator[None]:
    """Only keys that a calibration may name are noted, and only in memory."""
    from pynput import keyboard, mouse  # Late, as the import itself needs a display.

    left, top, right, _ = screen.bounds
    density = screen.picture().shape[1] / (right - left)
    held: set[str] = set()

    def on_key(key: Any, down: bool) -> None:
        name = key.name if isinstance(key, keyboard.Key) else (getattr(key, "char", None) or "").lower()
        if name in KEYS and down != (name in held):
            held.symmetric_difference_update([name])
            touches.append(Touch(time.monotonic(), name, down))

    def on_click(x: int, y: int, button: Any, down: bool) -> None:
        if button == mouse.Button.left:
            point = round((x - left) * density), round((y - top) * density)
            touches.append(Touch(time.monotonic(), point, down))

    with (
        listening(
            {}, "keyboard", on_press=lambda key: on_key(key, True), on_release=lambda key: on_key(key, False)
        ),
        listening({}, "mouse", on_click=on_click),
    ):
        yield
