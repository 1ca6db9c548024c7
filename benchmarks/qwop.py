"""Times stepped QWOP by CPU time, for each genome and each copy of screenbot in turn.

python -m benchmarks.qwop FILE.swf [--genomes champion feedback] [--against FOLDER]

FOLDER is another checkout, which plays its own `feedback`. The first game of each is not timed.
"""

import argparse
import contextlib
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

import psutil

# It runs in either checkout, and plays one game for each seed that it is sent.
PLAYER = """
import sys
from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.launch import Launch
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome

game, (source, genome, seconds) = load_game("qwop"), sys.argv[1:]
with EpisodeRunner(game, Launch(stage="stepped", source=source)) as runner:
    for seed in sys.stdin:
        played = runner.play(load_genome(genome, game)[1], int(seed), Limits(float(seconds)))
        print(played.game_seconds, flush=True)
"""


def cpu_seconds(pid):
    total = 0
    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def speed(player, seed):
    """Return the game seconds of one game for each second of CPU time, with its start."""
    before = cpu_seconds(player.pid)
    print(seed, file=player.stdin, flush=True)
    return float(player.stdout.readline()) / (cpu_seconds(player.pid) - before)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--genomes", nargs="+", default=["champion", "feedback", "scratch"])
    parser.add_argument("--against", type=Path)
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    entries = [(Path(__file__).parents[1], genome) for genome in given.genomes]
    entries += [(given.against.resolve(), "feedback")] if given.against else []
    with contextlib.ExitStack() as stack:
        players = [
            stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-c", PLAYER, given.source.resolve(), genome, str(given.seconds)],
                    cwd=folder,
                    env=os.environ | {"PYTHONPATH": str(folder)},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for folder, genome in entries
        ]
        rounds = [[speed(player, seed) for player in players] for seed in range(given.rounds + 1)]
    for (folder, genome), speeds in zip(entries, zip(*rounds[1:], strict=True), strict=True):
        spread = f"{min(speeds):.1f} to {max(speeds):.1f}"
        print(f"{genome} in {folder}: {median(speeds):.1f} times real time ({spread})")


if __name__ == "__main__":
    main()
