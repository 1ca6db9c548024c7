"""Calibrates a game by others through the calibrator's page alone, and counts the clicks and entries.

    python -m benchmarks.calibrate GAME PATH/index.html [--screenshot FILE]

GAME is `breakout` for jakesgordon/javascript-breakout, `runner` for ImKennyYip/chrome-dinosaur-game, or
`snake` for CodeExplainedRepo/Snake-JavaScript.
"""

import argparse

from tests.calibrating import calibrator, spot

COURT = (306, 240, 412, 200)
BALL, PADDLE = (0, 0, 0), (250, 125, 48)

FIELD = (240, 104, 544, 480)
HEAD, APPLE = (0, 128, 0), (231, 71, 29)
CELL, CELL_SECONDS = 32, 0.1


def shows_message(picture):
    return picture[327, 410:610].max() < 90


def play_breakout(user):
    user.page.wait_for_timeout(1000)
    user.hold("Space")
    for key in ("ArrowLeft", "ArrowRight", "ArrowLeft"):
        user.hold(key, 0.8)
    while not shows_message(user.picture()):
        user.page.wait_for_timeout(500)
    user.page.wait_for_timeout(1000)
    user.hold("Space")
    user.page.wait_for_timeout(1000)


def breakout(source, screenshot):
    with calibrator("breakout", "--source", source) as user:
        user.record()
        play_breakout(user)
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
        user.press("Box the score")
        user.drag((297, 57), (376, 77))
        user.press("Click things")
        user.click(spot(user.picture(flying), PADDLE, (306, 410, 412, 30)))
        user.click(spot(user.picture(flying), BALL, COURT, 20))
        user.enter("Name of player", "paddle")
        user.enter("Name of thing", "ball")
        user.finish(screenshot)


def play_runner(user):
    """Jump repeatedly until the picture stops changing."""
    before = user.picture()
    user.hold("Space", 0.5)
    while (before != (before := user.picture())).any():
        user.hold("Space", 0.5)
    user.page.wait_for_timeout(3000)


def runner(source, screenshot):
    with calibrator("runner", "--source", source) as user:
        user.record()
        play_runner(user)
        user.stop()
        last = user.picture(user.frames - 1)
        stopped = next(frame for frame in range(user.frames) if (user.picture(frame) == last).all())
        user.scrub(stopped + 3)
        user.press("over")
        user.scrub(stopped * 3 // 4)
        user.press("playing")
        user.press("Box the score")
        user.drag((139, 83), (225, 106))
        user.press("Draw a ray")
        user.drag((282, 250), (800, 320))
        user.finish(screenshot)


def play_snake(user):
    """Steer to the first apple, and then across the field into a wall."""
    user.linger(3)
    picture = user.picture()
    head, apple = spot(picture, HEAD, FIELD), spot(picture, APPLE, FIELD)
    across, down = (round((to - start) / CELL) for start, to in zip(head, apple, strict=True))
    sideways, upright = ["ArrowLeft", "ArrowRight"], ["ArrowUp", "ArrowDown"]
    legs = [(sideways[across > 0], abs(across)), (upright[down > 0], abs(down))]
    for key, cells in [*legs, (sideways[across <= 0], 4), (upright[down <= 0], 4), (sideways[across > 0], 2)]:
        if cells:
            user.hold(key, cells * CELL_SECONDS)
    user.page.wait_for_timeout(4000)


def snake(source, screenshot):
    with calibrator("snake", "--source", source) as user:
        user.record()
        play_snake(user)
        user.stop()
        heads = [spot(user.picture(frame), HEAD, FIELD) for frame in range(user.frames)]
        moving = [frame for frame in range(1, len(heads)) if heads[frame] != heads[frame - 1]]
        playing = moving[len(moving) // 2]
        user.scrub(len(heads) - 5)
        user.press("over")
        user.scrub(playing)
        user.press("playing")
        user.press("Box the score")
        user.drag((270, 18), (350, 68))
        user.press("Click things")
        user.click(heads[playing])
        user.click(spot(user.picture(playing), APPLE, FIELD))
        user.enter("Name of thing", "apple")
        user.finish(screenshot)


def main():
    games = {"breakout": breakout, "runner": runner, "snake": snake}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("game", choices=games)
    parser.add_argument("source")
    parser.add_argument("--screenshot", help="where to save a picture of the finished page")
    given = parser.parse_args()
    games[given.game](given.source, given.screenshot)


if __name__ == "__main__":
    main()
