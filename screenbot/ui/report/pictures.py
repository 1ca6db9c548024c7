"""Encode sampled frames as images that are embedded in the page."""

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


def still(sample: SampledFrame, step: int) -> str:
    return _data_url(_with_overlays(sample, step))


def clip(*sequences: Sequence[SampledFrame], step: int, slowdown: float = 1) -> str:
    """Return a looping animation of sequences side by side. It is one image, so they stay in step."""
    times = [sample.time for sample in max(sequences, key=lambda sequence: sequence[-1].time)]
    height, width, _ = sequences[0][0].picture.shape

    def frame(time: float) -> Image.Image:
        canvas = Image.new("RGB", (len(sequences) * (width + _GAP) - _GAP, height), GREY)
        for place, sequence in enumerate(sequences):
            shown = max(0, bisect_right(sequence, time, key=lambda sample: sample.time) - 1)
            canvas.paste(_with_overlays(sequence[shown], step), (place * (width + _GAP), 0))
        return canvas

    milliseconds = [round(1000 * slowdown * time) for time in times]
    durations = [*(after - before for before, after in pairwise(milliseconds)), _PAUSE_MS]
    first, *rest = map(frame, times)
    return _data_url(first, save_all=True, append_images=rest, duration=durations, loop=0)


def _with_overlays(sample: SampledFrame, step: int) -> Image.Image:
    height, width, _ = sample.picture.shape
    overlays = [replace(overlay, label="") for overlay in sample.overlays]  # Labels would hide the game.
    return Image.fromarray(with_overlays(sample.picture, View(0, 0, 1 / step, (width, height)), overlays))


def _data_url(image: Image.Image, **options: Any) -> str:
    data = io.BytesIO()
    image.save(data, "WEBP", lossless=True, quality=20, method=1, **options)
    return f"data:image/webp;base64,{base64.b64encode(data.getvalue()).decode()}"
