"""Moves the pointer and presses the left button: through Quartz on macOS, or else through pynput."""

import contextlib
import sys
from typing import Any

from screenbot.spec.inputs import Pixel


class PynputMouse:
    def __init__(self) -> None:
        from pynput import mouse  # The import needs a display, so it cannot be at the top.

        self._controller, self._button = mouse.Controller(), mouse.Button.left

    def move(self, point: Pixel) -> None:
        self._controller.position = point

    def press(self, point: Pixel) -> None:
        # The user may have moved the mouse. A needless move would reach the page as an extra event.
        if self._controller.position != point:
            self.move(point)
        self._controller.press(self._button)

    def release(self) -> None:
        self._controller.release(self._button)

    def close(self) -> None:
        # On X11 pynput disconnects only when collected, and prints a traceback if the server has gone.
        if connection := vars(self._controller).pop("_display", None):
            with contextlib.suppress(Exception):
                connection.close()


class QuartzMouse:
    """Names the place in every event.

    pynput clicks where the system says that the pointer is, and macOS reports a move only a moment later.
    """

    def __init__(self) -> None:
        import Quartz  # It comes with pynput.

        self._quartz: Any = Quartz
        self._held_at: Pixel | None = None

    def move(self, point: Pixel) -> None:
        if self._held_at:
            self._held_at = point
        self._post("LeftMouseDragged" if self._held_at else "MouseMoved", point)

    def press(self, point: Pixel) -> None:
        self._held_at = point
        self._post("LeftMouseDown", point)

    def release(self) -> None:
        # If another process pressed the button, the pointer has had time to arrive.
        point = self._held_at or self._quartz.CGEventGetLocation(self._quartz.CGEventCreate(None))
        self._held_at = None
        self._post("LeftMouseUp", point)

    def close(self) -> None:
        """Nothing is held open."""

    def _post(self, kind: str, point: Pixel) -> None:
        quartz = self._quartz
        number = getattr(quartz, f"kCGEvent{kind}")
        event = quartz.CGEventCreateMouseEvent(None, number, point, quartz.kCGMouseButtonLeft)
        quartz.CGEventPost(quartz.kCGHIDEventTap, event)


def open_mouse() -> PynputMouse | QuartzMouse:
    return QuartzMouse() if sys.platform == "darwin" else PynputMouse()
