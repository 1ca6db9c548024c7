"""Areas of a game in its own pixels, and the position of a game on a screen."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Anchor = Literal["left", "centre", "right"]
_MOVED_SHARE = 0.01
_SHIFT_SHARE: dict[Anchor, float] = {"left": 0, "centre": 0.5, "right": 1}


def holds(box: tuple[int, int, int, int], point: tuple[int, int]) -> bool:
    """Return whether a point lies in a box, which is a left, top, width and height."""
    return 0 <= point[0] - box[0] < box[2] and 0 <= point[1] - box[1] < box[3]


class Area(NamedTuple):
    """Pixels to fetch: every `step_x`th column and `step_y`th row of a box, as grey or RGB."""

    left: int
    top: int
    width: int
    height: int
    step_x: int = 1
    step_y: int = 1
    colour: bool = False
    anchor: Anchor = "left"
    exact: bool = False
    """Never take it from a reduced screenshot, which blurs and may leave thin things out."""

    @property
    def columns(self) -> int:
        return -(-self.width // self.step_x)

    @property
    def rows(self) -> int:
        return -(-self.height // self.step_y)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.rows, self.columns, 3) if self.colour else (self.rows, self.columns)

    def left_when(self, shortfall: float) -> float:
        """Return the left edge in a game that is `shortfall` pixels narrower than its calibration says."""
        return self.left - shortfall * _SHIFT_SHARE[self.anchor]


@dataclass(frozen=True)
class View:
    """Where a game lies in a picture or on a desktop."""

    left: float
    top: float
    scale: float
    """The number of screen pixels for each game pixel."""
    size: tuple[int, int]
    """The calibration's size, in game pixels."""
    shortfall: float = 0
    """How many game pixels a narrow window takes off the width."""
    provisional: bool = False
    """Only a start screen was found, and the game will move once it starts."""
    mirrored: bool = False
    """The game is drawn right to left, as a browser in Arabic draws Dino."""

    @property
    def width(self) -> float:
        """The visible width, in game pixels."""
        return self.size[0] - self.shortfall

    @property
    def region(self) -> tuple[int, int, int, int]:
        """Left, top, width and height in screen pixels."""
        width, height = self.width * self.scale, self.size[1] * self.scale
        return round(self.left), round(self.top), round(width), round(height)

    def has_moved_from(self, before: "View") -> bool:
        """Return whether the place or the size differs by more than two searches of one picture may."""
        shifts = (abs(old - new) for old, new in zip(before.region, self.region, strict=True))
        return max(shifts) > _MOVED_SHARE * before.region[2]

    def to_screen(self, x: float, y: float) -> tuple[float, float]:
        x = self.width - x if self.mirrored else x
        return self.left + x * self.scale, self.top + y * self.scale
