"""Calibrates CodeExplainedRepo/Snake-JavaScript through the page alone, and counts the clicks and entries.

python -m benchmarks.calibrate_snake PATH/index.html [FOLDER_FOR_SCREENSHOTS]
"""

import sys

from tests.calibrating import calibrator, spot

FIELD = (240, 104, 544, 480)
HEAD, APPLE = (0, 128, 0), (231, 71, 29)
CELL, CELL_SECONDS = 32, 0.1


def play(user):
    """To the first apple, and then across the field into a wall."""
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


def main(source, pictures=None):
    with calibrator("snake", "--source", source) as user:
        user.record()
        play(user)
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
        user.tick("apple chased")
        user.finish(pictures and f"{pictures}/snake.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
