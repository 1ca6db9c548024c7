"""Capture frames and input events for the calibrator.

A frame source is a page in a headless browser, or the user's screen. `CaptureThread` copies its frames into a
`FrameLog`, and keeps the latest one for the live view.
"""

import base64
import contextlib
import queue
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from importlib import resources
from typing import Any, Protocol

from screenbot.calibrate.frame_log import FrameLog
from screenbot.desktop.listener import listening
from screenbot.spec.errors import BadInputError, ScreenbotError, StageLostError
from screenbot.spec.images import Pixels, decode
from screenbot.spec.inputs import KEYS, InputEvent
from screenbot.spec.launch import Launch
from screenbot.stages.browser.devtools import Message, lost_browser
from screenbot.stages.browser.entering import Entrance
from screenbot.stages.browser.keys import key_event
from screenbot.stages.browser.process import SOFTWARE_GRAPHICS, Browser, start_browser
from screenbot.stages.live.screen import Screen

_HEADLESS_FLAGS = ("--headless", "--force-device-scale-factor=1", *SOFTWARE_GRAPHICS)
_MOUSE_EVENTS = {"down": "mousePressed", "up": "mouseReleased"}
_SHOWN_SECONDS = 1 / 30
_KEPT_SECONDS = 1 / 15
_LONGEST_WAIT_SECONDS = 1
_REPLY_SECONDS = 5


class FrameSource(Protocol):
    def capturing(self, frame_log: FrameLog) -> AbstractContextManager[None]:
        """Capture one segment, and add its keys and clicks to `frame_log`."""

    def picture(self) -> Pixels | None:
        """Return what the game shows, or None while it is loading."""

    def send(self, event: InputEvent) -> None:
        """Pass an event on to the game. Any thread may call it."""


class PageSource(FrameSource):
    """Runs a page in real time. Each segment has a new headless browser, so a hung page costs only that."""

    def __init__(
        self, launch: Launch, address: str, viewport: tuple[int, int], uncover: Sequence[str] = ()
    ) -> None:
        self._launch, self._address, self.viewport, self._uncover = launch, address, viewport, uncover
        self._unsent: queue.SimpleQueue[InputEvent] = queue.SimpleQueue()

    def check(self) -> None:
        """Open the page once, so that a wrong address fails the command."""
        with self._opened():
            pass

    @contextlib.contextmanager
    def capturing(self, frame_log: FrameLog) -> Iterator[None]:
        with self._opened() as browser:
            self._devtools, self._logged, self._unsent = (
                browser.devtools,
                frame_log.events,
                queue.SimpleQueue(),
            )
            self._is_pressed, self._last_shown = False, time.monotonic()
            self._note_layout(frame_log)
            yield
            self._note_layout(frame_log)

    def picture(self) -> Pixels | None:
        while not self._unsent.empty():
            self._perform(self._unsent.get())
        if shot := self._ask("Page.captureScreenshot", format="png", optimizeForSpeed=True):
            self._last_shown = time.monotonic()
            return decode(base64.b64decode(shot["data"]))
        if time.monotonic() - self._last_shown > self._devtools.patience:
            raise lost_browser(hung=True)
        return None

    def send(self, event: InputEvent) -> None:
        self._unsent.put(event)

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Browser]:
        with start_browser(self._launch, _HEADLESS_FLAGS, {}) as browser:
            browser.set_viewport(self.viewport)
            browser.devtools.call("Emulation.setFocusEmulationEnabled", enabled=True)
            light = {"name": "prefers-color-scheme", "value": "light"}
            browser.devtools.call("Emulation.setEmulatedMedia", features=[light])
            entrance = Entrance(browser, self._address, lambda: browser.open(self._address), time.sleep)
            entrance.enter(self._uncover)
            yield browser

    def _ask(self, method: str, **params: Any) -> Message | None:
        """Return the reply to a call, or None, as a page that reloads may refuse it or never answer."""
        devtools, loads = self._devtools, list[Message]()
        with devtools.listening("Page.frameNavigated", loads.append):
            reply, deadline = devtools.start(method, **params), time.monotonic() + _REPLY_SECONDS
            while not devtools.is_answered(reply, _SHOWN_SECONDS):
                if any("parentId" not in each["frame"] for each in loads) or time.monotonic() > deadline:
                    return None
        try:
            return devtools.result(reply)
        except StageLostError:
            return None

    def _note_layout(self, frame_log: FrameLog) -> None:
        script = (resources.files(__package__) / "page_layout.js").read_text("utf-8")
        reply = self._ask("Runtime.evaluate", expression=script, returnByValue=True)
        if reply and (layout := reply["result"].get("value")):
            frame_log.outlines = [tuple(outline) for outline in layout["outlines"]] or frame_log.outlines
            frame_log.scrolled |= layout["scrolled"]
            width, height = map(min, layout["content"], frame_log.content or self.viewport)
            frame_log.content = width, height

    def _perform(self, event: InputEvent) -> None:
        _, change, button = event
        if change in ("down", "up"):
            self._logged.append(event._replace(time=time.monotonic()))
        if isinstance(button, str):
            self._ask("Input.dispatchKeyEvent", **key_event(change, button))
            return
        details: dict[str, Any] = {"type": "mouseMoved", "button": "left" if self._is_pressed else "none"}
        if change in _MOUSE_EVENTS:
            self._is_pressed = change == "down"
            details = {"type": _MOUSE_EVENTS[change], "button": "left", "clickCount": 1}
        self._ask(
            "Input.dispatchMouseEvent", x=button[0], y=button[1], buttons=int(self._is_pressed), **details
        )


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
            raise BadInputError("There is no room for more frames. Mark these, or discard them.")
        if len(frame_log) not in frame_log.segments:
            frame_log.segments.append(len(frame_log))
        while not frame_log.is_full:
            began = time.monotonic()
            if (picture := self._frame_source.picture()) is not None:
                self._latest = picture
                with self._changed:
                    self._changed.notify_all()
                if began - kept >= _KEPT_SECONDS:
                    frame_log.add(time.monotonic(), picture)
                    kept = began
            if self._stop.wait(max(0, began + _SHOWN_SECONDS - time.monotonic())):
                return
