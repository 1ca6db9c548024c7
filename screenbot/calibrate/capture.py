"""Capture frames and input events for the calibrator.

A frame source is a page in a headless browser, or the user's screen. `CaptureThread` copies its frames into a
`FrameLog`, and keeps the latest one for the live view.
"""

import base64
import contextlib
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from importlib import resources
from typing import Any, Protocol

from screenbot.calibrate.frame_log import FrameLog
from screenbot.desktop.listener import listening
from screenbot.spec.errors import BadInputError, ScreenbotError
from screenbot.spec.images import Pixels, decode
from screenbot.spec.inputs import KEYS, InputEvent
from screenbot.stages.browser.process import Browser
from screenbot.stages.live.screen import Screen

HEADLESS_FLAGS = ("--headless", "--disable-gpu", "--force-device-scale-factor=1")
_MOUSE_EVENTS = {"down": "mousePressed", "up": "mouseReleased"}
_SHOWN_SECONDS = 1 / 30
_KEPT_SECONDS = 1 / 15
_LONGEST_WAIT_SECONDS = 1


class FrameSource(Protocol):
    def capturing(self, frame_log: FrameLog) -> AbstractContextManager[None]:
        """Capture one segment, and add its keys and clicks to `frame_log`."""

    def picture(self) -> Pixels: ...

    def send(self, event: InputEvent) -> None:
        """Pass an event on to the game. Any thread may call it."""


class PageSource(FrameSource):
    """Runs a page in a headless browser in real time, and reloads it for each segment."""

    def __init__(self, browser: Browser, address: str, viewport: tuple[int, int]) -> None:
        self._browser, self._address, self._call = browser, address, browser.devtools.call
        self._unsent: queue.SimpleQueue[InputEvent] = queue.SimpleQueue()
        self._logged: list[InputEvent] = []
        browser.set_viewport(viewport)
        browser.answer_dialogs()
        self._call("Emulation.setFocusEmulationEnabled", enabled=True)
        self._call(
            "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "light"}]
        )
        browser.open(address)  # A wrong address then fails the command at once.
        browser.open("about:blank")

    @contextlib.contextmanager
    def capturing(self, frame_log: FrameLog) -> Iterator[None]:
        self._unsent, self._logged = queue.SimpleQueue(), frame_log.events
        self._browser.open(self._address)
        yield
        script = (resources.files(__package__) / "page_layout.js").read_text("utf-8")
        layout = self._browser.devtools.evaluate(script)
        frame_log.outlines = [tuple(outline) for outline in layout["outlines"]]
        frame_log.scrolled |= layout["scrolled"]
        self._browser.open("about:blank")

    def picture(self) -> Pixels:
        while not self._unsent.empty():
            self._perform(self._unsent.get())
        shot = self._call("Page.captureScreenshot", format="png", optimizeForSpeed=True)
        return decode(base64.b64decode(shot["data"]))

    def send(self, event: InputEvent) -> None:
        self._unsent.put(event)

    def _perform(self, event: InputEvent) -> None:
        _, change, button = event
        if change in ("down", "up"):
            self._logged.append(event._replace(time=time.monotonic()))
        if isinstance(button, str):
            key, code, key_code = KEYS[button]
            typed = "\r" if key == "Enter" else key if len(key) == 1 else ""
            details: dict[str, Any] = {"type": "keyUp"}
            if change != "up":
                details = {"type": "keyDown", "text": typed, "autoRepeat": change == "repeat"}
            self._call(
                "Input.dispatchKeyEvent", key=key, code=code, windowsVirtualKeyCode=key_code, **details
            )
        else:
            details = {"type": "mouseMoved"}
            if change in _MOUSE_EVENTS:
                details = {"type": _MOUSE_EVENTS[change], "button": "left", "clickCount": 1}
            self._call("Input.dispatchMouseEvent", x=button[0], y=button[1], **details)


class ScreenSource(FrameSource):
    """Captures the desktop while the user plays in the game's own window."""

    @contextlib.contextmanager
    def capturing(self, frame_log: FrameLog) -> Iterator[None]:

        # The screen is opened for each segment, as mss must stay on one thread.
        with contextlib.closing(Screen({})) as self._screen, logging_input(self._screen, frame_log.events):
            yield

    def picture(self) -> Pixels:
        return self._screen.picture()

    def send(self, event: InputEvent) -> None:
        """Do nothing, as the game's own window receives the user's input directly."""


@contextlib.contextmanager
def logging_input(screen: Screen, events: list[InputEvent]) -> Iterator[None]:
    """Append the user's clicks and keys to `events`. Keys that a calibration cannot name are ignored."""
    from pynput import keyboard, mouse  # The import itself needs a display.

    left, top, right, _ = screen.bounds
    density = screen.picture().shape[1] / (right - left)
    held: set[str] = set()

    def on_key(key: Any, down: bool) -> None:
        name = key.name if isinstance(key, keyboard.Key) else (getattr(key, "char", None) or "").lower()
        if name in KEYS and down != (name in held):
            held.symmetric_difference_update([name])
            events.append(InputEvent(time.monotonic(), "down" if down else "up", name))

    def on_click(x: int, y: int, button: Any, down: bool) -> None:
        if button == mouse.Button.left:
            point = round((x - left) * density), round((y - top) * density)
            events.append(InputEvent(time.monotonic(), "down" if down else "up", point))

    with (
        listening(
            {}, "keyboard", on_press=lambda key: on_key(key, True), on_release=lambda key: on_key(key, False)
        ),
        listening({}, "mouse", on_click=on_click),
    ):
        yield


class CaptureThread:
    """Records one segment in the background, until it is stopped or the frame log is full."""

    def __init__(self, frame_source: FrameSource, frame_log: FrameLog) -> None:
        self._frame_source, self._frame_log = frame_source, frame_log
        self._stop = threading.Event()
        self._changed = threading.Condition()
        self._latest: Pixels | None = None
        self.problem: str | None = None
        """This is the error message, if an error ended the capture."""
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def next_picture(self) -> Pixels | None:
        """Wait for the next frame. Return None if there is none yet, or the capture has ended."""
        with self._changed:
            self._changed.wait(_LONGEST_WAIT_SECONDS)
        return self._latest

    @property
    def is_over(self) -> bool:
        return not self._thread.is_alive()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            with self._frame_source.capturing(self._frame_log):
                self._capture()
        except ScreenbotError as error:
            self.problem = str(error)
        finally:
            self._latest = None

    def _capture(self) -> None:
        frame_log, kept = self._frame_log, 0.0
        if frame_log.is_full:
            raise BadInputError("There is no room for more frames. Mark these, or run the command again.")
        frame_log.segments.append(len(frame_log))
        while not frame_log.is_full:
            began = time.monotonic()
            self._latest = picture = self._frame_source.picture()
            with self._changed:
                self._changed.notify_all()
            if began - kept >= _KEPT_SECONDS:
                frame_log.add(time.monotonic(), picture)
                kept = began
            if self._stop.wait(max(0, began + _SHOWN_SECONDS - time.monotonic())):
                return
