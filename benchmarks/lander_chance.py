"""How often the lander lands with no pilot: with no keys, with one key held, or with random keys.

python benchmarks/lander_chance.py [GAME] [FLIGHTS]

Of the flights, a tenth go to each steady action and the rest to random keys.
"""

import itertools
import random
import sys

from screenbot.env.episode import Episode
from screenbot.spec.launch import Launch
from screenbot.stages.factory import open_stage
from screenbot.store.games import load_game


def random_keys(actions, seed):
    """Each key is down half of the time. The keys change at every decision, or at every third or eighth."""
    chance = random.Random(seed)
    while True:
        yield from [frozenset(name for name in actions if chance.random() < 0.5)] * (1, 3, 8)[seed % 3]


def lands(episode, seed, actions):
    episode.reset(seed)
    while not episode.end:
        episode.step(next(actions))
    return episode.end == "won"


def main(name="lander-random", flights="100"):
    game, steady = load_game(name), int(flights) // 10
    actions = game.calibration.actions
    with open_stage(game.page, Launch(stage="stepped")) as stage:
        episode = Episode(game, stage)
        for held in [(), *zip(actions)]:
            landed = sum(lands(episode, seed, itertools.repeat(frozenset(held))) for seed in range(steady))
            print(f"{' '.join(held) or 'no keys'}: {landed} of {steady}", flush=True)
        seeds = range(int(flights) - steady * (1 + len(actions)))
        landed = sum(lands(episode, seed, random_keys(actions, seed)) for seed in seeds)
        print(f"random keys: {landed} of {len(seeds)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
