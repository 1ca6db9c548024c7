"""Calibrates jakesgordon/javascript-breakout through the page alone, and counts the clicks and entries.

python -m benchmarks.calibrate_breakout PATH/index.html [FOLDER_FOR_SCREENSHOTS]
"""

import sys
import time

from tests.calibrating import calibrator, spot

COURT = (306, 240, 412, 200)
BALL, PADDLE = (0, 0, 0), (250, 125, 48)


def shows_message(picture):
    return picture[327, 410:610].max() < 90


def play(user):
    user.page.wait_for_timeout(1000)
    user.hold("Space")
    for key in ("ArrowLeft", "ArrowRight", "ArrowLeft"):
        user.hold(key, 0.8)
    while not shows_message(user.picture()):
        user.page.wait_for_timeout(500)
    user.page.wait_for_timeout(1000)
    user.hold("Space")
    user.page.wait_for_timeout(1000)


def main(source, pictures=None):
    def shoot(name):
        if pictures:
            user.page.screenshot(path=f"{pictures}/{name}.png")

    began = time.monotonic()
    with calibrator("breakout", "--source", source) as user:
        user.record()
        play(user)
        user.stop()
        user.press("Drag out the game")
        user.drag((188, 13), (836, 501))
        user.scrub(2)
        user.press("ready")
        frames = range(user.frames)
        over = next(i for i in frames[len(frames) // 2 :: 4] if shows_message(user.picture(i)))
        flying = next(i for i in frames[over // 2 :] if spot(user.picture(i), BALL, (306, 245, 412, 80), 20))
        user.scrub(over + 2)
        user.press("over")
        user.scrub(flying)
        user.press("playing")
        shoot("phases")
        user.press("Box the score")
        user.drag((297, 57), (376, 77))
        user.press("Click things")
        user.click(spot(user.picture(flying), PADDLE, (306, 410, 412, 30)))
        user.click(spot(user.picture(flying), BALL, COURT, 20))
        user.enter("Name of player", "paddle")
        user.enter("Name of thing", "ball")
        user.press("Save")
        shoot("saved")
        print(user.text(".problem, .note, #next"))
        user.press("Finish")
        print(f"{user.deeds} clicks and entries, {user.frames} frames, {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
