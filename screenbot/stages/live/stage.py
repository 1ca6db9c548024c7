"""The live stage: real time, real pixels and real keys."""

import json
import logging
import math
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass, replace

from screenbot.desktop.connection import Desktop
from screenbot.desktop.focus import FocusGuard
from screenbot.desktop.sender import InputSender
from screenbot.spec.errors import EpisodeInterruptedError, FocusLostError, NotFoundError, StageLostError
from screenbot.spec.geometry import Area, View
from screenbot.spec.inputs import InputState, Pixel, nearest_inside, with_pointer
from screenbot.spec.page import PageSpec
from screenbot.spec.protocols import Frame
from screenbot.stages.browser.process import Browser
from screenbot.stages.live.screen import Screen, find_by_cover

log = logging.getLogger(__name__)

_SEARCH_SECONDS = 5
_LOAD_SECONDS = 30
_RELOAD_SECONDS = 1
_FOCUS_SECONDS = 0.25
_GUARD_SECONDS = 0.04
_TRUSTED_SECONDS = 0.01
_UPKEEP_SECONDS = 0.1


@dataclass(frozen=True)
class Devices:
    """The means to work one desktop."""

    screen: Screen
    sender: InputSender
    focus: FocusGuard
    stop: threading.Event
    desktop: Desktop


@dataclass(frozen=True)
class Tab:
    """A game that we opened ourselves."""

    browser: Browser
    address: str


class LiveStage:
    realtime = True

    def __init__(
        self, page: PageSpec, devices: Devices, tab: Tab | None, reload_minutes: float | None
    ) -> None:
        self._page, self._devices, self._tab = page, devices, tab
        self._reload_minutes = reload_minutes or page.reload_minutes
        self._pointer = page.focus_point
        self._tick = self._upkept = self._loaded = time.perf_counter()
        self._guarded = -math.inf
        self._just_loaded = tab is not None
        if tab:
            tab.browser.answer_dialogs()
            tab.browser.open(tab.address)
        self.view: View = self._search(_LOAD_SECONDS if tab else _SEARCH_SECONDS)
        if not tab:
            left, top, width, height = self.view.region
            log.info(
                "Found %s at %d, %d, %dx%d. Clicking it for the focus.", page.name, left, top, width, height
            )
        self._take_focus()

    def reset(self, seed: int) -> bool:
        self._devices.sender.release_all()
        just_loaded, self._just_loaded = self._just_loaded, False
        due = self._reload_minutes and time.perf_counter() - self._loaded >= 60 * self._reload_minutes
        return just_loaded or bool(due and self.reload())

    def reload(self) -> bool:
        if not (self._tab or self._page.reloadable):
            return False
        log.debug("Reloading %s.", self._page.name)
        self._devices.sender.release_all()
        self._await_focus()
        if self._tab:
            self._tab.browser.open(self._tab.address)
        else:
            self._devices.sender.press_reload()
        time.sleep(_RELOAD_SECONDS)  # The old picture lingers.
        self._loaded = time.perf_counter()
        self.view = self._search(_LOAD_SECONDS)
        self._await_focus()
        self._take_focus()
        return True

    def find(self) -> bool:
        view = self._devices.screen.find(self._page)
        self.view = view or self.view
        return view is not None

    def step(self, inputs: InputState, seconds: float, areas: Collection[Area]) -> Frame:
        if time.perf_counter() - self._guarded > _TRUSTED_SECONDS:
            self._guard()
        inputs = with_pointer(inputs, self._pointer, (self.view.width, self.view.size[1]))
        if inputs.pointer:
            self._pointer = inputs.pointer
            inputs = replace(inputs, pointer=self._on_screen(inputs.pointer))
        self._devices.sender.hold(inputs)
        if time.perf_counter() - self._upkept >= _UPKEEP_SECONDS:
            self._upkeep()
        # After a late step the beat starts anew, as a burst of looks would show nothing new.
        self._tick = max(self._tick + seconds, time.perf_counter())
        while (left := self._tick - time.perf_counter()) > _GUARD_SECONDS:
            time.sleep(min(_GUARD_SECONDS, left - _GUARD_SECONDS / 2))
            self._guard()  # A held key repeats into whichever window has the focus.
        time.sleep(max(0, self._tick - time.perf_counter()))
        self._guard()  # Ahead of the look, so that the keys that answer it need not wait for the display.
        return Frame(time.perf_counter(), self._devices.screen.look(self.view, areas), self.view.width)

    @property
    def desktop(self) -> Desktop:
        return self._devices.desktop

    def has_focus(self) -> bool:
        """In a browser of ours, the address bar and other tabs do not count as the game."""
        in_page = not self._tab or self._tab.browser.devtools.evaluate("document.hasFocus()")
        return bool(in_page) and self._devices.focus.is_ours()

    def announce(self, title: str) -> None:
        """Give a window of ours this title, until the next reload."""
        if self._tab:
            self._tab.browser.devtools.evaluate(f"document.title = {json.dumps(title)}")

    def _guard(self) -> None:
        if self._await_focus():
            raise FocusLostError("the game lost the focus")
        self._guarded = time.perf_counter()

    def _await_focus(self) -> bool:
        """Wait, with nothing held, while another window has the focus. True if one had."""
        self._heed_stop_key()
        if self._devices.focus.is_ours():
            return False
        self._devices.sender.release_all()
        self._check_open()
        log.warning("Paused: another window has the focus. Click the game to go on.")
        while not self._devices.focus.is_ours():
            time.sleep(_FOCUS_SECONDS)
            self._heed_stop_key()
            self._check_open()
        log.info("The game has the focus again.")
        return True

    def _heed_stop_key(self) -> None:
        if self._devices.stop.is_set():
            raise KeyboardInterrupt

    def _check_open(self) -> None:
        if self._tab:
            self._tab.browser.check_alive()
        if self._devices.focus.is_gone():
            raise StageLostError("The game's window was closed. Open it and run the command again.")

    def _upkeep(self) -> None:
        self._upkept = time.perf_counter()
        if self._devices.focus.has_moved():
            self._devices.sender.release_all()
            self._check_open()
            time.sleep(_FOCUS_SECONDS)
            self.find()
            raise EpisodeInterruptedError("the game's window moved")

    def _search(self, seconds: float) -> View:
        deadline = time.perf_counter() + seconds
        while not (view := self._devices.screen.find(self._page)):
            self._heed_stop_key()
            if self._tab:
                self._tab.browser.check_alive()
                if view := find_by_cover(self._page, self._tab.browser, self._devices.screen):
                    break
            if time.perf_counter() > deadline:
                cure = "Check --source" if self._tab else "Open it, with all of it in sight"
                raise NotFoundError(f"{self._page.name} was not found on the screen. {cure}, and try again.")
            time.sleep(_FOCUS_SECONDS)
        return view

    def _take_focus(self) -> None:
        # A click, as the focus may be in the window but in its address bar.
        self._pointer = nearest_inside(self._page.focus_point, (self.view.width, self.view.size[1]))
        self._devices.sender.click(self._on_screen(self._pointer))
        time.sleep(_FOCUS_SECONDS)
        self._devices.focus.claim()

    def _on_screen(self, point: Pixel) -> Pixel:
        x, y = self.view.to_screen(point[0] + 0.5, point[1] + 0.5)
        return math.floor(x), math.floor(y)
