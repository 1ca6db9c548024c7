"""The share of balls that a recording's player sent back, beside that of a genome from each seat.

python benchmarks/pong_returns.py teacher runs/pong/DATE
"""

import argparse
from pathlib import Path

import screenbot
from screenbot.env.replay import Replay
from screenbot.store.games import load_game
from screenbot.store.recordings import open_recording


def tell(name, games):
    returns, conceded = (sum(each.measures[measure] for each in games) for measure in ("returns", "conceded"))
    print(f"{name}: {returns:g} of {returns + conceded:g} returned; {sum(one.score for one in games):g} won")


def replayed(game, recorded):
    run = Replay(game, recorded, [])
    for _ in run.decisions():
        pass
    return run.episode.record()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    parser.add_argument("genome")
    parser.add_argument("--episodes", type=int, default=3)
    given, game = parser.parse_args(), load_game("pong")
    tell("Teacher", [replayed(game, each) for each in open_recording(given.recording, game).episodes])
    for seed, seat in enumerate([None, "top"], start=100):
        options = {"episodes": given.episodes, "stage": "stepped", "seat": seat, "seed": seed}
        tell(f"Clone, {seat or 'bottom'}", screenbot.play("pong", genome=given.genome, **options))


if __name__ == "__main__":
    main()
