"""Turns a page's reply into pixels, and takes the screenshots that pixels.js asks for."""

import binascii
import functools
import json
import math
from collections import OrderedDict

import numpy as np

from screenbot.spec.geometry import Area, View
from screenbot.spec.images import Pixels, decode, encode_png
from screenbot.stages.browser.devtools import DevTools
from screenbot.stages.stepped.link import Link, Reply
from screenbot.vision.images import sample, whole

_SCENERIES_KEPT = 100


class PixelReader:
    """Reads areas of a stepped page. Scenery, which is all but the canvases, is cached."""

    def __init__(self, devtools: DevTools, link: Link, size: tuple[int, int]) -> None:
        self._devtools, self._link, self._size = devtools, link, size
        self._sceneries: OrderedDict[str, str] = OrderedDict()
        self.screenshots = 0

    def set_viewport(self, width: int, height: int) -> None:
        """Lay the page out at this size. The browser paints it only for a screenshot."""
        self._window = {"x": 0, "y": 0, "width": width, "height": height, "scale": 1}
        self._devtools.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
            viewport={"x": 0, "y": 0, "width": 1, "height": 1, "scale": 1},
        )

    def screenshot(self) -> Pixels:
        self.screenshots += 1
        shot = self._devtools.call("Page.captureScreenshot", clip=self._window, optimizeForSpeed=True)
        return decode(binascii.a2b_base64(shot["data"]))

    def read(self, reply: Reply, areas: tuple[Area, ...]) -> dict[Area, Pixels]:
        """Return the pixels of `areas`, given the page's reply to a step."""
        if isinstance(reply, dict) and "scenery" in reply:
            pictures = self._scenery(reply["scenery"], self._view(reply["region"]))
            reply = self._link.call(self._devtools, "setScenery", f"{pictures},{describe_areas(areas)}")
        if isinstance(reply, bytes):
            return _split(reply, areas)
        picture, view = self.screenshot(), self._view(reply["region"])
        return {area: sample(picture, view, area) for area in areas}

    def _view(self, region: list[float]) -> View:
        return View(region[0], region[1], region[2] / self._size[0], self._size)

    def _scenery(self, key: str, view: View) -> str:
        if key not in self._sceneries:
            pictures = _layers(*(self._covered(colour, view) for colour in ("", "black", "white")))
            self._devtools.evaluate("screenbot.cover()")
            encoded = (binascii.b2a_base64(encode_png(each), newline=False).decode() for each in pictures)
            self._sceneries[key] = ",".join(map(json.dumps, encoded))
            if len(self._sceneries) > _SCENERIES_KEPT:
                self._sceneries.popitem(last=False)
        self._sceneries.move_to_end(key)
        return self._sceneries[key]

    def _covered(self, colour: str, view: View) -> Pixels:
        self._devtools.evaluate(f"screenbot.cover({json.dumps(colour)})")
        return sample(self.screenshot(), view, whole(self._size)).astype(np.float32)


def _layers(empty: Pixels, black: Pixels, white: Pixels) -> tuple[Pixels, Pixels]:
    """Return the layers under (RGB) and over (RGBA) the canvases, from pictures with them covered.

    The screen shows `black + through * canvas`, where `through` is the share that the upper layer lets by.
    """
    through = np.clip((white - black).mean(axis=2, keepdims=True) / 255, 0, 1)
    under = (empty - black) / np.maximum(through, 1 / 255)
    over = np.dstack([black / np.maximum(1 - through, 1 / 255), 255 * (1 - through)])
    return np.clip(under, 0, 255).round().astype(np.uint8), np.clip(over, 0, 255).round().astype(np.uint8)


@functools.lru_cache(maxsize=64)
def describe_areas(areas: tuple[Area, ...]) -> str:
    """Return the areas as JSON, in the form that the page's script takes."""
    return json.dumps([[a.left, a.top, a.columns, a.rows, a.step_x, a.step_y, int(a.colour)] for a in areas])


def _split(data: bytes, areas: tuple[Area, ...]) -> dict[Area, Pixels]:
    pixels, offset = {}, 0
    for area in areas:
        shape = area.shape
        pixels[area] = np.ndarray(shape, np.uint8, data, offset)
        offset += math.prod(shape)
    return pixels
