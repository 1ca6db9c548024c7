"""Lists the visible elements of a page and of its frames, with their boxes in the window."""

import contextlib
import functools
from dataclasses import dataclass
from importlib import resources
from typing import Literal

from screenbot.spec.inputs import Pixel
from screenbot.stages.browser.devtools import DevTools, RefusedError
from screenbot.stages.browser.frames import in_frames

_Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Element:
    kind: Literal["canvas", "frame", "box", "link", "form", "button"]
    """A `box` is any other large element."""
    box: _Box
    frame: str
    words: str = ""
    is_on_top: bool = False
    """Nothing in its own frame covers the middle of this button or link."""
    is_in_banner: bool = False
    """It is part of a notice about cookies or privacy."""

    @property
    def centre(self) -> Pixel:
        left, top, width, height = self.box
        return left + width // 2, top + height // 2


def page_elements(devtools: DevTools) -> list[Element]:
    elements = []
    for frame, found in in_frames(devtools, _script()).items():
        if frame == devtools.top_frame:
            x, y, zoom = 0.0, 0.0, 1.0
        elif place := _place_of(devtools, frame):
            x, y, zoom = place[0], place[1], place[2] / max(found["width"], 1)
        else:
            continue
        for each in found["elements"]:
            left, top, width, height = (zoom * side for side in each.pop("box"))
            box = round(x + left), round(y + top), round(width), round(height)
            elements.append(Element(box=box, frame=frame, **each))
    return elements


def is_pressable(devtools: DevTools, element: Element) -> bool:
    """Return whether a click on the middle of a button or link would reach it, and no frame over it."""
    if not element.is_on_top:
        return False
    view = devtools.call("Page.getLayoutMetrics")["cssVisualViewport"]
    x, y = element.centre
    if not (0 <= x < view["clientWidth"] and 0 <= y < view["clientHeight"]):
        return False
    with contextlib.suppress(RefusedError):
        hit = devtools.call("DOM.getNodeForLocation", x=x + round(view["pageX"]), y=y + round(view["pageY"]))
        return bool(hit["frameId"] == element.frame)
    return False


def _place_of(devtools: DevTools, frame: str) -> tuple[float, float, float] | None:
    """Return the left, top and width of a frame in the window, or None if it is not shown."""
    try:
        owner = devtools.call("DOM.getFrameOwner", frameId=frame)["backendNodeId"]
        left, top, right, *_ = devtools.call("DOM.getBoxModel", backendNodeId=owner)["model"]["content"]
    except RefusedError:
        return None
    return (left, top, right - left) if right - left > 1 else None


@functools.cache
def _script() -> str:
    return (resources.files(__package__) / "elements.js").read_text("utf-8")
