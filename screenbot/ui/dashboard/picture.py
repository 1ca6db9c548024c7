"""Draw the game in block characters."""

import functools
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.widget import Widget

from screenbot.ui.dashboard.messages import FrameUpdate

if TYPE_CHECKING:
    from PIL.Image import Image

# The index has a bit for each filled quarter: 1 and 2 above, 4 and 8 below.
_QUARTERS = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"
_COARSE_BITS = 0b111
"""These bits of each colour are ignored, so that similar cells go to the terminal as one run."""


def fitted(size: tuple[int, int], columns: int, rows: int) -> tuple[int, int]:
    """Return the most columns and rows that keep a picture's shape. A cell is twice as high as wide."""
    scale = min(columns / size[0], 2 * rows / size[1])
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale / 2))


def painted(update: FrameUpdate, size: tuple[int, int]) -> "Image":
    """Return the resized picture. Overlays are drawn after resizing, which would otherwise blur them."""
    from PIL import Image, ImageDraw  # The picker does not need this import.

    image = Image.frombytes("RGB", update.size, update.rgb).resize(size, Image.Resampling.BOX)
    draw = ImageDraw.Draw(image, "RGBA")
    across, down = size[0] / update.size[0], size[1] / update.size[1]
    for stroke in update.strokes:
        points = [(x * across, y * down) for x, y in stroke.points]
        if stroke.shape == "box":
            columns, rows = zip(*points, strict=True)
            draw.rectangle((min(columns), min(rows), max(columns), max(rows)), stroke.rgba)
        else:
            draw.line(points, stroke.rgba)
    return image


def in_blocks(image: "Image") -> list[Strip]:
    """Draw each 2x2 pixels as one character in two colours, split by the channel that varies most."""
    import numpy as np

    rows, columns = image.height // 2, image.width // 2
    cells = np.asarray(image, np.int32).reshape(rows, 2, columns, 2, 3).swapaxes(1, 2).reshape(-1, 4, 3)
    channel = np.ptp(cells, axis=1).argmax(axis=1)
    levels = cells[np.arange(len(cells)), :, channel]
    filled = 2 * levels > (levels.min(axis=1) + levels.max(axis=1))[:, None]

    def mean_colour(chosen: "np.typing.NDArray[np.bool_]") -> "np.typing.NDArray[np.int64]":
        mean = (cells * chosen[..., None]).sum(axis=1) // np.maximum(chosen.sum(axis=1), 1)[:, None]
        return np.asarray((mean | _COARSE_BITS) @ [1 << 16, 1 << 8, 1])

    shapes, ink, paper = filled @ [1, 2, 4, 8], mean_colour(filled), mean_colour(~filled)
    ink = np.where(shapes, ink, paper)
    lines = np.stack([shapes * (ink != paper), ink, paper], axis=1).reshape(rows, columns, 3).tolist()
    return [Strip(_runs(line), columns) for line in lines]


def _runs(line: Sequence[list[int]]) -> list[Segment]:
    return [
        Segment("".join(_QUARTERS[cell[0]] for cell in run), _style(*colours))
        for colours, run in itertools.groupby(line, key=lambda cell: cell[1:])
    ]


@functools.lru_cache(maxsize=4096)
def _style(ink: int, paper: int) -> Style:
    return Style.from_color(Color.from_rgb(*ink.to_bytes(3)), Color.from_rgb(*paper.to_bytes(3)))


class Picture(Widget):
    """Shows the latest frame, or a hint until there is one."""

    def __init__(self) -> None:
        super().__init__(classes="panel")
        self._update: FrameUpdate | None = None
        self._hint = ""
        self._strips: list[Strip] = []

    @property
    def has_frame(self) -> bool:
        return self._update is not None

    def show(self, update: FrameUpdate | None, hint: str = "") -> None:
        self._update, self._hint = update, hint
        self.on_resize()

    def on_resize(self) -> None:
        if self._update and self.size:
            columns, rows = fitted(self._update.size, *self.size)
            self._strips = in_blocks(painted(self._update, (2 * columns, 2 * rows)))
        else:
            self._strips = [Strip([Segment(self._hint, self.rich_style)])]
        self.refresh()

    def render_line(self, y: int) -> Strip:
        width, row = self.size.width, y - (self.size.height - len(self._strips)) // 2
        if not 0 <= row < len(self._strips):
            return Strip.blank(width, self.rich_style)
        margin = Strip.blank(max(0, width - self._strips[row].cell_length) // 2, self.rich_style)
        return (margin + self._strips[row]).adjust_cell_length(width, self.rich_style)
