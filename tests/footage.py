"""Drawn recordings of small games, as input for the calibrator."""

import functools

import cv2
import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from screenbot.calibrate.annotations import Annotations
from screenbot.calibrate.capture import ScreenSource
from screenbot.calibrate.folder import Folder
from screenbot.calibrate.frame_log import FrameLog
from screenbot.calibrate.session import Session
from screenbot.spec.inputs import InputEvent

LEFT, TOP, WIDTH, HEIGHT = REGION = (30, 20, 320, 240)
READY, PLAYING, OVER = range(10), range(10, 60), range(60, 90)
FRAME_SECONDS = 0.1
GROUND, WHITE, ORANGE, BLUE = (20, 30, 70), (255, 255, 255), (250, 150, 40), (90, 200, 255)
_FONT = ImageFont.truetype(findfont("DejaVu Sans:bold"), 18)


def on_page(x, y):
    return LEFT + x, TOP + y


def box(picture, colour, x, y, width, height):
    """Draw a rectangle centred on `x` and `y`."""
    corner = x - width // 2, y - height // 2
    cv2.rectangle(picture, corner, (corner[0] + width - 1, corner[1] + height - 1), colour, -1)


def write(picture, text, x, y):
    image = Image.fromarray(picture)
    ImageDraw.Draw(image).text((x, y), text, WHITE, _FONT)
    picture[:] = image


def paddle_x(tick):
    return 60 + 8 * abs(tick % 40 - 20)


def drop_at(tick):
    return 50 + 70 * (tick // 13), 50 + 12 * (tick % 13)


def catching(picture, tick):
    box(picture, ORANGE, paddle_x(tick), 220, 40, 10)
    box(picture, BLUE, *drop_at(tick), 10, 10)


def banner(picture, phase):
    write(picture, *{"ready": ("Press space", 100, 80), "over": ("GAME OVER", 100, 140)}[phase])


@functools.cache
def picture_of(index, play=catching, message=banner):
    """The score is 7 for each frame of play. The second game begins at frame 90."""
    tick = min(max(index % 90 - 10 * (index < 90), 0), len(PLAYING) - 1)
    game = np.full((HEIGHT, WIDTH, 3), GROUND, np.uint8)
    write(game, "Drops", 8, 4)
    write(game, str(7 * tick), 250, 4)
    play(game, tick)
    if index in READY or index in OVER:
        message(game, "ready" if index in READY else "over")
    page = np.full((HEIGHT + 60, WIDTH + 80, 3), 235, np.uint8)
    page[TOP : TOP + HEIGHT, LEFT : LEFT + WIDTH] = game
    return page


def session_of(name="drops", base=None, presses=None, **drawing):
    """Return a session in which a game has been recorded, as on the screen stage."""
    frame_log = FrameLog(segments=[0])
    for index in range(95):
        frame_log.add(index * FRAME_SECONDS, picture_of(index, **drawing))
    for frame, button in presses or [(9.5, "space"), (20, "left"), (40, "right"), (89.5, on_page(160, 150))]:
        frame_log.events += [
            InputEvent((frame + lag) * FRAME_SECONDS, kind, button)
            for lag, kind in ((0, "down"), (0.4, "up"))
        ]
    session = Session(Folder(name, base), ScreenSource(), None)
    session.frame_log = frame_log
    return session


def annotations(**changes):
    """Return all the annotations that the catching game needs."""
    things = [
        {"name": "paddle", "frame": 30, "at": on_page(paddle_x(20), 220), "is_player": True},
        {"id": 1, "name": "drop", "frame": 30, "at": on_page(*drop_at(20))},
    ]
    usual = {
        "region": (LEFT - 3, TOP + 2, WIDTH + 5, HEIGHT - 4),
        "phases": {"ready": [3], "playing": [30], "over": [75]},
        "score": (*on_page(244, 2), 70, 26),
        "things": things,
    }
    return Annotations(**usual | changes)
