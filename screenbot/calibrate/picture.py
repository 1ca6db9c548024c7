"""Draws what was found on the exploration's key frames."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from screenbot.calibrate.frame_log import Rectangle
from screenbot.spec.images import Pixels

_PANEL_WIDTH = 520
_GAP = 12
_LINE_HEIGHT = 22
_PAPER, _INK = "#1c1e24", "#e8e8e8"
_COLOURS = {"region": "#00a0ff", "score": "#00c050"}
_SIGN_COLOUR = "#ff3080"


def annotated(
    frames: Mapping[str, Pixels], marks: Mapping[str, Mapping[str, Rectangle]], lines: Sequence[str]
) -> Pixels:
    """Return the frames side by side, each with its named boxes, above some lines of text."""
    font = ImageFont.load_default(15)
    height, width = next(iter(frames.values())).shape[:2]
    zoom = min(1.0, _PANEL_WIDTH / width)
    size = round(width * zoom), round(height * zoom)
    text_top = _LINE_HEIGHT + size[1] + 2 * _GAP
    widest = max(len(frames) * (size[0] + _GAP), *(round(font.getlength(line)) + _GAP for line in lines))
    sheet = Image.new("RGB", (widest + _GAP, text_top + len(lines) * _LINE_HEIGHT + _GAP), _PAPER)
    draw = ImageDraw.Draw(sheet)
    for column, (title, frame) in enumerate(frames.items()):
        x, y = _GAP + column * (size[0] + _GAP), _GAP + _LINE_HEIGHT
        draw.text((x, _GAP), title, _INK, font)
        sheet.paste(Image.fromarray(frame).resize(size, Image.Resampling.LANCZOS), (x, y))
        for name, (left, top, box_width, box_height) in marks.get(title, {}).items():
            corners = (
                x + left * zoom,
                y + top * zoom,
                x + (left + box_width) * zoom,
                y + (top + box_height) * zoom,
            )
            draw.rectangle(corners, outline=_COLOURS.get(name, _SIGN_COLOUR), width=2)
    for row, line in enumerate(lines):
        draw.text((_GAP, text_top + row * _LINE_HEIGHT), line, _INK, font)
    return np.asarray(sheet)
