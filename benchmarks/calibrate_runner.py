"""Calibrates ImKennyYip/chrome-dinosaur-game through the page alone, and counts the clicks and entries.

python -m benchmarks.calibrate_runner PATH/index.html [FOLDER_FOR_SCREENSHOTS]
"""

import sys

from tests.calibrating import calibrator


def play(user):
    """Jumps blindly until the picture has stood still for a while."""
    before = user.picture()
    user.hold("Space", 0.5)
    while (before != (before := user.picture())).any():
        user.hold("Space", 0.5)
    user.page.wait_for_timeout(3000)


def main(source, pictures=None):
    with calibrator("runner", "--source", source) as user:
        user.record()
        play(user)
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
        user.finish(pictures and f"{pictures}/runner.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
