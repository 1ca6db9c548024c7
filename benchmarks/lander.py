"""Measures how often the lander lands by chance, and how soon training finds a landing.

    python -m benchmarks.lander chance [--game GAME] [--flights N]
    python -m benchmarks.lander learning FOLDER [SEED...]

The shipped genomes `thrifty` and `gentle` were trained with the fitness functions of those names:

    screenbot train lander --genome champion --fitness benchmarks/lander.py:thrifty --generations 6 --seed 1
"""

import argparse
import itertools
import random
from pathlib import Path

import screenbot
from screenbot.env.episode import Episode
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import Action
from screenbot.stages.factory import open_stage
from screenbot.store.games import load_game

# With the default weights a landing is worth 3.6 to 4 and any other flight 3 at most, and there are 2 trials.
ALL_TRIALS_LANDED = 3.5


def thrifty(episode):
    measures = episode.measures
    return measures["won"] + measures["centre"] + measures["softness"] + 3 * measures["fuel"]


def gentle(episode):
    measures = episode.measures
    return measures["won"] + measures["centre"] + 8 * measures["softness"]


def random_keys(actions, seed):
    """Each key is down half of the time. The keys change at every decision, or at every third or eighth."""
    rng = random.Random(seed)
    while True:
        yield from [frozenset(name for name in actions if rng.random() < 0.5)] * (1, 3, 8)[seed % 3]


def lands(episode, seed, actions):
    episode.reset(seed)
    while not episode.end:
        episode.step(Action(next(actions)))
    return episode.end == "won"


def chance(name, flights):
    """Fly a tenth of the flights with no key, a tenth with each key held, and the rest with random keys."""
    game, steady = load_game(name), flights // 10
    actions = game.calibration.actions
    with open_stage(game.page, Launch(stage="stepped")) as stage:
        episode = Episode(game, stage)
        for held in [(), *zip(actions)]:
            landed = sum(lands(episode, seed, itertools.repeat(frozenset(held))) for seed in range(steady))
            print(f"{' '.join(held) or 'no keys'}: {landed} of {steady}", flush=True)
        seeds = range(flights - steady * (1 + len(actions)))
        landed = sum(lands(episode, seed, random_keys(actions, seed)) for seed in seeds)
        print(f"random keys: {landed} of {len(seeds)}")


class LandedError(Exception):
    """Stops a run, and carries its result."""


def stop_once_landed(result):
    if (result.champion_fitness or 0) > ALL_TRIALS_LANDED:
        raise LandedError(result)


def learning(folder, seeds):
    """Train each seed until its champion lands in all its trials, and then fly ten new flights."""
    for seed in seeds:
        out = Path(folder, f"seed-{seed}")
        try:
            screenbot.train(
                "lander",
                minutes=10,
                seed=seed,
                workers=1,
                out=out,
                resume=True,
                on_generation=stop_once_landed,
            )
            print(f"seed {seed}: no landing in 10 minutes", flush=True)
        except LandedError as landed:
            result = landed.args[0]
            flights = screenbot.play("lander", genome=result.champion, stage="stepped", episodes=10)
            print(
                f"seed {seed}: generation {result.generation}, {result.wall_seconds:.0f} s, "
                f"{result.game_seconds:.0f} game seconds; then {sum(f.end == 'won' for f in flights)} of 10",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    jobs = parser.add_subparsers(dest="job", required=True)
    job = jobs.add_parser("chance", help=chance.__doc__)
    job.add_argument("--game", default="lander-random")
    job.add_argument("--flights", type=int, default=100)
    job = jobs.add_parser("learning", help=learning.__doc__)
    job.add_argument("folder", help="where the runs go; an interrupted run there is resumed")
    job.add_argument("seeds", type=int, nargs="*", default=[1, 2, 3])
    given = parser.parse_args()
    if given.job == "chance":
        chance(given.game, given.flights)
    else:
        learning(given.folder, given.seeds)


if __name__ == "__main__":
    main()
