"""Runs a script in every frame of a page, whatever the frame's origin."""

import contextlib
from collections.abc import Iterator
from typing import Any

from screenbot.stages.browser.devtools import DevTools, Message, RefusedError

OWN_SCRIPT = "screenbot:own"
"""The address that marks a script as ours."""
_MAX_FRAMES = 50


def frame_ids(devtools: DevTools) -> list[str]:
    """Return the page's frames, the outermost first."""

    def flattened(tree: Message) -> Iterator[str]:
        yield tree["frame"]["id"]
        for child in tree.get("childFrames", ()):
            yield from flattened(child)

    return list(flattened(devtools.call("Page.getFrameTree")["frameTree"]))[:_MAX_FRAMES]


def in_frames(devtools: DevTools, expression: str) -> dict[str, Any]:
    """Return the expression's value in each frame. It sees the elements, and none of the page's variables."""
    values = {}
    for frame in frame_ids(devtools):
        with contextlib.suppress(RefusedError):  # The frame has gone meanwhile.
            world = devtools.call("Page.createIsolatedWorld", frameId=frame, worldName="screenbot")
            source = f"{expression}\n//# sourceURL={OWN_SCRIPT}"
            values[frame] = devtools.evaluate(source, contextId=world["executionContextId"])
    return values
