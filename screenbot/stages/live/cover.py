"""Finding a game in a page of our own by covering it, where nothing in the game can be recognised."""

import json
import time

from screenbot.spec.calibration import Game
from screenbot.spec.finders import BorderFinder
from screenbot.spec.geometry import View
from screenbot.stages.browser.process import Browser
from screenbot.stages.live.screen import Screen

_COLOUR = (97, 23, 131)
_PAINT_SECONDS = 0.1
_TRIES = 10


def find_by_cover(game: Game, browser: Browser, screen: Screen) -> View | None:
    """A calibration may say where in its page the game lies. Only pixels show where that is on the screen."""
    calibration = game.calibration
    if not (calibration.source.at and calibration.source.viewport):
        return None
    (left, top), (width, height) = calibration.source.at, calibration.size
    finder = BorderFinder(kind="border", colour=_COLOUR, box=(0, 0, width, height))
    covered = Game(game.name, calibration.model_copy(update={"find": (finder,)}), {})
    style = (
        f"all: initial; position: fixed; z-index: 2147483647; pointer-events: none; background: rgb{_COLOUR};"
        f"left: {left}px; top: {top}px; width: {width}px; height: {height}px"
    )
    browser.devtools.evaluate(
        "window.screenbotCover = document.documentElement.appendChild(document.createElement('div'));"
        f"screenbotCover.style = {json.dumps(style)}"
    )
    try:
        for _ in range(_TRIES):
            time.sleep(_PAINT_SECONDS)
            if view := screen.find(covered):
                return view
        return None
    finally:
        browser.devtools.evaluate("window.screenbotCover?.remove()")
