"""Where a game comes from and how to find it on a screen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from screenbot.spec.base import Bounds, Box, Colour, ImageName, Length, Level, Model, Point, Share, Size
from screenbot.spec.inputs import KEYS, MOUSE
from screenbot.spec.steps import Button, Seat

USUAL_DELAY_MS = (10, 40)


class Source(Model):
    """With no `url`, `page` or `window`, users bring the game, by `--source` or `--stage screen`."""

    url: Annotated[str, StringConstraints(pattern=r"^(https?|chrome)://\S+$")] | None = None
    page: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][\w-]*\.html(\?[\w=&-]*)?$")] | None = None
    """A page in the calibration's folder, perhaps with a query."""
    variable: Annotated[str, StringConstraints(pattern=r"^SCREENBOT_[A-Z0-9_]+$")] | None = None
    """An environment variable that stands in for `--source`. Its name begins with `SCREENBOT_`."""
    remembered: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16}$")] | None = None
    """A key for the file that was given to `screenbot calibrate`, on the computer where that was done."""
    window: Annotated[str, StringConstraints(min_length=1, max_length=200)] | None = None
    """Words from the title of a desktop window, all of which is the game. Commands then use that window."""
    viewport: Size | None = None
    """The width and height at which to show the page, for one that lays the game out by its window."""
    at: Point | None = None
    """Where the game's top left corner lies in that viewport. The stepped stage then needs no search, and a
    live stage uses it when no finder locates the game."""
    uncover: Annotated[tuple[Annotated[str, StringConstraints(min_length=1)], ...], Field(max_length=8)] = ()
    """The words on the page's own buttons that uncover the game, such as a banner's refusal and "Run game".
    They are pressed in this order after each load, in a browser that screenbot opens."""
    hint: str = ""
    """Tells users where to get the game."""


def _distinct_points(points: tuple[Point, Point]) -> tuple[Point, Point]:
    if points[0] == points[1]:
        raise ValueError("the two places must differ")
    return points


class LandmarkFinder(Model):
    """A picture of some part of the game that does not move, looked for at every scale."""

    kind: Literal["landmark"]
    image: ImageName
    at: Point
    """Where the picture's top left corner lies in the game."""
    scales: Annotated[Bounds, Field(examples=[[0.5, 4]])] = (0.5, 4)
    """The smallest and largest scale to try."""
    likeness: Share = 0.85
    """The least correlation that counts."""
    invertible: bool = False
    """Also match the picture's negative."""
    provisional: bool = False
    """The picture is of a start screen, and the game moves once it starts."""


class Backdrop(Model):
    """Scenery of level stripes. Only the median of each row is compared, so things may stand before it."""

    image: ImageName
    at: Point
    """Where the picture's top left corner lies in the game."""


class PairFinder(Model):
    """Two landmarks far apart, which give the scale more exactly than one does."""

    kind: Literal["pair"]
    images: tuple[ImageName, ImageName]
    at: Annotated[tuple[Point, Point], AfterValidator(_distinct_points)]
    """Where each picture's top left corner lies in the game."""
    also_at: Annotated[
        tuple[Annotated[tuple[Point, Point], AfterValidator(_distinct_points)], ...], Field(max_length=8)
    ] = ()
    """Where they lie in other builds of the game, a few pixels away. `backdrop` tells which is shown."""
    backdrop: Backdrop | None = None
    """Scenery that must match too."""
    scales: Annotated[Bounds, Field(examples=[[0.5, 4]])] = (0.5, 4)
    """The smallest and largest scale to try."""
    likeness: Share = 0.75
    """The least correlation that counts, for each of them."""

    @model_validator(mode="after")
    def _can_tell_builds_apart(self) -> Self:
        if self.also_at and not self.backdrop:
            raise ValueError("also_at needs a backdrop")
        return self


class BorderFinder(Model):
    """A rectangle, filled or hollow, in a colour of its own."""

    kind: Literal["border"]
    colour: Colour
    tolerance: Level = 12
    box: Box
    """The rectangle's outer edge in the game."""


class BaselineFinder(Model):
    """A level line as wide as the game, below a row of evenly spaced characters that gives the scale."""

    kind: Literal["baseline"]
    line_y: float
    """The middle of the line."""
    text_y: float
    """The middle of the characters."""
    text_height: Length
    text_pitch: Length
    """The distance from one character to the next."""
    text_insets: Annotated[tuple[float, ...], Field(min_length=1)]
    """For each such row, how far the middle of its first character lies from the game's right edge."""
    text_count: Annotated[int, Field(ge=3, le=20)] = 5
    narrowest: Length
    """The least width to which a narrow window cuts the game."""


FinderSpec = Annotated[
    LandmarkFinder | PairFinder | BorderFinder | BaselineFinder, Field(discriminator="kind")
]


@dataclass(frozen=True)
class PageSpec:
    """What a stage needs to open a game. It holds no sensors, so an uncalibrated page can be opened."""

    name: str
    size: tuple[int, int]
    source: Source
    files: Mapping[str, bytes] = field(default_factory=dict)
    finders: tuple[FinderSpec, ...] = ()
    focus: tuple[int, int] | None = None
    buttons: Mapping[str, Button] = field(default_factory=dict)
    seats: Mapping[str, Seat] = field(default_factory=dict)
    delay_ms: tuple[float, float] = USUAL_DELAY_MS
    lag_ms: float = 0
    reload_minutes: float | None = None
    reloadable: bool = True
    starts_on_load: bool = False
    """The game has no start screen, so it runs while a live stage finds it and takes the focus."""
    colours: tuple[tuple[int, int, int], ...] = ()
    """The colours of the game's masks, by which a capture's colour profile is told."""

    @classmethod
    def whole_window(cls, name: str, viewport: tuple[int, int]) -> "PageSpec":
        """Describe an unknown page, in which the game is all of the window and any key may be pressed."""
        return cls(name, viewport, Source(viewport=viewport, at=(0, 0)), buttons={key: key for key in KEYS})

    @property
    def focus_point(self) -> tuple[int, int]:
        return self.focus or (self.size[0] // 2, self.size[1] // 2)

    @property
    def keys(self) -> list[str]:
        """Every key that may be pressed for the game."""
        seated = (key for seat in self.seats.values() for key in seat.buttons.values())
        named = dict.fromkeys((*self.buttons.values(), *seated))
        return [each for each in named if isinstance(each, str) and each != MOUSE]
