"""Shots as pictures that stand in the page itself."""

import base64
import io
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from PIL import Image

from screenbot.env.callbacks import SampledFrame
from screenbot.spec.geometry import View
from screenbot.ui.report.charts import GREY
from screenbot.vision.drawing import with_overlays

_PAUSE_MS = 1500
_GAP = 6


def still(shot: SampledFrame, step: int) -> str:
    return _address(_marked(shot, step))


def clip(*reels: Sequence[SampledFrame], step: int, slowdown: float = 1) -> str:
    """A looping animation of some reels side by side. As one image, they cannot drift apart."""
    times = [shot.time for shot in max(reels, key=lambda reel: reel[-1].time)]
    height, width, _ = reels[0][0].picture.shape

    def frame(time: float) -> Image.Image:
        canvas = Image.new("RGB", (len(reels) * (width + _GAP) - _GAP, height), GREY)
        for place, reel in enumerate(reels):
            shown = max(0, bisect_right(reel, time, key=lambda shot: shot.time) - 1)
            canvas.paste(_marked(reel[shown], step), (place * (width + _GAP), 0))
        return canvas

    beats = [round(1000 * slowdown * time) for time in times]
    durations = [*(after - before for before, after in pairwise(beats)), _PAUSE_MS]
    first, *rest = map(frame, times)
    return _address(first, save_all=True, append_images=rest, duration=durations, loop=0)


def _marked(shot: SampledFrame, step: int) -> Image.Image:
    height, width, _ = shot.picture.shape
    marks = [replace(mark, label="") for mark in shot.overlays]  # At this size, names would hide the game.
    return Image.fromarray(with_overlays(shot.picture, View(0, 0, 1 / step, (width, height)), marks))


def _address(image: Image.Image, **options: Any) -> str:
    data = io.BytesIO()
    image.save(data, "WEBP", lossless=True, quality=20, method=1, **options)
    return f"data:image/webp;base64,{base64.b64encode(data.getvalue()).decode()}"
