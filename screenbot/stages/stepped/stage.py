"""Plays a game in a headless browser whose clock advances only at each step."""

import contextlib
import json
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from screenbot.spec.base import derive_seed
from screenbot.spec.errors import NotFoundError
from screenbot.spec.geometry import Area, View
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import KEYS, NO_INPUT, InputEvent, InputState, with_pointer
from screenbot.spec.page import PageSpec
from screenbot.spec.protocols import Frame, PageEnding, PageProblems
from screenbot.stages.browser.devtools import DevTools, Message
from screenbot.stages.browser.entering import Entrance
from screenbot.stages.browser.failures import showing_failure
from screenbot.stages.browser.guard import as_ending
from screenbot.stages.browser.process import Browser
from screenbot.stages.stepped.input import RealInput
from screenbot.stages.stepped.link import Link
from screenbot.stages.stepped.pixels import PixelReader, describe_areas
from screenbot.stages.stepped.scripts import ClockScripts
from screenbot.stages.stepped.timing import START_MS, PageEvent, Timeline
from screenbot.store.failures import save_failure, see_picture
from screenbot.vision.locate import locate

_Place = Literal["size", "shape"] | tuple[float, float, float, float]
"""The canvas of the game's size, the canvas of its shape, or a box in the window."""

LOAD_PATIENCE_SECONDS = 12
"""How long the clock waits for a load. The gate gives up on a silent host before that."""
_MAX_UNSENT = 200
_MAX_REAL_FRAMES = 3
_SAME_PLACE_PIXELS = 3
# These game seconds pass before each search, as some pages show their game only after a while.
SEARCH_WAITS = (0.1, 0.1, 0.3, 0.5, 1, 1, 2, 5)
_PAUSE_SECONDS = 0.4
_MAX_STRAY_MESSAGES = 2
# Without forced garbage collection, old pages take up hundreds of MB in an hour.
_LOADS_PER_COLLECTION = 10


class NotSteppableError(NotFoundError):
    """The page cannot run on our clock, but may well be played live."""

    def __init__(self, page: PageSpec, cause: str, picture: Path | None = None) -> None:
        hint = f"Check --source, or use --stage virtual.{see_picture(picture)}"
        super().__init__(f"{page.name} cannot be stepped: {cause}. {hint}")
        self.cause = cause


class UnseenError(NotSteppableError):
    """The page does not show the game, which is more often the fault of the calibration or the address."""


class SteppedStage:
    """Implements `Stage` with a simulated clock, so that a seed fixes the whole episode."""

    realtime = False

    def __init__(self, page: PageSpec, browser: Browser, link: Link, address: str) -> None:
        """Load the page. `find_game` must follow."""
        self._page, self._browser, self._link = page, browser, link
        self._guard = browser.guard
        self._unsent: list[PageEvent] = []
        self.pixel_reader = PixelReader(browser, link, page.size)
        self._window = self.pixel_reader.window
        self.view = View(0, 0, 1, page.size)
        self._loads = 0
        self._other_place: _Place | None = None
        self._places_to_try: list[_Place] = []
        self._pointer = page.focus_point
        self._ending: PageEnding | None = None
        self._mentioned: set[str] = set()
        self._place: _Place | None = None
        self._input = RealInput(browser.devtools, page.size)
        self._entrance = Entrance(browser, address, lambda: self._open(address), self._wait)
        self._scripts = ClockScripts(browser.devtools)
        self.devtools.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.devtools.call(
            "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "light"}]
        )
        source, (width, height) = page.source, self.view.size
        self._window.set_viewport(*(source.viewport or (max(1280, width + 200), max(800, height + 200))))
        # A browser's first load differs from all later ones, so it serves only to find the game.
        self._use_seed(0)
        self._load()

    def find_game(self) -> None:
        at = self._page.source.at
        self._place = (*at, *self.view.size) if at else self._search()
        self._await_game()
        self._first_view = self.view
        # The known place comes first. If no phase matches there, this is another page that shows the game.
        if at and self._page.finders:
            self.step(NO_INPUT, SEARCH_WAITS[0], ())
            if (found := self._locate()) and not np.allclose(
                _box(found), self._place, atol=_SAME_PLACE_PIXELS
            ):
                self._other_place = _box(found)
        self._mentioned = self._guard.mentioned("isTrusted", "import(")
        if self._mentioned:
            self._use_seed(0)
            self._load()
            self._await_game()

    def uncover(self, words: Sequence[str]) -> None:
        """Load the page again, and from now on press its buttons with these words after each load."""
        source = self._page.source.model_copy(update={"uncover": tuple(words)})
        self._page = replace(self._page, source=source)
        self._load()
        self.find_game()

    def problems(self) -> PageProblems:
        return self._browser.problems()

    def needs_screenshots(self) -> bool:
        """Return whether no canvas shows the game as it is now."""
        areas = describe_areas((Area(0, 0, *self.view.size, 8, 8),))
        reply = self._link.call(self.devtools, "capture", areas)
        return isinstance(reply, dict) and "scenery" not in reply

    @property
    def devtools(self) -> DevTools:
        """Send any pending events to the page, and return its DevTools connection."""
        if self._unsent:
            self._capture(())
        return self._browser.devtools

    def reset(self, seed: int) -> bool:
        self._unsent = []
        self._use_seed(seed)
        return self.reload()

    def reload(self) -> bool:
        self._reset_timeline()
        if not self.devtools.evaluate(f"window.screenbot?.restart({self._seed})"):
            self._load()
        self.view = self._first_view
        self._places_to_try = [self._place, self._other_place] if self._place and self._other_place else []
        if not self._await_game():
            raise NotSteppableError(self._page, "its canvas is not there each time that it loads")
        return True

    def find(self) -> bool:
        if self._places_to_try:
            self._places_to_try.reverse()
            self._select_game(self._places_to_try[0], takes_focus=False)
        # A game that a finder saw may have moved since. A canvas is followed without a search.
        elif not (self._page.source.at or isinstance(self._place, str)) and (found := self._locate()):
            self._select_game(_box(found), takes_focus=False)
            self.view = replace(self.view, provisional=found.provisional)
        return True

    def step(self, inputs: InputState, seconds: float, areas: Collection[Area]) -> Frame:
        inputs = with_pointer(inputs, self._pointer, self.view.size)
        self._pointer = inputs.pointer or self._pointer
        # A step that captures nothing is sent together with the next one that does.
        self._unsent += self.timeline.advance(inputs, seconds)
        pixels = self._capture(tuple(areas)) if areas or len(self._unsent) > _MAX_UNSENT else {}
        ended = None
        if areas:
            ended, self._ending = self._ending, None
        return Frame(self.timeline.now / 1000, pixels, ended=ended)

    def screenshot(self) -> Pixels:
        """Return a picture of the whole window."""
        self.devtools.evaluate("screenbot.paint()")
        return self._window.window()

    def check_clock(self) -> None:
        """Raise `NotSteppableError` if the game under way goes on while our clock stands still."""
        area = Area(0, 0, *self.view.size, step_x=2, step_y=2)

        def after_a_pause() -> tuple[Message, Pixels]:
            time.sleep(_PAUSE_SECONDS)
            return self.devtools.evaluate("screenbot.strayWork()"), self._capture((area,))[area]

        self._capture((area,))
        screenshots = self.pixel_reader.screenshots
        (work, picture), (later_work, later_picture) = after_a_pause(), after_a_pause()
        if later_work["paints"]:
            raise NotSteppableError(self._page, "a worker paints it on the real clock")
        if later_work["messages"] - work["messages"] > _MAX_STRAY_MESSAGES:
            raise NotSteppableError(self._page, "it keeps time by a server")
        # A screenshot may differ by no more than a video, which does no harm.
        if screenshots == self.pixel_reader.screenshots and not np.array_equal(picture, later_picture):
            raise NotSteppableError(self._page, "its canvas changes while the page's clock stands still")

    def close(self) -> None:
        """Stop installing our clock in the pages that the browser loads."""
        self.devtools.call("Target.setAutoAttach", autoAttach=False, waitForDebuggerOnStart=False)
        self._scripts.close()

    def _capture(self, areas: tuple[Area, ...]) -> dict[Area, Pixels]:
        events, self._unsent = self._unsent, []
        with self._showing_failure():
            pixels = self._run(events, areas)
            self._browser.check_limits()
            return pixels

    def _wait(self, seconds: float) -> None:
        self._unsent += self.timeline.advance(NO_INPUT, seconds)
        self._capture(())
        self._window.render()  # Until the next real frame, a click would land where things were.

    def _run(self, events: list[PageEvent], areas: tuple[Area, ...]) -> dict[Area, Pixels]:
        """Have the page run the events and capture the areas, and do for it whatever it pauses for."""
        devtools, resumes, frames = self._browser.devtools, False, 0
        last_pixels: dict[Area, Pixels] = {}
        while True:
            wanted = describe_areas(() if last_pixels else areas)
            arguments = f"{json.dumps(events)},{self.timeline.now:.1f},{wanted},{int(resumes)}"
            reply = self._link.call(devtools, "step", arguments)
            if isinstance(reply, bytes) or "index" not in reply:
                return last_pixels or self.pixel_reader.read(reply, areas)
            events, resumes = events[reply["index"] :], "needsInput" in reply
            if reply["ending"]:
                self._ending = as_ending(reply["ending"])
                if areas and not last_pixels:
                    last_pixels = self.pixel_reader.read(self._link.call(devtools, "capture", wanted), areas)
            if reply["needsFrame"] and (frames := frames + 1) <= _MAX_REAL_FRAMES:
                self._window.render()
            if reply["destination"]:
                self._follow(reply["destination"], reply["region"])
            elif resumes:
                first = events.pop(0)
                assert isinstance(first, InputEvent)
                self._input.send([first], reply["region"])

    def _showing_failure(self) -> contextlib.AbstractContextManager[None]:
        return showing_failure(self._browser.devtools, self._page.name, self._picture_of_a_failure)

    def _picture_of_a_failure(self) -> Pixels:
        devtools = self._browser.devtools
        # The page may be past answering.
        devtools.is_answered(devtools.start("Runtime.evaluate", expression="screenbot.paint()"), 1)
        return self._window.without_asking_the_page()

    def _follow(self, address: str, region: _Place | None) -> None:
        """Follow the page's navigation, with its storage kept. The episode's time continues."""
        now = round(self.timeline.now, 1)
        self._install(derive_seed(self._seed, str(now)), now)
        self._open(address, must_exist=False)  # A game may link to a page that is gone.
        self._use_seed(self._seed)
        if self._place and region and not self._select_game(self._place):
            self._select_game(region)

    def _use_seed(self, seed: int) -> None:
        self._seed = seed
        self._install(seed, START_MS)

    def _install(self, seed: int, start_ms: float) -> None:
        """Install our clock in every page that loads from now on."""
        settings = {
            "seed": seed,
            "start": start_ms,
            "size": self.view.size,
            "keys": KEYS,
            "patienceMs": 1000 * LOAD_PATIENCE_SECONDS,
            "trustsOnlyRealKeys": "isTrusted" in self._mentioned,
            "importsModules": "import(" in self._mentioned,
        }
        self._scripts.install(settings)

    def _reset_timeline(self) -> None:
        self.timeline = Timeline(self._seed, self._page.delay_ms, self._page.lag_ms)
        self._pointer = self._page.focus_point
        self._unsent = []
        self._ending = None

    def _load(self) -> None:
        self._reset_timeline()
        with self._showing_failure():
            self._input.leave()
            self._guard.prepare_to_leave()
            self._browser.storage.empty()
            self._entrance.enter(self._page.source.uncover)
        self._ending = None  # A banner may reload its page.
        self._loads += 1
        if self._loads % _LOADS_PER_COLLECTION == 0:
            self.devtools.call("HeapProfiler.collectGarbage")

    def _open(self, address: str, must_exist: bool = True) -> None:
        self._link.disconnect()
        self._window.reset()
        with self._showing_failure():
            self._browser.open(address, must_exist=must_exist)
        self._window.render()

    def _select_game(self, place: _Place, takes_focus: bool = True) -> bool:
        if place == "size" and self._browser.scroll_to_canvas(self.view.size):
            self._window.render()  # Until the next frame, a click would land where the page was.
        if not (region := self.devtools.evaluate(f"screenbot.selectGame({json.dumps(place)})")):
            return False
        self._link.connect(self.devtools)  # Until the game is found, the page may still navigate away.
        if takes_focus:
            self._input = RealInput(self.devtools, self.view.size)
            self._browser.click(self._input.in_window(self._page.focus_point, region), "focus")
        return True

    def _await_game(self) -> bool:
        for seconds in SEARCH_WAITS:
            if self._place and self._select_game(self._place):
                return True
            self.step(NO_INPUT, seconds, ())
        return False

    def _locate(self) -> View | None:
        return locate(self._page, self.screenshot())

    def _search(self) -> _Place:
        for seconds in SEARCH_WAITS:
            if self._select_game("size"):
                return "size"
            self.step(NO_INPUT, seconds, ())
            if found := self._locate():
                if found.provisional and self._select_game("shape"):
                    return "shape"  # A canvas is followed wherever it moves.
                self.view = replace(self.view, provisional=found.provisional)
                return _box(found)
        if self._select_game("shape"):
            return "shape"
        width, height = self.view.size
        cause = f"no finder sees it, and its page has no canvas shaped like {width}x{height}"
        raise UnseenError(self._page, cause, save_failure(self._page.name, "not-found", self.screenshot()))


def _box(view: View) -> _Place:
    return view.left, view.top, view.size[0] * view.scale, view.size[1] * view.scale
