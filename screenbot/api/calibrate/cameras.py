"""Where footage comes from: a page in a browser of our own, or the user's screen."""

import base64
import contextlib
import queue
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from importlib import resources
from typing import Any, Literal, Protocol

from screenbot.api.calibrate.footage import Footage, Touch
from screenbot.spec.base import Model
from screenbot.spec.keys import KEYS
from screenbot.spec.protocols import Pixels
from screenbot.spec.steps import Button
from screenbot.stages.browser.process import Browser
from screenbot.stages.live.screen import Screen
from screenbot.vision.images import decode, grey

HEADLESS_FLAGS = ("--headless", "--disable-gpu", "--force-device-scale-factor=1")
_MOUSE_EVENTS = {"down": "mousePressed", "up": "mouseReleased"}


class Gesture(Model):
    """What the user did to the picture of a page."""

    change: Literal["down", "repeat", "up", "move"]
    button: Button


class Camera(Protocol):
    def rolling(self, footage: Footage) -> AbstractContextManager[None]:
        """One take, whose keys and clicks go into the footage."""

    def picture(self) -> Pixels: ...

    def send(self, gesture: Gesture) -> None:
        """Pass a gesture on to the game. Any thread may call it."""


class PageCamera(Camera):
    """Runs a page unseen and in real time, loaded afresh for each take."""

    def __init__(self, browser: Browser, address: str, viewport: tuple[int, int]) -> None:
        self._browser, self._address, self._call = browser, address, browser.devtools.call
        self._gestures: queue.SimpleQueue[Gesture] = queue.SimpleQueue()
        self._touches: list[Touch] = []
        browser.set_viewport(viewport)
        browser.answer_dialogs()
        self._call("Emulation.setFocusEmulationEnabled", enabled=True)
        self._call(
            "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "light"}]
        )
        browser.open(address)  # Now, so that a wrong address is an error of the command.
        browser.open("about:blank")

    @contextlib.contextmanager
    def rolling(self, footage: Footage) -> Iterator[None]:
        self._gestures, self._touches = queue.SimpleQueue(), footage.touches
        self._browser.open(self._address)
        yield
        script = (resources.files(__package__) / "page_camera.js").read_text("utf-8")
        layout = self._browser.devtools.evaluate(script)
        footage.outlines = [tuple(outline) for outline in layout["outlines"]]
        footage.specimens = [grey(decode(base64.b64decode(each))) for each in layout["specimens"]]
        footage.scrolled |= layout["scrolled"]
        self._browser.open("about:blank")

    def picture(self) -> Pixels:
        while not self._gestures.empty():
            self._perform(self._gestures.get())
        shot = self._call("Page.captureScreenshot", format="png", optimizeForSpeed=True)
        return decode(base64.b64decode(shot["data"]))

    def send(self, gesture: Gesture) -> None:
        self._gestures.put(gesture)

    def _perform(self, gesture: Gesture) -> None:
        change, button = gesture.change, gesture.button
        if change in ("down", "up"):
            self._touches.append(Touch(time.monotonic(), button, change == "down"))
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


class ScreenCamera(Camera):
    """Films the desktop while the user plays in the game's own window."""

    @contextlib.contextmanager
    def rolling(self, footage: Footage) -> Iterator[None]:
        from screenbot.api.calibrate.touches import noting_touches

        # Opened for each take, as mss must stay on one thread.
        with contextlib.closing(Screen({})) as self._screen, noting_touches(self._screen, footage.touches):
            yield

    def picture(self) -> Pixels:
        return self._screen.picture()

    def send(self, gesture: Gesture) -> None:
        """The game has a window of its own, which hears the user directly."""
