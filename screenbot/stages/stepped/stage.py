"""Plays a game in a headless browser whose clock advances only at each step."""

import contextlib
import functools
import json
import time
from collections.abc import Collection, Iterator
from dataclasses import replace
from importlib import resources
from typing import Literal
from urllib.parse import urldefrag, urlsplit

import numpy as np

from screenbot.spec.base import derive_seed
from screenbot.spec.errors import NotFoundError
from screenbot.spec.geometry import Area, View
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import KEYS, NO_INPUT, InputState, with_pointer
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.spec.protocols import Frame
from screenbot.stages.browser.devtools import DevTools
from screenbot.stages.browser.process import Browser, start_browser
from screenbot.stages.sources import game_address
from screenbot.stages.stepped.link import Link, Reply
from screenbot.stages.stepped.pixels import PixelReader, describe_areas
from screenbot.stages.stepped.timing import START_MS, PageEvent, Timeline
from screenbot.vision.locate import locate

_Place = Literal["size", "shape"] | tuple[float, float, float, float]
"""The canvas of the game's size, the canvas of its shape, or a box in the window."""

_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--force-device-scale-factor=1",
    "--mute-audio",
    "--kiosk",  # This saves painting a toolbar.
    # This replaces the general list. The browser's own pages and a spare process cost more than a load does.
    "--disable-features=Translate,BackForwardCache,InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "RenderDocument,SpareRendererForSitePerProcess",
)
_MAX_UNSENT = 200
# These game seconds pass before each search, as some pages show their game only after a while.
SEARCH_WAITS = (0.1, 0.1, 0.3, 0.5, 1, 1, 2, 5)
_PAUSE_SECONDS = 0.4
_MAX_STRAY_MESSAGES = 2
# Without forced garbage collection, old pages take up hundreds of MB in an hour.
_LOADS_PER_COLLECTION = 10


class NotSteppableError(NotFoundError):
    """The page cannot run on our clock, but may well be played live."""

    def __init__(self, page: PageSpec, cause: str) -> None:
        super().__init__(f"{page.name} cannot be stepped: {cause}. Check --source, or use --stage virtual.")
        self.cause = cause


class UnseenError(NotSteppableError):
    """The page does not show the game, which is more often the fault of the calibration or the address."""


@contextlib.contextmanager
def stepped_stage(page: PageSpec, launch: Launch) -> Iterator["SteppedStage"]:
    with contextlib.ExitStack() as stack:
        link = stack.enter_context(contextlib.closing(Link()))
        address = game_address(page, launch.source, stack, may_reach=link.origin)
        browser = stack.enter_context(start_browser(launch, (*_FLAGS, link.browser_flag), {}))
        yield SteppedStage(page, browser, link, address, is_own_page=not launch.source)


class SteppedStage:
    """Implements `Stage` with a simulated clock, so that a seed fixes the whole episode."""

    realtime = False

    def __init__(self, page: PageSpec, browser: Browser, link: Link, address: str, is_own_page: bool) -> None:
        self._page, self._browser, self._link, self._address = page, browser, link, address
        self._unsent: list[PageEvent] = []
        self.pixel_reader = PixelReader(self.devtools, link, page.size)
        self.view = View(0, 0, 1, page.size)
        self._script_id: str | None = None
        self._loads = 0
        self._pointer = page.focus_point
        self.devtools.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.devtools.call(
            "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "light"}]
        )
        source, (width, height) = page.source, self.view.size
        self.pixel_reader.set_viewport(*(source.viewport or (max(1280, width + 200), max(800, height + 200))))
        # A browser's first load differs from all later ones, so it serves only to find the game.
        self._use_seed(0)
        self._load()
        try:
            known = (*source.at, *self.view.size) if source.at and (is_own_page or not page.finders) else None
            self._place: _Place = known or self._search()
            if self._await_game() and (frame := self.devtools.evaluate("screenbot.foreignFrame()")):
                self._enter_frame(frame["address"], frame["size"])
        except NotSteppableError:
            self.close()
            raise
        self._first_view = self.view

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
        if not self._await_game():
            raise NotSteppableError(self._page, "its canvas is not there each time that it loads")
        return True

    def find(self) -> bool:
        if self.view.provisional and (found := locate(self._page, self.screenshot())):
            self._select_game(_box(found))
            self.view = replace(self.view, provisional=found.provisional)
        return True

    def step(self, inputs: InputState, seconds: float, areas: Collection[Area]) -> Frame:
        inputs = with_pointer(inputs, self._pointer, self.view.size)
        self._pointer = inputs.pointer or self._pointer
        # A step that captures nothing is sent together with the next one that does.
        self._unsent += self.timeline.advance(inputs, seconds)
        is_due = areas or len(self._unsent) > _MAX_UNSENT
        return Frame(self.timeline.now / 1000, self._capture(tuple(areas)) if is_due else {})

    def screenshot(self) -> Pixels:
        """Return a picture of the whole window."""
        self.devtools.evaluate("window.screenbotPaint?.()")
        return self.pixel_reader.screenshot()

    def check_clock(self) -> None:
        """Raise `NotSteppableError` if the game under way goes on while our clock stands still."""
        area = Area(0, 0, *self.view.size, step_x=2, step_y=2)

        def after_a_pause() -> tuple[int, Pixels]:
            time.sleep(_PAUSE_SECONDS)
            return self.devtools.evaluate("screenbot.messages()"), self._capture((area,))[area]

        self._capture((area,))
        screenshots = self.pixel_reader.screenshots
        (messages, picture), (later_messages, later_picture) = after_a_pause(), after_a_pause()
        if later_messages - messages > _MAX_STRAY_MESSAGES:
            raise NotSteppableError(self._page, "it keeps time by a worker or a server")
        # A screenshot may differ by no more than an animated picture, which does no harm.
        if screenshots == self.pixel_reader.screenshots and not np.array_equal(picture, later_picture):
            raise NotSteppableError(self._page, "its canvas changes while the page's clock stands still")

    def close(self) -> None:
        """Stop installing our clock in the pages that the browser loads."""
        if self._script_id:
            self.devtools.call("Page.removeScriptToEvaluateOnNewDocument", identifier=self._script_id)
        self._script_id = None

    def _capture(self, areas: tuple[Area, ...]) -> dict[Area, Pixels]:
        reply = self._send_events(areas)
        if isinstance(reply, dict) and "destination" in reply:
            self._follow(reply["destination"], reply["region"])
            reply = self._send_events(areas)
        return self.pixel_reader.read(reply, areas)

    def _send_events(self, areas: tuple[Area, ...]) -> Reply:
        events, self._unsent = json.dumps(self._unsent), []
        arguments = f"{events},{self.timeline.now:.1f},{describe_areas(areas)}"
        return self._link.call(self._browser.devtools, "step", arguments)

    def _follow(self, address: str, region: _Place) -> None:
        """Follow the page's navigation, unless it leaves the game's site. The episode's time continues."""
        if urlsplit(address)[:2] != urlsplit(self._address)[:2]:
            return
        now = round(self.timeline.now, 1)
        self._install(derive_seed(self._seed, str(now)), now, keeps_storage=True)
        self._open(urldefrag(address).url)  # With a fragment, the page would only scroll.
        self._use_seed(self._seed)
        if not self._select_game(self._place):
            self._select_game(region)

    def _use_seed(self, seed: int) -> None:
        self._seed = seed
        self._install(seed, START_MS, keeps_storage=False)

    def _install(self, seed: int, start_ms: float, keeps_storage: bool) -> None:
        """Install our clock in every page that loads from now on."""
        self.close()
        size = self.view.size
        focus = self._page.focus_point
        settings = {"seed": seed, "start": start_ms, "size": size, "keys": KEYS, "focus": focus}
        settings["keepsStorage"] = keeps_storage
        source = f"(() => {{ {_library()}; install({json.dumps(settings)}); }})()"
        added = self.devtools.call("Page.addScriptToEvaluateOnNewDocument", source=source)
        self._script_id = added["identifier"]

    def _reset_timeline(self) -> None:
        self.timeline = Timeline(self._seed, self._page.delay_ms, self._page.lag_ms)
        self._pointer = self._page.focus_point
        self._unsent = []

    def _load(self) -> None:
        self._reset_timeline()
        if self._address.startswith("http"):  # What one episode saves must not reach the next.
            self.devtools.call(
                "Storage.clearDataForOrigin", origin=self._address, storageTypes="cookies,indexeddb"
            )
        self._open(self._address)
        self._loads += 1
        if self._loads % _LOADS_PER_COLLECTION == 0:
            self.devtools.call("HeapProfiler.collectGarbage")

    def _open(self, address: str) -> None:
        self._link.disconnect()
        self._browser.open(address)

    def _select_game(self, place: _Place) -> bool:
        if not self.devtools.evaluate(f"screenbot.selectGame({json.dumps(place)})"):
            return False
        self._link.connect(self.devtools)  # Until the game is found, the page may still navigate away.
        return True

    def _await_game(self) -> bool:
        for seconds in SEARCH_WAITS:
            if self._select_game(self._place):
                return True
            self.step(NO_INPUT, seconds, ())
        return False

    def _search(self) -> _Place:
        for seconds in SEARCH_WAITS:
            if not self._page.source.at and self._select_game("size"):
                return "size"
            self.step(NO_INPUT, seconds, ())
            if found := locate(self._page, self.screenshot()):
                if found.provisional and self._select_game("shape"):
                    return "shape"  # A canvas is followed wherever it moves.
                self.view = replace(self.view, provisional=found.provisional)
                return _box(found)
        if self._select_game("shape"):
            return "shape"
        width, height = self.view.size
        cause = f"no finder sees it, and its page has no canvas shaped like {width}x{height}"
        raise UnseenError(self._page, cause)

    def _enter_frame(self, address: str, size: tuple[int, int]) -> None:
        """Open a frame from another origin by itself, as our clock cannot reach into it."""
        if not address.startswith(("http://", "https://")):
            raise NotSteppableError(self._page, "it runs in a sandboxed frame")
        self._address = address
        self.pixel_reader.set_viewport(*size)
        self._load()
        self._place = self._search()


def _box(view: View) -> _Place:
    return view.left, view.top, view.size[0] * view.scale, view.size[1] * view.scale


@functools.cache
def _library() -> str:
    files = sorted(resources.files(__package__).iterdir(), key=lambda file: file.name)
    return "\n".join(file.read_text("utf-8") for file in files if file.name.endswith(".js"))
