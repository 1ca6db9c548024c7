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
from screenbot.spec.protocols import Frame, PageProblems
from screenbot.stages.browser.failures import showing_failure
from screenbot.stages.live.destination import InputDestination
from screenbot.stages.live.finder import GameFinder
from screenbot.stages.live.game_input import GameInput
from screenbot.stages.live.screen import Screen
from screenbot.stages.live.tab import Tab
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
_OUTLINE_CHECK_SECONDS = 0.3


@dataclass(frozen=True)
class Devices:
    """Holds the connections to one desktop."""

    screen: Screen
    sender: InputSender
    focus: FocusGuard
    stop: threading.Event
    desktop: Desktop
    is_shared: bool
    """Other programs have windows on it."""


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
        self._tick = self._window_checked = self._outline_checked = self._loaded = time.perf_counter()
        self._focus_checked = -math.inf
        self._just_loaded, self._has_reloaded_itself = tab is not None, False
        self._finder = GameFinder(page, devices.screen, devices.focus, tab, devices.is_shared)
        self._destination = InputDestination(devices.focus, tab, self._finder, self._input.release_all)
        self.view: View = self._search(_LOAD_SECONDS if tab else _SEARCH_SECONDS)
        if not (tab or page.source.window):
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
        if (due or self._has_reloaded_itself or (not just_loaded and self._has_stored())) and self.reload():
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
            self._tab.load()
            time.sleep(_FOCUS_SECONDS)
        else:
            self._devices.sender.press_reload()
            time.sleep(_RELOAD_SECONDS)  # The old page stays on the screen for a moment.
        self._loaded, self._has_reloaded_itself = time.perf_counter(), False
        self.view = self._search(_LOAD_SECONDS)
        self._destination.accept_page()
        self._await_focus()
        self._take_focus()
        self._begin_unplayed()
        return True

    def problems(self) -> PageProblems:
        return self._tab.browser.problems() if self._tab else PageProblems()

    def _has_stored(self) -> bool:
        return self._tab is not None and self._tab.browser.storage.is_used()

    def _begin_unplayed(self) -> None:
        """Load a game that starts by itself once more, now that it has a known place and the focus."""
        if self._tab and self._page.starts_on_load and (corner := self._page.source.at):
            self._tab.load()
            x, y = self._page.focus_point
            self._tab.browser.click((corner[0] + x, corner[1] + y), "focus")  # The game may be in a frame.
            time.sleep(_PAINT_SECONDS)

    def find(self) -> bool:
        view = self._finder.find_again()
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
                self._tab.browser.check_limits()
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
        """Release all input and wait while it would not reach the game. Return whether there was a wait."""
        self._check_stop_key()
        if not (cause := self._destination.why_astray()):
            return False
        self._input.release_all()
        self._check_open()
        log.warning("Paused: %s. Click the game to go on.", cause)
        while self._destination.why_astray():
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
            self._finder.forget_window()
            self.find()
            raise EpisodeInterruptedError("the game's window moved")
        if time.perf_counter() - self._outline_checked >= _OUTLINE_CHECK_SECONDS:
            self._check_outline()
            self._outline_checked = time.perf_counter()

    def _check_outline(self) -> None:
        """Search for the game if its edges have gone, as they do when its page is zoomed or scrolled."""
        if not self._finder.has_lost_outline(self.view):
            return
        self._check_focus()
        # Only the finders are asked, as covering the game would disturb one that has only changed colour.
        if (view := self._finder.by_finders()) and view.has_moved_from(self.view):
            self.view = view
            self._input.release_all()
            raise EpisodeInterruptedError("the game moved")
        self._finder.note_outline(self.view)

    def _search(self, seconds: float) -> View:
        deadline = time.perf_counter() + seconds
        while not (view := self._finder.find_new()):
            if time.perf_counter() > deadline - seconds / 2:
                self._finder.forget_window()  # It may have been uncovered or moved meanwhile.
            self._check_stop_key()
            if self._tab:
                self._tab.browser.check_alive()
            if time.perf_counter() > deadline:
                hint = "Check --source" if self._tab else "Open it, with all of it in sight"
                picture = see_picture(
                    save_failure(self._page.name, "not-found", self._devices.screen.picture())
                )
                raise NotFoundError(
                    f"{self._page.name} was not found on the screen. "
                    f"{hint}, and try again.{self.problems()}{picture}"
                )
            time.sleep(_FOCUS_SECONDS)
        return view

    def _take_focus(self) -> None:
        """Click the game, as the focus may be in the address bar. Our browser hides this click."""
        self._pointer = nearest_inside(self._page.focus_point, (self.view.width, self.view.size[1]))
        if self._page.source.window and not self._tab:
            self._devices.focus.claim()  # Finding the window has given it the focus.
            return
        point = self._on_screen(self._pointer)
        with self._tab.browser.guard.clicking("focus") if self._tab else contextlib.nullcontext():
            self._devices.sender.click(point)
            time.sleep(_FOCUS_SECONDS)
        self._devices.focus.claim(point)

    def _on_screen(self, point: Pixel) -> Pixel:
        x, y = self.view.to_screen(point[0] + 0.5, point[1] + 0.5)
        return math.floor(x), math.floor(y)
