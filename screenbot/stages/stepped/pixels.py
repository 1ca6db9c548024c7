"""Turns a page's reply into pixels, and takes the screenshots that pixels.js asks for."""

import binascii
import functools
import json
import math
from collections import OrderedDict

import cv2
import numpy as np

from screenbot.spec.geometry import Area, View
from screenbot.spec.images import Pixels
from screenbot.stages.browser.devtools import Message
from screenbot.stages.browser.process import Browser
from screenbot.stages.stepped.link import Link, Reply
from screenbot.stages.stepped.screenshots import Screenshots

_SCENERY_BYTES_KEPT = 50_000_000


class PixelReader:
    """Reads areas of a stepped page. Scenery, which is all but the canvases, is cached."""

    def __init__(self, browser: Browser, link: Link, size: tuple[int, int]) -> None:
        self._devtools, self._link, self._size = browser.devtools, link, size
        self._sceneries: OrderedDict[str, str] = OrderedDict()
        self._scenery_bytes = 0
        self.window = Screenshots(browser)
        self.screenshots = 0
        """How many captures could not be read from canvases alone."""

    def read(self, reply: Reply, areas: tuple[Area, ...]) -> dict[Area, Pixels]:
        """Return the pixels of `areas`, given the page's reply to a capture."""
        if isinstance(reply, dict) and "scenery" in reply:
            arguments = f"{self._scenery(reply)},{reply['box']},{describe_areas(areas)}"
            reply = self._link.call(self._devtools, "setScenery", arguments)
        if isinstance(reply, bytes):
            return _split(reply, areas)
        self.screenshots += 1
        self.window.note_change(reply["change"], reply["scroll"])
        return self.window.read(self._view(reply["region"]), areas)

    def _view(self, region: list[float]) -> View:
        return View(region[0], region[1], region[2] / self._size[0], self._size)

    def _scenery(self, request: Message) -> str:
        """Return the layers under and over the canvases, as two JSON values."""
        if (key := request["scenery"]) not in self._sceneries:
            self.screenshots += 1
            layers: tuple[Pixels, Pixels | None]
            if request["hasCanvas"]:
                layers = _layers(*(self._covered(colour, request) for colour in ("", "black", "white")))
            else:
                layers = self._covered("", request), None
            self._devtools.evaluate("screenbot.cover()")
            self._sceneries[key] = ",".join(map(_as_json, layers))
            self._scenery_bytes += len(key) + len(self._sceneries[key])
            while self._scenery_bytes > _SCENERY_BYTES_KEPT and len(self._sceneries) > 1:
                self._scenery_bytes -= sum(map(len, self._sceneries.popitem(last=False)))
        self._sceneries.move_to_end(key)
        self.window.even_out()
        return self._sceneries[key]

    def _covered(self, colour: str, request: Message) -> Pixels:
        self._devtools.evaluate(f"screenbot.cover({json.dumps(colour)})")
        self.window.note_change("certain", request["scroll"])
        left, top, width, height = request["box"]
        area = Area(left, top, width, height, colour=True)
        return self.window.exact(self._view(request["region"]), [area])[area]


def _as_json(layer: Pixels | None) -> str:
    if layer is None:
        return "null"
    ordered = cv2.cvtColor(layer, cv2.COLOR_RGB2BGR if layer.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)
    return f'"{binascii.b2a_base64(cv2.imencode(".png", ordered)[1].tobytes(), newline=False).decode()}"'


def _layers(empty: Pixels, black: Pixels, white: Pixels) -> tuple[Pixels, Pixels | None]:
    """Return the layers under (RGB) and over (RGBA) the canvases, from pictures with them covered.

    The screen shows `black + through * canvas`, where `through` is the share that the upper layer lets by.
    """
    passed = cv2.cvtColor(cv2.subtract(white, black), cv2.COLOR_RGB2GRAY)
    under, over = empty.copy(), np.dstack([black, 255 - passed])
    # Most pixels are wholly covered or not at all, and need no arithmetic.
    partly = (passed > 0) & (passed < 255)
    through, added = passed[partly][:, None] / 255, black[partly].astype(float)
    under[partly] = np.clip((empty[partly] - added) / through, 0, 255).round()
    over[partly, :3] = np.clip(added / (1 - through), 0, 255).round()
    return under, over if passed.min() < 255 else None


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
