"""Makes up what lies behind a score, and what passes in front of it."""

from random import Random

import cv2
import numpy as np

from screenbot.spec.images import Pixels

Colour = tuple[int, int, int]


def random_colour(chance: Random) -> Colour:
    roll = chance.random()
    if roll < 0.4:
        level = chance.choice((0, 0, 255, 255, chance.randrange(256)))
        return level, level, level
    red, green, blue = (chance.choice((0, 255)) if roll < 0.5 else chance.randrange(256) for _ in range(3))
    return red, green, blue


def colour_unlike(chance: Random, other: Colour) -> Colour:
    least, by_brightness = chance.choice((40, 70, 100, 110)), chance.random() < 0.7
    while True:
        colour = random_colour(chance)
        differences = [a - b for a, b in zip(colour, other, strict=True)]
        if (abs(sum(differences)) / 3 if by_brightness else max(map(abs, differences))) >= least:
            return colour


def gradient(first: Colour, last: Colour, size: tuple[int, int], *, downward: bool = True) -> Pixels:
    ends = np.array([[first], [last]] if downward else [[first, last]], np.uint8)
    return cv2.resize(ends, size)


def background(chance: Random, size: tuple[int, int], ground: Colour, ink: Colour) -> Pixels:
    """Return a backdrop that is mostly `ground`. Things on it may have the colour of the text's `ink`."""
    width, height = size
    far = _near(chance, ground, 70) if chance.random() < 0.25 else ground
    picture = gradient(ground, far, size, downward=chance.random() < 0.6)
    if chance.random() < 0.4:
        return picture
    palette = [_near(chance, ground, 50), _near(chance, ground, 90), random_colour(chance)]
    if chance.random() < 0.35:
        for _ in range(chance.randint(1, 12)):
            colour, reach, seed = chance.choice(palette), height * chance.uniform(0.2, 2.5), chance.random()
            if chance.random() < 0.3:  # Sprites often have an outline, which may have the text's colour.
                draw_thing(
                    Random(seed), picture, chance.choice((ink, (0, 0, 0))), reach, chance.randint(1, 2)
                )
            draw_thing(Random(seed), picture, colour, reach)
    if chance.random() < 0.12:  # Sparks, or a swarm.
        for _ in range(chance.randint(8, 30)):
            draw_thing(chance, picture, chance.choice(palette[1:]), height * chance.uniform(0.03, 0.3))
    if chance.random() < 0.2:
        picture = _tiled(chance, picture, palette[: chance.randint(1, 3)])
    if chance.random() < 0.25:
        picture = _grainy(chance, picture)
    if chance.random() < 0.3:  # Stars, shots and outlines are often drawn as the text is.
        for _ in range(chance.choice((1, 2, 4, 15))):
            reach = height * chance.choice((0.04, 0.04, 0.1, chance.uniform(0.1, 1.5)))
            draw_thing(chance, picture, chance.choice((ink, ink, random_colour(chance))), reach)
    if chance.random() < 0.3:  # The edge of a panel, or of the game.
        left, right = sorted(chance.randint(-width // 2, width + width // 2) for _ in range(2))
        top, bottom = (
            chance.randint(-height // 4, height // 8),
            height - chance.randint(-height // 4, height // 8),
        )
        colour, pen = chance.choice((*palette, ink)), chance.choice((1, 1, 2, 4))
        cv2.rectangle(picture, (left, top), (right, bottom), colour, pen)
    if chance.random() < 0.15:  # The page beside the game, a scroll bar or a pipe.
        edge = chance.randint(1, width // 5)
        for _ in range(chance.randint(1, 3)):
            picture[:, :edge] = random_colour(chance)
            edge = chance.randint(0, edge)
        picture = cv2.flip(picture, 1) if chance.random() < 0.5 else picture
    return picture


def draw_frame(chance: Random, picture: Pixels, ink: Pixels, colour: Colour) -> None:
    """Draw the game's border close round the text, as it is for a score in a corner."""
    left, top, width, height = cv2.boundingRect(ink)
    gaps = [chance.choice((chance.randint(2, 3 + height // 2), 10 * height + 10)) for _ in range(4)]
    corners = (left - gaps[0], top - gaps[1]), (left + width + gaps[2], top + height + gaps[3])
    cv2.rectangle(picture, *corners, colour, chance.choice((1, 1, 2)))


def draw_thing(chance: Random, picture: Pixels, colour: tuple[int, ...], reach: float, grow: int = 0) -> None:
    """Draw a line, a box, a disc or a polygon of about this radius, filled or in outline."""
    height, width = picture.shape[:2]
    x, y = chance.uniform(0, width), chance.uniform(-reach / 2, height + reach / 2)
    across, down = (grow + max(1, round(reach * chance.uniform(0.3, 1))) for _ in range(2))
    centre, kind = (round(x), round(y)), chance.randrange(4)
    # A small ring or frame would be a zero.
    is_outline = reach > 0.8 * height and chance.random() < 0.35
    pen = chance.choice((1, 1, 2, 3))
    if kind == 0:
        end = round(x + chance.uniform(-2, 2) * across), round(y + chance.uniform(-2, 2) * down)
        cv2.line(picture, centre, end, colour, pen, cv2.LINE_AA)
    elif kind == 1:
        corners = (centre[0] - across, centre[1] - down), (centre[0] + across - 1, centre[1] + down - 1)
        cv2.rectangle(picture, *corners, colour, pen if is_outline else -1)
    elif kind == 2:
        angle = chance.uniform(0, 180)
        cv2.ellipse(
            picture, centre, (across, down), angle, 0, 360, colour, pen if is_outline else -1, cv2.LINE_AA
        )
    else:
        angles = np.sort([chance.uniform(0, 2 * np.pi) for _ in range(chance.randint(3, 9))])
        points = np.stack([x + across * np.cos(angles), y + down * np.sin(angles)], axis=1).astype(np.int32)
        if is_outline:
            cv2.polylines(picture, [points], True, colour, pen, cv2.LINE_AA)
        else:
            cv2.fillPoly(picture, [points], colour, cv2.LINE_AA)


def foreground(chance: Random, size: tuple[int, int], ink: Colour) -> tuple[Pixels, Pixels]:
    """Return a picture of things in front of the text, and how opaque it is in each pixel."""
    width, height = size
    opacity = np.zeros((height, width), np.uint8)
    level = chance.choice((255, 255, 255, chance.randint(60, 220)))
    for _ in range(chance.choice((1, 1, 2, 3, 6))):
        draw_thing(chance, opacity, (level,), height * chance.choice((0.1, 0.2, 0.4, 0.6, 1.2)))
    return background(chance, size, chance.choice((ink, random_colour(chance))), ink), opacity


def _near(chance: Random, colour: Colour, reach: int) -> Colour:
    shared = chance.randint(-reach, reach)
    red, green, blue = (min(255, max(0, each + shared + chance.randint(-20, 20))) for each in colour)
    return red, green, blue


def _tiled(chance: Random, picture: Pixels, palette: list[Colour]) -> Pixels:
    height, width = picture.shape[:2]
    tile = picture[: chance.randint(3, height), : chance.randint(3, 2 * height)].copy()
    for colour in palette:
        draw_thing(chance, tile, colour, chance.uniform(1, len(tile)))
    if chance.random() < 0.4:
        tile[0], tile[:, 0] = palette[0], palette[0]
    repeats = height // len(tile) + 1, width // tile.shape[1] + 1, 1
    return np.ascontiguousarray(np.tile(tile, repeats)[-height:, -width:])


def _grainy(chance: Random, picture: Pixels) -> Pixels:
    height, width = picture.shape[:2]
    grain, strength = chance.choice((1, 2, 3, 6, 12)), chance.randint(4, 45)
    shape = height // grain + 2, width // grain + 2, chance.choice((1, 1, 3))
    noise = np.random.default_rng(chance.getrandbits(32)).integers(-strength, strength, shape, np.int16)
    method = chance.choice((cv2.INTER_NEAREST, cv2.INTER_LINEAR))
    large = cv2.resize(noise, (width, height), interpolation=method).reshape(height, width, -1)
    return np.clip(picture + large, 0, 255).astype(np.uint8)
