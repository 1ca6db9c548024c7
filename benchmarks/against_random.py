"""Plays a game live with a genome and with random keys, under one time limit, and compares the scores.

python -m benchmarks.against_random GAME GENOME [--episodes N] [--seconds S]
"""

import argparse
import random
from statistics import fmean, median

import screenbot
from screenbot.env.episode import Episode, Limits
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import Action, Policy
from screenbot.stages.factory import open_stage
from screenbot.store.games import load_game


class RandomKeys(Policy):
    """Holds one action or none, for 0.05 to 0.5 seconds at a time."""

    def __init__(self, actions):
        self._choices = [Action(), *(Action(frozenset([action])) for action in actions)]

    def reset(self, seed):
        self._random, self._until = random.Random(seed), 0.0

    def act(self, observation):
        if observation.time >= self._until:
            self._action = self._random.choice(self._choices)
            self._until = observation.time + self._random.uniform(0.05, 0.5)
        return self._action


def random_games(name, episodes, seconds):
    game = load_game(name)
    with open_stage(game.page, Launch(stage="virtual", muted=True)) as stage:
        episode, keys = Episode(game, stage), RandomKeys(game.calibration.actions)
        return [episode.play(keys, seed, Limits(seconds)) for seed in range(episodes)]


def report(player, games):
    scores = [game.score for game in games]
    each = ", ".join(f"{game.score:g} ({game.end}, {game.game_seconds:.0f} s)" for game in games)
    print(f"{player}: mean {fmean(scores):.1f}, median {median(scores):g}: {each}", flush=True)
    return fmean(scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("genome")
    parser.add_argument("--episodes", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=60)
    given = parser.parse_args()
    chance = report("Random keys", random_games(given.game, given.episodes, given.seconds))
    games = screenbot.play(
        given.game, genome=given.genome, episodes=given.episodes, seconds=given.seconds, stage="virtual"
    )
    trained = report("Trained", games)
    print(f"{trained / chance:.1f} times the mean" if chance else "Random keys never scored")


if __name__ == "__main__":
    main()
