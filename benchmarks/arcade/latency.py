"""Times a champion's live decisions, from the start of a grab until the action has been chosen."""

import argparse
import json
import time

import numpy as np

from screenbot.env.callbacks import Callback
from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.stages.launch import make_launch
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome

DECISIONS = 450


class Stopwatch(Callback):
    def __init__(self):
        self.milliseconds = []

    def on_step(self, step):
        if step.time:  # The first decision of a game follows its reset.
            self.milliseconds.append(1000 * (time.perf_counter() - step.frame.time))

    def on_episode_end(self, record):
        del self.milliseconds[-1:]  # Nothing is decided on the ending.


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=("latency",))
    parser.add_argument("game")
    parser.add_argument("--source")
    given, stopwatch = parser.parse_args(), Stopwatch()
    game = load_game(given.game)
    genome, seconds = load_genome("latest", game)[1], DECISIONS * game.calibration.timing.decide_seconds
    with EpisodeRunner(
        game, make_launch({"source": given.source}, "virtual", muted=True), [stopwatch]
    ) as runner:
        while len(stopwatch.milliseconds) < DECISIONS:
            runner.play(genome, 0, Limits(seconds + 1))
    middle, late = np.percentile(stopwatch.milliseconds, (50, 99)).round(1)
    print(json.dumps({"decisions": len(stopwatch.milliseconds), "median": middle, "99th": late}))


if __name__ == "__main__":
    main()
