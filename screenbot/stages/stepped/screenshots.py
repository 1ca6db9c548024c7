"""Takes screenshots of a stepped page, as few and as small as the areas allow."""

import binascii
import math
from collections.abc import Collection, Sequence
from typing import Literal

import cv2
import numpy as np

from screenbot.spec.geometry import Area, View
from screenbot.spec.images import Pixels
from screenbot.stages.browser.devtools import PageError
from screenbot.stages.browser.process import SCREEN_SIZE, Browser
from screenbot.vision.images import sample

Change = Literal["none", "maybe", "certain"]
"""Whether the page has changed since it last asked for a screenshot."""
_Box = tuple[int, int, int, int]
"""Left, top, width and height in the window."""

_ONE_PIXEL = (0, 0, 1, 1)
_PNG = {"format": "png", "optimizeForSpeed": True}
_FRAME_TRIES = 20
_LARGE_SHARE = 0.25
_DETAILS_KEPT = 500
# Once this many captures in a row have needed two screenshots, so many take one at full scale.
_MISSES_IN_A_ROW, _FULL_SCALE_CAPTURES = 6, 12


class Screenshots:
    """Photographs the window of a headless browser, which otherwise paints only one pixel of it."""

    def __init__(self, browser: Browser) -> None:
        self._devtools, self._on_demand = browser.devtools, browser.has_frames_on_demand
        self._is_at_every_step = "--disable-frame-rate-limit" in browser.flags
        self._painted: tuple[_Box, float] | None = None
        self._scroll: Sequence[float] = (0, 0)
        self._current: dict[tuple[_Box, float], Pixels] = {}
        self._details: dict[tuple[Area, bytes], Pixels] = {}
        self._misses = self._full_scale_left = self._certain_in_a_row = self.count = 0
        self._may_have_painted_in_full = False

    def set_viewport(self, width: int, height: int) -> None:
        """Lay the page out at this size."""
        self._size, self._painted = (width, height), None
        self.reset()

    def reset(self) -> None:
        """Forget the last page, so that the next one's pictures do not depend on it."""
        self._scroll = (0, 0)
        self._misses = self._full_scale_left = self._certain_in_a_row = 0
        self._current.clear()
        self._details.clear()
        self._may_have_painted_in_full = False
        self._paint_only(_ONE_PIXEL, 1)

    def render(self) -> bool:
        """Let the browser run a real frame, if it runs none by itself. Return whether it may have painted."""
        if self._on_demand and not self._devtools.call("HeadlessExperimental.beginFrame")["hasDamage"]:
            return False
        self._current.clear()
        return True

    def even_out(self) -> None:
        """Leave the page the same whether scenery has just been photographed, or was known already."""
        # A frame at full scale changes the edges in later reduced screenshots.
        self._may_have_painted_in_full = True
        self._certain_in_a_row = 0
        self._current.clear()
        # One real frame lays the page out, and the next tells it what the pointer is now over.
        self.render()
        self.render()

    def note_change(self, change: Change, scroll: Sequence[float]) -> None:
        self._scroll = scroll
        self._certain_in_a_row = self._certain_in_a_row + 1 if change == "certain" else 0
        if change == "certain":
            self._current.clear()
        elif change == "maybe" and self._current:
            self.render()

    def window(self) -> Pixels:
        self.note_change(
            "certain", self._devtools.evaluate("[visualViewport.pageLeft, visualViewport.pageTop]")
        )
        return self._take((0, 0, *self._size), 1)

    def without_asking_the_page(self) -> Pixels:
        self._current.clear()
        return self._take((0, 0, *self._size), 1)

    def exact(self, view: View, areas: Collection[Area]) -> dict[Area, Pixels]:
        """Return the areas from one screenshot at full scale."""
        box = self._bounding_box(view, areas)
        picture = self._take(box, 1)
        within = View(view.left - box[0], view.top - box[1], view.scale, view.size)
        return {area: sample(picture, within, area) for area in areas}

    def read(self, view: View, areas: Collection[Area]) -> dict[Area, Pixels]:
        """Return the areas. Large thinned ones come from a reduced screenshot, which costs far less.

        The others are exact. They are photographed again only when they look new in the small picture.
        """
        coarse = [area for area in areas if _is_coarse(area, view)]
        if not coarse or self._full_scale_left:
            self._full_scale_left -= bool(coarse)
            return self.exact(view, areas)
        box = self._bounding_box(view, areas)
        factor = 4 if min(min(area.step_x, area.step_y) for area in coarse) * view.scale >= 4 else 2
        if self._may_have_painted_in_full:
            self._may_have_painted_in_full = False
            self._paint_only((0, 0, *self._size), 1)
            self.render()
        small = self._take(box, 1 / factor)
        # This shift makes each sample one pixel of the small picture, and not a blend of four.
        shift = (1 - 1 / factor) / 2
        left, top = (view.left - box[0]) / factor + shift, (view.top - box[1]) / factor + shift
        within = View(left, top, view.scale / factor, view.size)
        pixels = {area: sample(small, within, area) for area in coarse}
        keys = {
            each: (each, self._crop(small, factor, box, view, each)) for each in areas if each not in pixels
        }
        pixels |= {area: self._details[key] for area, key in keys.items() if key in self._details}
        missing = [area for area in keys if area not in pixels]
        self._misses = self._misses + 1 if missing else 0
        if self._misses >= _MISSES_IN_A_ROW:
            self._full_scale_left = _FULL_SCALE_CAPTURES
        if missing:
            if len(self._details) > _DETAILS_KEPT:
                self._details.clear()
            pixels |= self.exact(view, missing)
            self._details |= {keys[area]: pixels[area] for area in missing}
        return pixels

    def _crop(self, small: Pixels, factor: int, box: _Box, view: View, area: Area) -> bytes:
        left, top, width, height = self._bounding_box(view, [area])
        x, y = (left - box[0]) // factor, (top - box[1]) // factor
        return small[y : y + height // factor, x : x + width // factor].tobytes()

    def _bounding_box(self, view: View, areas: Collection[Area]) -> _Box:
        """Return a box round the areas, with edges at multiples of 4 so that it reduces exactly."""
        first = view.to_screen(min(a.left for a in areas), min(a.top for a in areas))
        last = view.to_screen(max(a.left + a.width for a in areas), max(a.top + a.height for a in areas))
        ends = [side + -side % 4 for side in self._size]
        left, top = (min(max(4 * math.floor(first[n] / 4) - 4, 0), ends[n] - 4) for n in (0, 1))
        right, bottom = (min(4 * math.ceil(last[n] / 4) + 4, ends[n]) for n in (0, 1))
        return left, top, max(right - left, 4), max(bottom - top, 4)

    def _take(self, box: _Box, scale: float) -> Pixels:
        if (box, scale) not in self._current:
            self.count += 1
            in_page = (round(box[0] + self._scroll[0]), round(box[1] + self._scroll[1]), *box[2:])
            encoded = np.frombuffer(binascii.a2b_base64(self._capture(in_page, scale)), np.uint8)
            if (picture := cv2.imdecode(encoded, cv2.IMREAD_COLOR)) is None:
                raise PageError("The browser gave a damaged picture of the page.")
            self._current[box, scale] = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
        return self._current[box, scale]

    def _capture(self, box: _Box, scale: float) -> str:
        if not self._on_demand:
            if self._is_at_every_step:  # This saves resizing twice, but each real frame then paints the box.
                self._paint_only(box, scale)
            return str(self._devtools.call("Page.captureScreenshot", clip=_clip(box, scale), **_PNG)["data"])
        self._paint_only(box, scale)
        for _ in range(_FRAME_TRIES):  # A page's first frames may have no picture.
            if data := self._devtools.call("HeadlessExperimental.beginFrame", screenshot=_PNG).get(
                "screenshotData"
            ):
                if self._certain_in_a_row < 2:
                    # The frame after a screenshot always reports damage, which would hide a still page.
                    self._devtools.call("HeadlessExperimental.beginFrame")
                return str(data)
        raise PageError("The browser gives no picture of the page.")

    def _paint_only(self, box: _Box, scale: float) -> None:
        if self._painted != (box, scale):
            self._painted = box, scale
            self._devtools.call(
                "Emulation.setDeviceMetricsOverride",
                width=self._size[0],
                height=self._size[1],
                deviceScaleFactor=1,
                mobile=False,
                screenWidth=SCREEN_SIZE[0],
                screenHeight=SCREEN_SIZE[1],
                viewport=_clip(box, scale),
            )


def _is_coarse(area: Area, view: View) -> bool:
    is_large = area.width * area.height >= _LARGE_SHARE * view.size[0] * view.size[1]
    return is_large and not area.exact and min(area.step_x, area.step_y) * view.scale >= 2


def _clip(box: _Box, scale: float) -> dict[str, float]:
    return dict(zip(("x", "y", "width", "height", "scale"), (*box, scale), strict=True))
