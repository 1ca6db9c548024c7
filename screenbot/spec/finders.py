"""Finders say how to find a game on a screen."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from screenbot.spec.base import Bounds, Box, Colour, ImageName, Length, Level, Model, Point, Share


def _apart(points: tuple[Point, Point]) -> tuple[Point, Point]:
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


class PairFinder(Model):
    """Two landmarks far apart, which give the scale more exactly than one does."""

    kind: Literal["pair"]
    images: tuple[ImageName, ImageName]
    at: Annotated[tuple[Point, Point], AfterValidator(_apart)]
    """Where each picture's top left corner lies in the game."""
    scales: Annotated[Bounds, Field(examples=[[0.5, 4]])] = (0.5, 4)
    """The smallest and largest scale to try."""
    likeness: Share = 0.75
    """The least correlation that counts, for each of them."""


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
    """From one character to the next."""
    text_insets: Annotated[tuple[float, ...], Field(min_length=1)]
    """For each such row, how far the middle of its first character lies from the game's right edge."""
    text_count: Annotated[int, Field(ge=3, le=20)] = 5
    narrowest: Length
    """The least width to which a narrow window cuts the game."""


FinderSpec = Annotated[
    LandmarkFinder | PairFinder | BorderFinder | BaselineFinder, Field(discriminator="kind")
]
