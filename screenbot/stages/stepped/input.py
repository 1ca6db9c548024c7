"""Sends real input through the browser, so that it is trusted and has its default actions."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Future

from screenbot.spec.inputs import InputEvent, Pixel
from screenbot.stages.browser.devtools import DevTools, Message, lost_browser
from screenbot.stages.browser.keys import key_event

_MOUSE_TYPES = {"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased"}
# Chromium counts clicks in a row by these limits.
_DOUBLE_CLICK_MS = 500
_DOUBLE_CLICK_PIXELS = 2
_MAX_CLICKS = 3
_FLUSH_SECONDS = 0.02
_OUTSIDE = (-1, -1)


class RealInput:
    """Holds the state of the mouse in one page."""

    def __init__(self, devtools: DevTools, size: tuple[int, int]) -> None:
        self._devtools, self._size = devtools, size
        self._is_down = False
        self._clicks = 0
        self._last_press: tuple[float, Pixel] = -math.inf, (0, 0)

    def send(self, events: Iterable[InputEvent], region: Sequence[float]) -> None:
        """Return once the page has handled the events. `region` is the game's box in the window."""
        for event in events:
            if isinstance(event.target, str):
                self._devtools.call("Input.dispatchKeyEvent", **key_event(event.kind, event.target))
            else:
                self._send_mouse(event.kind, event.time, self.in_window(event.target, region))

    def leave(self) -> None:
        """Take the mouse out of the window. Chromium drops a move to its last place, even on a new page."""
        self._send_mouse("move", 0, _OUTSIDE)

    def in_window(self, point: Pixel, region: Sequence[float]) -> Pixel:
        x, y = (math.floor(region[n] + (point[n] + 0.5) * region[2 + n] / self._size[n]) for n in (0, 1))
        return x, y

    def _start_mouse(self, kind: str, point: Pixel, is_down: bool, clicks: int) -> Future[Message]:
        return self._devtools.start(
            "Input.dispatchMouseEvent",
            type=_MOUSE_TYPES[kind],
            x=point[0],
            y=point[1],
            button="none" if kind == "move" and not is_down else "left",
            buttons=int(is_down),
            clickCount=0 if kind == "move" else clicks,
            force=0.5 * is_down,
        )

    def _send_mouse(self, kind: str, time: float, point: Pixel) -> None:
        # After a press on a scrollbar, the browser draws no more frames on demand.
        if kind == "down" and self._devtools.evaluate("screenbot.isOnScrollbar({}, {})".format(*point)):
            return
        if kind == "up" and not self._is_down:
            return
        if kind == "down":
            (then, there), self._last_press = self._last_press, (time, point)
            is_near = all(abs(a - b) <= _DOUBLE_CLICK_PIXELS for a, b in zip(point, there, strict=True))
            is_repeat = is_near and time - then <= _DOUBLE_CLICK_MS
            self._clicks = min(self._clicks + 1, _MAX_CLICKS) if is_repeat else 1
        is_move = kind == "move"
        self._is_down = self._is_down if is_move else kind == "down"
        call = self._start_mouse(kind, point, self._is_down, self._clicks)
        if is_move:
            self._flush_move(call)
        self._devtools.result(call)

    def _flush_move(self, call: Future[Message]) -> None:
        """Send a key that the page never sees, as a move waits for the next real frame or other event."""
        for _ in range(math.ceil(self._devtools.patience / _FLUSH_SECONDS)):
            self._devtools.call("Input.dispatchKeyEvent", type="keyUp", key="F24")
            if self._devtools.is_answered(call, _FLUSH_SECONDS):
                return
        raise lost_browser(hung=True)
