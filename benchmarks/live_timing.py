"""Measures what the stepped stage has to reproduce: frame times, and the delay from a key to its pixels.

python -m benchmarks.live_timing
"""

import random
import time

import numpy as np

from screenbot.env.episode import Episode
from screenbot.spec.geometry import Area
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import NO_ACTION
from screenbot.stages.factory import open_stage
from screenbot.store.games import load_game

HEAD = Area(40, 96, 30, 12, 2, 2)
DUCK = InputState.holding("down")
LOG_FRAMES = """
window.frames_ = [];
requestAnimationFrame(function log() { frames_.push(performance.now()); requestAnimationFrame(log); });
"""


def milliseconds_until_head_moves(stage, held):
    before = stage.step(NO_INPUT if held.keys else DUCK, 0, [HEAD]).pixels[HEAD].mean()
    pressed = time.perf_counter()
    while abs((frame := stage.step(held, 0.001, [HEAD])).pixels[HEAD].mean() - before) < 20:
        if frame.time - pressed > 0.3:
            return None
    return 1000 * (frame.time - pressed)


def main():
    game, delays = load_game("dino"), []
    with open_stage(game.page, Launch(stage="virtual", muted=True)) as stage:
        episode, devtools = Episode(game, stage), stage._tab.browser.devtools
        episode.reset(0)
        devtools.evaluate(LOG_FRAMES)
        for _ in range(5):
            while not episode.end:
                episode.step(NO_ACTION)
            episode.reset(0)
            for held in [DUCK, NO_INPUT] * 15:  # The first obstacle is 3 s away.
                delays.append(milliseconds_until_head_moves(stage, held))
                time.sleep(random.uniform(0.03, 0.07))
        frames = np.diff(devtools.evaluate("frames_"))
    shares = [1, 10, 50, 90, 99]
    print("percentile      ", *(f"{share:6}" for share in shares))
    for name, values in (("frame, ms", frames), ("key to pixel, ms", [each for each in delays if each])):
        print(f"{name:16}", *(f"{each:6.1f}" for each in np.percentile(values, shares)), f" n={len(values)}")
    print(f"dropped frames   {np.mean(frames > 25):.2%}")


if __name__ == "__main__":
    main()
