"""Drawing overlays on pictures, and building films of play."""

from collections.abc import Collection, Iterable, Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from screenbot.spec.geometry import View
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Overlay
from screenbot.vision.films import FilmKind, Gif, Mp4

_STRIP_HEIGHT = 26
_STRIP, _TEXT, _IDLE, _HELD, _DIFFERENT = "#1c1e24", "#e8e8e8", "#3a3e48", "#00a050", "#e03030"


def with_overlays(picture: Pixels, view: View, overlays: Iterable[Overlay]) -> Pixels:
    """Return a copy of an RGB picture, with overlays drawn on the game that lies at `view`."""
    canvas = picture.copy()
    thickness = max(1, round(view.scale / 2))
    for overlay in overlays:
        points = np.rint([view.to_screen(x, y) for x, y in overlay.points]).astype(np.int32)
        if overlay.shape == "box":
            cv2.rectangle(canvas, points[0].tolist(), points[1].tolist(), overlay.colour, thickness)
        else:
            cv2.polylines(canvas, [points], False, overlay.colour, thickness + 1, cv2.LINE_AA)
        if overlay.label:
            corner = int(points[0][0]) + 2, max(12, int(points[0][1]) - 4)
            size = 0.3 + 0.08 * view.scale
            cv2.putText(
                canvas, overlay.label, corner, cv2.FONT_HERSHEY_SIMPLEX, size, overlay.colour, 1, cv2.LINE_AA
            )
    return canvas


class Animation:
    """Frames with a strip below them, which shows a caption and the buttons."""

    def __init__(self, buttons: Sequence[str], kind: FilmKind) -> None:
        self._buttons, self._font = buttons, ImageFont.load_default(13)
        self.film = Mp4() if kind == "mp4" else Gif()

    def add(
        self, time: float, picture: Pixels, caption: str, held: Collection[str], different: Collection[str]
    ) -> None:
        """Add a frame. Buttons in `held` are highlighted, and those in `different` get a red outline."""
        height, width = picture.shape[:2]
        frame = Image.new("RGB", (width, height + _STRIP_HEIGHT), _STRIP)
        frame.paste(Image.fromarray(picture))
        draw, middle = ImageDraw.Draw(frame), height + _STRIP_HEIGHT // 2
        draw.text((8, middle), caption, _TEXT, self._font, anchor="lm")
        right = width - 6
        for button in reversed(self._buttons):
            left = right - round(draw.textlength(button, self._font)) - 14
            fill, edge = _HELD if button in held else _IDLE, _DIFFERENT if button in different else None
            draw.rounded_rectangle((left, middle - 10, right, middle + 10), 4, fill, edge, width=2)
            draw.text(((left + right) / 2, middle), button, _TEXT, self._font, anchor="mm")
            right = left - 5
        self.film.add(time, frame)
