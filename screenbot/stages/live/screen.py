"""Captures the screen through mss, and finds a game on it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import cv2
import mss
import numpy as np

from screenbot.desktop.connection import Desktop, connecting_to
from screenbot.desktop.profile import display_profiles
from screenbot.spec.colour import to_srgb
from screenbot.spec.errors import NotFoundError, StageLostError
from screenbot.spec.geometry import Area, View
from screenbot.spec.images import Pixels
from screenbot.spec.page import PageSpec
from screenbot.spec.protocols import Mask
from screenbot.vision.images import grey, sample
from screenbot.vision.locate import locate
from screenbot.vision.profiles import likeliest_profile

_BLANK = 128

_Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in the desktop's points."""


@dataclass(frozen=True)
class Window:
    """The part of a desktop that one window shows."""

    box: _Box
    hidden: Mask
    """The pixels of that box in which another window lies over it."""


class Screen:
    """Captures a desktop.

    Views are in the desktop's points, as the mouse is. A Retina screen has two pixels to a point.
    """

    def __init__(self, desktop: Desktop) -> None:
        try:
            with connecting_to(desktop):
                self._capture = mss.MSS()
            everything, *monitors = (
                (m["left"], m["top"], m["left"] + m["width"], m["top"] + m["height"])
                for m in self._capture.monitors
            )
        except mss.ScreenShotError as error:
            raise NotFoundError(
                f"Cannot open the display ({error}). Check DISPLAY, or use --stage virtual."
            ) from None
        self.bounds = everything
        # Monitors may differ in density, so each is searched alone before all are together.
        self._searched = list(dict.fromkeys([*monitors, everything]))
        self._profile = display_profiles((0, 0))[0]
        """The colour profile of the game's pixels: the one in which it was last found."""

    def picture(self) -> Pixels:
        """Return the whole desktop in sRGB."""
        return to_srgb(cv2.cvtColor(self._grab(self.bounds), cv2.COLOR_BGRA2RGB), self._profile)

    def window_of(self, shown: Mask) -> Window:
        """Return the window that has these pixels of `picture`."""
        x, y, width, height = cv2.boundingRect(shown.view(np.uint8))
        left, top, right, _ = self.bounds
        density = shown.shape[1] / (right - left)
        left, top = left + round(x / density), top + round(y / density)
        box = left, top, left + round(width / density), top + round(height / density)
        return Window(box, ~shown[y : y + height, x : x + width])

    def find(self, page: PageSpec, window: Window | None = None) -> View | None:
        """Search one window for the game, or else the whole desktop."""
        for box in [window.box] if window else self._searched:
            captured = cv2.cvtColor(self._grab(box), cv2.COLOR_BGRA2RGB)
            if window:
                size = captured.shape[1], captured.shape[0]
                hidden = cv2.resize(window.hidden.view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
                captured[hidden > 0] = _BLANK
            profile = likeliest_profile(page, captured, display_profiles(box[:2]))
            if view := locate(page, to_srgb(captured, profile)):
                self._profile = profile
                density = captured.shape[1] / (box[2] - box[0])
                left, top = box[0] + view.left / density, box[1] + view.top / density
                return replace(view, left=left, top=top, scale=view.scale / density)
        return None

    def look(self, view: View, areas: Collection[Area]) -> dict[Area, Pixels]:
        """Capture the areas, all from one screenshot."""
        if not areas:
            return {}
        box = self._bounding_box(view, areas)
        grab = self._grab(box)
        density = grab.shape[1] / (box[2] - box[0])
        left, top = (view.left - box[0]) * density, (view.top - box[1]) * density
        within = replace(view, left=left, top=top, scale=view.scale * density)
        return {area: self._sample(grab, within, area) for area in areas}

    def close(self) -> None:
        self._capture.close()

    def _sample(self, grab: Pixels, view: View, area: Area) -> Pixels:
        if not self._profile:
            return sample(grab, view, area)
        # An area has far fewer pixels to convert than the capture has.
        pixels = to_srgb(sample(grab, view, area._replace(colour=True)), self._profile)
        return pixels if area.colour else grey(pixels)

    def _bounding_box(self, view: View, areas: Collection[Area]) -> _Box:
        lefts = [area.left_when(view.shortfall) for area in areas]
        left, top = view.to_screen(min(lefts), min(area.top for area in areas))
        right, bottom = view.to_screen(
            max(edge + area.width for edge, area in zip(lefts, areas, strict=True)),
            max(area.top + area.height for area in areas),
        )
        left, right = sorted((left, right))
        min_x, min_y, max_x, max_y = self.bounds
        x, y = min(max(int(left) - 1, min_x), max_x - 1), min(max(int(top) - 1, min_y), max_y - 1)
        return x, y, min(max(int(right) + 2, x + 1), max_x), min(max(int(bottom) + 2, y + 1), max_y)

    def _grab(self, box: _Box) -> Pixels:
        try:
            shot = self._capture.grab(box)
        except (mss.ScreenShotError, AssertionError):  # mss fails an assertion if the X server is gone.
            raise StageLostError(
                "The display was closed or changed its size. Run the command again."
            ) from None
        return np.frombuffer(shot.raw, np.uint8).reshape(shot.height, shot.width, 4)
