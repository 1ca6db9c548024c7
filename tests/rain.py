"""Calibrates the game Rain through the page. As a command, it takes the pictures of the how-to.

python -m tests.rain
"""

import contextlib
import io
import tempfile

from PIL import Image

from tests.calibrating import calibrator, spot
from tests.support import ROOT, eventually

SOURCE = ("--source", ROOT / "tests/games/rain/game.html", "--viewport", "460x340")
BASKET, DROP, PANEL = (244, 162, 97), (111, 211, 255), (193, 18, 31)


def play(user):
    def hold_until(key, shows):
        user.page.keyboard.down(key)
        eventually(lambda: shows(user.picture()))
        user.page.keyboard.up(key)

    def has_ended(picture):
        return spot(picture, PANEL)

    user.record()
    user.linger(5)
    hold_until("Enter", lambda picture: spot(picture, DROP))
    hold_until("ArrowLeft", lambda picture: spot(picture, BASKET)[0] < 150 or has_ended(picture))
    hold_until("ArrowRight", lambda picture: spot(picture, BASKET)[0] > 330 or has_ended(picture))
    eventually(lambda: has_ended(user.picture()))
    user.linger(10)
    hold_until("Enter", lambda picture: not has_ended(picture))
    user.linger(5)
    user.stop()


def mark(user, screenshot=lambda name: None):
    pictures = [user.picture(frame) for frame in range(user.frames)]
    ended = next(frame for frame, picture in enumerate(pictures) if spot(picture, PANEL))
    falling = [frame for frame in range(ended) if spot(pictures[frame], DROP)]
    playing = falling[len(falling) * 5 // 6]
    for phase, frame in (("ready", 1), ("playing", playing), ("over", ended + 1)):
        user.scrub(frame)
        user.press(phase)
    screenshot("phases")
    user.scrub(playing)
    user.press("Box the score")
    user.drag((344, 36), (426, 62))
    user.press("Click things")
    user.click(spot(pictures[playing], BASKET))
    user.click(spot(pictures[playing], DROP))
    user.enter("Name of player", "basket")
    user.enter("Name of thing", "drop")
    screenshot("things")
    user.press("Save")


def main():
    def screenshot(name):
        picture = Image.open(io.BytesIO(user.page.screenshot()))
        picture.quantize(128, Image.Quantize.FASTOCTREE).save(ROOT / f"docs/images/calibrate-{name}.png")

    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        calibrator("rain", *SOURCE) as user,
    ):
        user.page.set_viewport_size({"width": 1280, "height": 800})
        play(user)
        mark(user, screenshot)


if __name__ == "__main__":
    main()
