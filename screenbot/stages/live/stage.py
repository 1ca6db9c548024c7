"""The live stage: real time, real pixels and real keys."""

import json
import logging
import math
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass

from screenbot.input.desktop import Desktop
from screenbot.input.focus import FocusGuard
from screenbot.input.hands import Hands
from screenbot.spec.calibration import Game
from screenbot.spec.errors import FocusLostError, NotFoundError, SpoiledError, StageLostError
from screenbot.spec.geometry import Area, View
from screenbot.spec.protocols import Frame, Held
from screenbot.stages.browser.process import Browser
from screenbot.stages.live.cover import find_by_cover
from screenbot.stages.live.screen import Screen

log = logging.getLogger(__name__)

_SEARCH_SECONDS = 5
_LOAD_SECONDS = 30
_RELOAD_SECONDS = 1
_FOCUS_SECONDS = 0.25
_GUARD_SECONDS = 0.04
_TRUSTED_SECONDS = 0.01
_UPKEEP_SECONDS = 0.1


@dataclass(frozen=True)
class Rig:
    """The means to work one desktop."""

    screen: Screen
    hands: Hands
    focus: FocusGuard
    stop: threading.Event
    desktop: Desktop


@dataclass(frozen=True)
class Page:
    """A game that we opened ourselves."""

    browser: Browser
    address: str


class LiveStage:
    def __init__(self, game: Game, rig: Rig, page: Page | None, reload_minutes: float | None) -> None:
        self._game, self._rig, self._page = game, rig, page
        self._reload_minutes = reload_minutes or game.calibration.timing.reload_minutes
        self._tick = self._upkept = self._loaded = time.perf_counter()
        self._guarded = -math.inf
        self._fresh = page is not None
        if page:
            page.browser.answer_dialogs()
            page.browser.open(page.address)
        self.view: View = self._search(_LOAD_SECONDS if page else _SEARCH_SECONDS)
        if not page:
            left, top, width, height = self.view.region
            log.info(
                "Found %s at %d, %d, %dx%d. Clicking it for the focus.", game.name, left, top, width, height
            )
        self._take_focus()

    def reset(self, seed: int) -> bool:
        self._rig.hands.let_go()
        fresh, self._fresh = self._fresh, False
        due = self._reload_minutes and time.perf_counter() - self._loaded >= 60 * self._reload_minutes
        return fresh or bool(due and self.reload())

    def reload(self) -> bool:
        if not (self._page or self._game.calibration.timing.reloadable):
            return False
        log.debug("Reloading %s.", self._game.name)
        self._rig.hands.let_go()
        self._await_focus()
        if self._page:
            self._page.browser.open(self._page.address)
        else:
            self._rig.hands.press_reload()
        time.sleep(_RELOAD_SECONDS)  # The old picture lingers.
        self._loaded = time.perf_counter()
        self.view = self._search(_LOAD_SECONDS)
        self._await_focus()
        self._take_focus()
        return True

    def find(self) -> bool:
        view = self._rig.screen.find(self._game)
        self.view = view or self.view
        return view is not None

    def step(self, held: Held, seconds: float, areas: Collection[Area]) -> Frame:
        if time.perf_counter() - self._guarded > _TRUSTED_SECONDS:
            self._guard()
        self._rig.hands.hold(
            frozenset(each if isinstance(each, str) else self._point(*each) for each in held)
        )
        if time.perf_counter() - self._upkept >= _UPKEEP_SECONDS:
            self._upkeep()
        # After a late step the beat starts anew, as a burst of looks would show nothing new.
        self._tick = max(self._tick + seconds, time.perf_counter())
        while (left := self._tick - time.perf_counter()) > _GUARD_SECONDS:
            time.sleep(min(_GUARD_SECONDS, left - _GUARD_SECONDS / 2))
            self._guard()  # A held key repeats into whichever window has the focus.
        time.sleep(max(0, self._tick - time.perf_counter()))
        self._guard()  # Ahead of the look, so that the keys that answer it need not wait for the display.
        return Frame(time.perf_counter(), self._rig.screen.look(self.view, areas), self.view.width)

    @property
    def desktop(self) -> Desktop:
        return self._rig.desktop

    def has_focus(self) -> bool:
        """In a browser of ours, the address bar and other tabs do not count as the game."""
        in_page = not self._page or self._page.browser.devtools.evaluate("document.hasFocus()")
        return bool(in_page) and self._rig.focus.is_ours()

    def announce(self, title: str) -> None:
        """Give a window of ours this title, until the next reload."""
        if self._page:
            self._page.browser.devtools.evaluate(f"document.title = {json.dumps(title)}")

    def _guard(self) -> None:
        if self._await_focus():
            raise FocusLostError("the game lost the focus")
        self._guarded = time.perf_counter()

    def _await_focus(self) -> bool:
        """Wait, with nothing held, while another window has the focus. True if one had."""
        self._heed_stop_key()
        if self._rig.focus.is_ours():
            return False
        self._rig.hands.let_go()
        self._check_open()
        log.warning("Paused: another window has the focus. Click the game to go on.")
        while not self._rig.focus.is_ours():
            time.sleep(_FOCUS_SECONDS)
            self._heed_stop_key()
            self._check_open()
        log.info("The game has the focus again.")
        return True

    def _heed_stop_key(self) -> None:
        if self._rig.stop.is_set():
            raise KeyboardInterrupt

    def _check_open(self) -> None:
        if self._page:
            self._page.browser.check_alive()
        if self._rig.focus.is_gone():
            raise StageLostError("The game's window was closed. Open it and run the command again.")

    def _upkeep(self) -> None:
        self._upkept = time.perf_counter()
        if self._rig.focus.has_moved():
            self._rig.hands.let_go()
            self._check_open()
            time.sleep(_FOCUS_SECONDS)
            self.find()
            raise SpoiledError("the game's window moved")

    def _search(self, seconds: float) -> View:
        deadline = time.perf_counter() + seconds
        while not (view := self._rig.screen.find(self._game)):
            self._heed_stop_key()
            if self._page:
                self._page.browser.check_alive()
                if view := find_by_cover(self._game, self._page.browser, self._rig.screen):
                    break
            if time.perf_counter() > deadline:
                cure = "Check --source" if self._page else "Open it, with all of it in sight"
                raise NotFoundError(f"{self._game.name} was not found on the screen. {cure}, and try again.")
            time.sleep(_FOCUS_SECONDS)
        return view

    def _take_focus(self) -> None:
        # A click, as the focus may be in the window but in its address bar.
        width, height = self.view.size
        self._rig.hands.click(self._point(*(self._game.calibration.focus or (width / 2, height / 2))))
        time.sleep(_FOCUS_SECONDS)
        self._rig.focus.claim()

    def _point(self, x: float, y: float) -> tuple[int, int]:
        screen_x, screen_y = self.view.to_screen(min(x, self.view.width - 1), y)
        return round(screen_x), round(screen_y)
