"""Where frame_log comes from: a page in a browser of our own, or the user's screen."""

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
from screenbot.vision.images import grey

HEADLESS_FLAGS = ("--headless", "--disable-gpu", "--force-device-scale-factor=1")
_MOUSE_EVENTS = {"down": "mousePressed", "up": "mouseReleased"}


class FrameSource(Protocol):
    def rolling(self, frame_log: FrameLog) -> AbstractContextManager[None]:
        """One take, whose keys and clicks go into the frame_log."""

    def picture(self) -> Pixels: ...

    def send(self, event: InputEvent) -> None:
        """Pass an event on to the game. Any thread may call it."""


class PageSource(FrameSource):
    """Runs a page unseen and in real time, loaded afresh for each take."""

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
        browser.open(address)  # Now, so that a wrong address is an error of the command.
        browser.open("about:blank")

    @contextlib.contextmanager
    def rolling(self, frame_log: FrameLog) -> Iterator[None]:
        self._unsent, self._logged = queue.SimpleQueue(), frame_log.events
        self._browser.open(self._address)
        yield
        script = (resources.files(__package__) / "page_layout.js").read_text("utf-8")
        layout = self._browser.devtools.evaluate(script)
        frame_log.outlines = [tuple(outline) for outline in layout["outlines"]]
        frame_log.specimens = [grey(decode(base64.b64decode(each))) for each in layout["specimens"]]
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
    """Films the desktop while the user plays in the game's own window."""

    @contextlib.contextmanager
    def rolling(self, frame_log: FrameLog) -> Iterator[None]:

        # Opened for each take, as mss must stay on one thread.
        with contextlib.closing(Screen({})) as self._screen, logging_input(self._screen, frame_log.events):
            yield

    def picture(self) -> Pixels:
        return self._screen.picture()

    def send(self, event: InputEvent) -> None:
        """The game has a window of its own, which hears the user directly."""


@contextlib.contextmanager
def logging_input(screen: Screen, events: list[InputEvent]) -> Iterator[None]:
    """Only keys that a calibration may name are noted, and only in memory."""
    from pynput import keyboard, mouse  # Late, as the import itself needs a display.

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


_SHOWN_SECONDS = 1 / 30
_KEPT_SECONDS = 1 / 15
_LONGEST_WAIT_SECONDS = 1


class CaptureThread:
    def __init__(self, camera: FrameSource, frame_log: FrameLog) -> None:
        self._camera, self._frame_log = camera, frame_log
        self._stop = threading.Event()
        self._changed = threading.Condition()
        self._latest: Pixels | None = None
        self.problem: str | None = None
        """Why it ended by itself."""
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def next_picture(self) -> Pixels | None:
        """None if there is none yet, or the take is over."""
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
            with self._camera.rolling(self._frame_log):
                self._film()
        except ScreenbotError as error:
            self.problem = str(error)
        finally:
            self._latest = None

    def _film(self) -> None:
        frame_log, kept = self._frame_log, 0.0
        if frame_log.is_full:
            raise BadInputError("There is no room for more frames. Mark these, or run the command again.")
        frame_log.takes.append(len(frame_log))
        while not frame_log.is_full:
            began = time.monotonic()
            self._latest = picture = self._camera.picture()
            with self._changed:
                self._changed.notify_all()
            if began - kept >= _KEPT_SECONDS:
                frame_log.add(time.monotonic(), picture)
                kept = began
            if self._stop.wait(max(0, began + _SHOWN_SECONDS - time.monotonic())):
                return
