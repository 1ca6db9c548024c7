"""Finds our own page on a desktop, by covering it with a colour for a moment."""

import contextlib
import json
import time
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from screenbot.spec.geometry import View
from screenbot.spec.page import BorderFinder, PageSpec
from screenbot.stages.browser.process import Browser
from screenbot.stages.live.screen import Screen, Window

_COLOUR = (97, 23, 131)
# The display's colour profile may shift the colour.
_TOLERANCE = 24
_LEAST_PIXELS = 2500
_PAINT_SECONDS = 0.1
_TRIES = 10


def find_page(browser: Browser, screen: Screen) -> Window | None:
    """Return the part of the desktop that shows the browser's page, or None if it is out of sight."""

    def coloured() -> np.ndarray:
        colour = np.array(_COLOUR)
        return cv2.inRange(screen.picture(), colour - _TOLERANCE, colour + _TOLERANCE) > 0

    before, shown = coloured(), 0
    with _covering(browser, "left: 0; top: 0; width: 100vw; height: 100vh"):
        for _ in range(_TRIES):
            time.sleep(_PAINT_SECONDS)
            covered = coloured() & ~before
            # The cover may be painted bit by bit.
            if shown == (shown := int(covered.sum())) and shown >= _LEAST_PIXELS:
                return screen.window_of(covered)
    return None


def find_by_cover(page: PageSpec, browser: Browser, screen: Screen, window: Window | None) -> View | None:
    """Find a game whose place in its page is known."""
    if not (page.source.at and page.source.viewport):
        return None
    (left, top), (width, height) = page.source.at, page.size
    # Nothing can cover a scroll bar, and a box that one cuts short would give the wrong scale.
    free = browser.devtools.evaluate("[visualViewport.width, visualViewport.height]")
    width, height = max(1, min(width, int(free[0]) - left)), max(1, min(height, int(free[1]) - top))
    covered = replace(page, finders=(BorderFinder(kind="border", colour=_COLOUR, box=(0, 0, width, height)),))
    with _covering(browser, f"left: {left}px; top: {top}px; width: {width}px; height: {height}px"):
        for _ in range(_TRIES):
            time.sleep(_PAINT_SECONDS)
            if view := screen.find(covered, window):
                return view
    return None


@contextlib.contextmanager
def _covering(browser: Browser, place: str) -> Iterator[None]:
    style = f"all: initial; position: fixed; z-index: 2147483647; pointer-events: none; {place}"
    browser.devtools.evaluate(
        "window.screenbotCover = document.documentElement.appendChild(document.createElement('div'));"
        f"screenbotCover.style = {json.dumps(f'{style}; background: rgb{_COLOUR}')}"
    )
    try:
        yield
    finally:
        browser.devtools.evaluate("window.screenbotCover?.remove()")
        time.sleep(_PAINT_SECONDS)
