"""Plays a game in real time, by screen capture and the desktop's keyboard and mouse."""

import contextlib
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
from screenbot.stages.browser.failures import showing_failure
from screenbot.stages.browser.process import Browser
from screenbot.stages.live.game_input import GameInput
from screenbot.stages.live.screen import Screen, find_by_cover
from screenbot.store.failures import save_failure, see_picture

log = logging.getLogger(__name__)

_SEARCH_SECONDS = 5
_LOAD_SECONDS = 30
_RELOAD_SECONDS = 1
_PAINT_SECONDS = 0.1
_FOCUS_SECONDS = 0.25
_FOCUS_CHECK_SECONDS = 0.04
_FOCUS_VALID_SECONDS = 0.01
_WINDOW_CHECK_SECONDS = 0.1


@dataclass(frozen=True)
class Devices:
    """Holds the connections to one desktop."""

    screen: Screen
    sender: InputSender
    focus: FocusGuard
    stop: threading.Event
    desktop: Desktop


@dataclass(frozen=True)
class Tab:
    """Holds a browser that we started, and the game's address."""

    browser: Browser
    address: str


class LiveStage:
    """Implements `Stage` on a desktop. It sends input only while the game has the focus."""

    realtime = True

    def __init__(
        self, page: PageSpec, devices: Devices, tab: Tab | None, reload_minutes: float | None
    ) -> None:
        self._page, self._devices, self._tab = page, devices, tab
        self._input = GameInput(devices.sender, page.keys, tab.browser if tab else None)
        self._reload_minutes = reload_minutes or page.reload_minutes
        self._pointer = page.focus_point
        self._tick = self._window_checked = self._loaded = time.perf_counter()
        self._focus_checked = -math.inf
        self._just_loaded, self._has_reloaded_itself = tab is not None, False
        self.view: View = self._search(_LOAD_SECONDS if tab else _SEARCH_SECONDS)
        if not tab:
            left, top, width, height = self.view.region
            log.info(
                "Found %s at %d, %d, %dx%d. Clicking it for the focus.", page.name, left, top, width, height
            )
        self._take_focus()

    def reset(self, seed: int) -> bool:
        self._input.release_all()
        just_loaded, self._just_loaded = self._just_loaded, False
        due = self._reload_minutes and time.perf_counter() - self._loaded >= 60 * self._reload_minutes
        # A page that has reloaded itself may have lost the focus, or be some way into its next game.
        if (due or self._has_reloaded_itself) and self.reload():
            return True
        if just_loaded:
            self._begin_unplayed()
        return just_loaded

    def reload(self) -> bool:
        if not (self._tab or self._page.reloadable):
            return False
        log.debug("Reloading %s.", self._page.name)
        self._input.release_all()
        self._await_focus()
        if self._tab:
            self._open(self._tab)
        else:
            self._devices.sender.press_reload()
        time.sleep(_RELOAD_SECONDS)  # The old page stays on the screen for a moment.
        self._loaded, self._has_reloaded_itself = time.perf_counter(), False
        self.view = self._search(_LOAD_SECONDS)
        self._await_focus()
        self._take_focus()
        self._begin_unplayed()
        return True

    def _open(self, tab: Tab) -> None:
        with showing_failure(tab.browser.devtools, self._page.name):
            tab.browser.open(tab.address)
        tab.browser.guard.forget()

    def _begin_unplayed(self) -> None:
        """Load a game that starts by itself once more, now that it has a known place and the focus."""
        if self._tab and self._page.starts_on_load and self._page.source.at:
            self._open(self._tab)
            time.sleep(_PAINT_SECONDS)

    def find(self) -> bool:
        # The game is not where it was, so here its finders come before its place in the page.
        view = self._devices.screen.find(self._page) or self._at_known_place()
        self.view = view or self.view
        return view is not None

    def step(self, inputs: InputState, seconds: float, areas: Collection[Area]) -> Frame:
        if time.perf_counter() - self._focus_checked > _FOCUS_VALID_SECONDS:
            self._check_focus()
        inputs = with_pointer(inputs, self._pointer, (self.view.width, self.view.size[1]))
        if inputs.pointer:
            self._pointer = inputs.pointer
            inputs = replace(inputs, pointer=self._on_screen(inputs.pointer))
        self._input.hold(inputs)
        if time.perf_counter() - self._window_checked >= _WINDOW_CHECK_SECONDS:
            self._check_window()
        # After a late step the timer restarts, as frames captured in a burst would all be the same.
        self._tick = max(self._tick + seconds, time.perf_counter())
        while (left := self._tick - time.perf_counter()) > _FOCUS_CHECK_SECONDS:
            time.sleep(min(_FOCUS_CHECK_SECONDS, left - _FOCUS_CHECK_SECONDS / 2))
            self._check_focus()  # A held key repeats into whichever window has the focus.
            self._input.repeat()
        time.sleep(max(0, self._tick - time.perf_counter()))
        self._check_focus()  # Checking before the capture means that the next input need not wait for it.
        now, pixels = time.perf_counter(), self._devices.screen.look(self.view, areas)
        ended = None
        if self._tab and areas:
            with showing_failure(self._tab.browser.devtools, self._page.name):
                ended = self._tab.browser.guard.take_ending()
        self._has_reloaded_itself |= ended == "reload"
        return Frame(now, pixels, self.view.width, ended, self.view.mirrored)

    @property
    def desktop(self) -> Desktop:
        return self._devices.desktop

    def has_focus(self) -> bool:
        """Return whether the game has the focus. In our browser, the address bar does not count."""
        in_page = not self._tab or self._tab.browser.devtools.evaluate("document.hasFocus()")
        return bool(in_page) and self._devices.focus.is_ours()

    def announce(self, title: str) -> None:
        """Set the window's title until the next reload, if we opened the window."""
        if self._tab:
            self._tab.browser.devtools.evaluate(f"document.title = {json.dumps(title)}")

    def _check_focus(self) -> None:
        if self._await_focus():
            raise FocusLostError("the game lost the focus")
        self._focus_checked = time.perf_counter()

    def _await_focus(self) -> bool:
        """Release all input and wait while another window has the focus. Return whether one had it."""
        self._check_stop_key()
        if self._devices.focus.is_ours():
            return False
        self._input.release_all()
        self._check_open()
        log.warning("Paused: another window has the focus. Click the game to go on.")
        while not self._devices.focus.is_ours():
            time.sleep(_FOCUS_SECONDS)
            self._check_stop_key()
            self._check_open()
        log.info("The game has the focus again.")
        return True

    def _check_stop_key(self) -> None:
        if self._devices.stop.is_set():
            self._devices.stop.clear()
            raise KeyboardInterrupt

    def _check_open(self) -> None:
        if self._tab:
            self._tab.browser.check_alive()
        if self._devices.focus.is_gone():
            raise StageLostError("The game's window was closed. Open it and run the command again.")

    def _check_window(self) -> None:
        self._window_checked = time.perf_counter()
        if self._devices.focus.has_moved():
            self._input.release_all()
            self._check_open()
            time.sleep(_FOCUS_SECONDS)
            self.find()
            raise EpisodeInterruptedError("the game's window moved")

    def _at_known_place(self) -> View | None:
        return find_by_cover(self._page, self._tab.browser, self._devices.screen) if self._tab else None

    def _search(self, seconds: float) -> View:
        deadline = time.perf_counter() + seconds
        while not (view := self._at_known_place() or self._find_in_page()):
            self._check_stop_key()
            if self._tab:
                self._tab.browser.check_alive()
            if time.perf_counter() > deadline:
                hint = "Check --source" if self._tab else "Open it, with all of it in sight"
                picture = see_picture(
                    save_failure(self._page.name, "not-found", self._devices.screen.picture())
                )
                raise NotFoundError(
                    f"{self._page.name} was not found on the screen. {hint}, and try again.{picture}"
                )
            time.sleep(_FOCUS_SECONDS)
        return view

    def _find_in_page(self) -> View | None:
        if self._tab and not self._page.source.at and self._tab.browser.scroll_to_canvas(self._page.size):
            time.sleep(_FOCUS_SECONDS)  # The screen still shows the page as it was.
        return self._devices.screen.find(self._page)

    def _take_focus(self) -> None:
        """Click the game, as the focus may be in the address bar. Our browser hides this click."""
        self._pointer = nearest_inside(self._page.focus_point, (self.view.width, self.view.size[1]))
        point = self._on_screen(self._pointer)
        with self._tab.browser.guard.hiding_click() if self._tab else contextlib.nullcontext():
            self._devices.sender.click(point)
            time.sleep(_FOCUS_SECONDS)
        self._devices.focus.claim(point)

    def _on_screen(self, point: Pixel) -> Pixel:
        x, y = self.view.to_screen(point[0] + 0.5, point[1] + 0.5)
        return math.floor(x), math.floor(y)
