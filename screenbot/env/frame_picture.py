"""Draws a frame with what was read on it, for the picture of a failure."""

from collections.abc import Iterable

import numpy as np

from screenbot.sensors.reader import Reader, Reading
from screenbot.spec.geometry import View
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Frame, Overlay
from screenbot.vision.drawing import with_overlays

_UNCAPTURED_GREY = 96
_CAPTION_HEIGHT = 22
_CAPTION_WIDTH = 260


def draw_reading(frame: Frame, view: View, reader: Reader, reading: Reading) -> Pixels:
    """Draw a frame's areas in their places, with the sensors' overlays and a caption of what was read."""
    width, height = view.size
    canvas = np.full((height + _CAPTION_HEIGHT, max(width, _CAPTION_WIDTH), 3), _UNCAPTURED_GREY, np.uint8)
    # The most detailed areas are drawn last.
    for area in sorted(frame.pixels, key=lambda each: (-each.step_x * each.step_y, each.colour)):
        pixels = np.atleast_3d(frame.pixels[area]).repeat(area.step_y, 0).repeat(area.step_x, 1)
        left = max(0, round(area.left_when(view.shortfall)))
        target = canvas[area.top : area.top + area.height, left : left + area.width]
        target[:] = pixels[: target.shape[0], : target.shape[1]]
    canvas[height:] = 0
    score = "not read" if reading.score is None else f"{reading.score:.10g}"
    corner = (0, height + _CAPTION_HEIGHT)
    caption = Overlay(
        "box", [corner, corner], (255,) * 3, f"phase: {reading.phase or 'none'}, score: {score}"
    )
    overlays: Iterable[Overlay] = [*reader.overlays(shortfall=view.shortfall), caption]
    return with_overlays(canvas, View(0, 0, 1, view.size), overlays)
