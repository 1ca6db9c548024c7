"""Saves the picture of a failure, with what was read drawn on it."""

import contextlib
import hashlib
import logging
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import platformdirs

from screenbot.sensors.reader import Reader, Reading
from screenbot.spec.errors import ScreenbotError
from screenbot.spec.geometry import View
from screenbot.spec.images import Pixels, encode_png
from screenbot.spec.protocols import Frame, Overlay
from screenbot.store.outputs import may_write, write_output
from screenbot.vision.drawing import with_overlays

log = logging.getLogger(__name__)

MOST_OF_A_KIND = 3
MOST_KEPT = 200
_UNCAPTURED_GREY = 96
_CAPTION_HEIGHT = 22
_CAPTION_WIDTH = 260
_saved: Counter[tuple[Path, str]] = Counter()


def save_failure(game: str, label: str, picture: Pixels) -> Path | None:
    """Save an RGB picture in the user's cache, and return its path.

    Return None if it cannot be written, or if this process has saved enough with this game and label.
    """
    if not wants_picture(game, label):
        return None
    data, kind = encode_png(picture), _kind(game, label)
    _saved[kind] += 1
    folder, name = kind
    path = folder / f"{name}-{hashlib.blake2b(data, digest_size=4).hexdigest()}.png"
    try:
        write_output(path, "png", data)
    except ScreenbotError as error:
        log.warning("The picture of the failure was not saved: %s", error)
        return None
    with contextlib.suppress(OSError):  # Another process may be deleting the same files.
        for old in sorted(folder.glob("*.png"), key=lambda each: each.stat().st_mtime)[:-MOST_KEPT]:
            if may_write(old, "png"):
                old.unlink()
    return path


def wants_picture(game: str, label: str) -> bool:
    return _saved[_kind(game, label)] < MOST_OF_A_KIND


def see_picture(path: Path | None) -> str:
    """Return the words that end a message about a failure."""
    return f" See {path}" if path else ""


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


def failures_folder() -> Path:
    return platformdirs.user_cache_path("screenbot") / "failures"


def _kind(game: str, label: str) -> tuple[Path, str]:
    return failures_folder(), re.sub(r"\W+", "-", f"{game}-{label}")[:100]
