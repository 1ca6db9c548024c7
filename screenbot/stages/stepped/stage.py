"""The stepped stage: a headless browser whose clock moves only when we say."""

import binascii
import contextlib
import functools
import json
import math
from collections.abc import Collection, Iterator
from importlib import resources

import cv2
import numpy as np

from screenbot.spec.calibration import Game
from screenbot.spec.errors import NotFoundError
from screenbot.spec.geometry import Area, View
from screenbot.spec.keys import KEYS
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import Frame, Held, Pixels
from screenbot.stages.browser.process import Browser, start_browser
from screenbot.stages.sources import game_address
from screenbot.stages.stepped.timing import START_MS, Timeline

_SCRIPTS = ("clock.js", "input.js", "canvas.js", "page.js")
_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--window-size=1280,900",
    "--force-device-scale-factor=1",
    "--mute-audio",
    "--disable-audio-output",
    "--kiosk",  # No toolbar to paint.
    # This replaces the general list. The browser's own pages and a spare process cost more than a load does.
    "--disable-features=Translate,BackForwardCache,InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "RenderDocument,SpareRendererForSitePerProcess",
)
_FIND_TRIES = 50
_FIND_SECONDS = 0.1


@contextlib.contextmanager
def stepped_stage(game: Game, launch: Launch) -> Iterator["SteppedStage"]:
    with contextlib.ExitStack() as stack:
        # On areas this small, OpenCV's threads spend more time waiting than the work takes.
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        address = game_address(game, launch.source, stack)
        yield SteppedStage(game, stack.enter_context(start_browser(launch, _FLAGS, {})), address)


class SteppedStage:
    def __init__(self, game: Game, browser: Browser, address: str) -> None:
        self._game, self._browser, self._address = game, browser, address
        self.devtools = browser.devtools
        self.view = View(0, 0, 1, game.calibration.size)
        self._script_id: str | None = None
        self.devtools.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.devtools.call(
            "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "light"}]
        )
        self.reset(0)  # A browser's first load differs from all later ones.

    def reset(self, seed: int) -> bool:
        self._seed = seed
        if self._script_id:
            self.devtools.call("Page.removeScriptToEvaluateOnNewDocument", identifier=self._script_id)
        settings = {"seed": seed, "start": START_MS, "size": self.view.size, "keys": KEYS}
        source = f"(() => {{ {_library()}; install({json.dumps(settings)}); }})()"
        self._script_id = self.devtools.call("Page.addScriptToEvaluateOnNewDocument", source=source)[
            "identifier"
        ]
        return self.reload()

    def reload(self) -> bool:
        self.timeline = Timeline(self._seed, self._game.calibration.timing.delay_ms)
        self._browser.open(self._address)
        for _ in range(_FIND_TRIES):
            if self.devtools.evaluate("screenbot.settle().then(screenbot.find)"):
                return True
            self.step(frozenset(), _FIND_SECONDS, ())  # Some pages make their canvas on a timer.
        width, height = self.view.size
        raise NotFoundError(
            f"{self._game.name} cannot be stepped: its page has no 2D canvas shaped like {width}x{height}. "
            "Check --source, or use --stage virtual."
        )

    def find(self) -> bool:
        return True

    def step(self, held: Held, seconds: float, areas: Collection[Area]) -> Frame:
        events = json.dumps(self.timeline.advance(held, seconds))
        now, wanted = self.timeline.now, tuple(areas)
        encoded = self.devtools.evaluate(f"screenbot.step({events},{now:.1f},{describe_areas(wanted)})")
        return Frame(now / 1000, _split(binascii.a2b_base64(encoded), wanted))


@functools.cache
def _library() -> str:
    return "\n".join((resources.files(__package__) / name).read_text("utf-8") for name in _SCRIPTS)


@functools.lru_cache(maxsize=64)
def describe_areas(areas: tuple[Area, ...]) -> str:
    """Areas as the page's script takes them."""
    return json.dumps([[a.left, a.top, a.columns, a.rows, a.step_x, a.step_y, int(a.colour)] for a in areas])


def _split(data: bytes, areas: tuple[Area, ...]) -> dict[Area, Pixels]:
    pixels, offset = {}, 0
    for area in areas:
        shape = area.shape
        pixels[area] = np.ndarray(shape, np.uint8, data, offset)
        offset += math.prod(shape)
    return pixels
