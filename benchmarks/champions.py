"""Checks a run's champions on fresh seeds: that none is worse than the one before, and their intervals.

python -m benchmarks.champions FOLDER [--game lander] [--minutes 6] [--seeds 1 2 3] [--episodes 40]

Each run and each champion's games are saved in FOLDER as they come, and the same command goes on from there.
"""

import argparse
import contextlib
import json
from itertools import pairwise
from pathlib import Path
from statistics import fmean, stdev

import screenbot
from screenbot.env.episode import Limits
from screenbot.learning.fitness import known, weighted
from screenbot.spec.base import derive_seed
from screenbot.store.files import write_atomically
from screenbot.store.games import load_game
from screenbot.store.genomes import read_genome
from screenbot.store.runs import Run
from screenbot.workers.factory import open_workers
from screenbot.workers.jobs import Job

CLEAR_ERRORS = 2


class FreshGames:
    """Gives a champion's fitness on each fresh seed, and plays those games only once."""

    def __init__(self, run, workers, episodes):
        self._run, self._workers, self._episodes = run, workers, episodes
        self._training = run.settings().training

    def __call__(self, generation, limit):
        path = self._run.folder.with_suffix(".fresh") / f"{generation}-{limit:g}-{self._episodes}.json"
        if not path.exists():
            genome = read_genome(self._run.champion_file(generation))
            limits = Limits(limit, self._training.stall_seconds)
            jobs = [Job(genome, derive_seed("fresh", number), limits) for number in range(self._episodes)]
            played, fitness = dict(self._workers.run(jobs)), weighted(self._training.fitness)
            fitnesses = [fitness(played[number].record) for number in range(len(jobs))]
            write_atomically(path, json.dumps(fitnesses).encode())
        return json.loads(path.read_text())


def check(run, fresh):
    """Print each champion's result, and return the run's counts."""
    summaries = [each.summary for each in run.generations()]
    counts = dict.fromkeys(("changes", "clearly_worse", "intervals", "held"), 0)
    for each in summaries:
        truth = fmean(known(fresh(each.champion_generation, each.limit)))
        if interval := each.champion_interval:
            counts["intervals"] += 1
            counts["held"] += interval[0] <= truth <= interval[1]
        if each.champion_generation == each.generation:
            print(f"  generation {each.generation}: {truth:.2f} on fresh seeds", flush=True)
    for before, after in pairwise(summaries):
        if before.champion_generation != after.champion_generation:
            old, new = (fresh(each.champion_generation, after.limit) for each in (before, after))
            gains = [b - a for a, b in zip(old, new, strict=True) if None not in (a, b)]
            error = stdev(gains) / len(gains) ** 0.5
            counts["changes"] += 1
            counts["clearly_worse"] += fmean(gains) < -CLEAR_ERRORS * error
            print(f"  generation {after.generation} gained {fmean(gains):+.2f} ± {error:.2f}")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--game", default="lander")
    parser.add_argument("--minutes", type=float, default=6)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--episodes", type=int, default=40)
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    game, results = load_game(given.game), {}
    for seed in given.seeds:
        run = Run(given.folder / f"{game.name}-{seed}")
        last = screenbot.train(
            given.game, minutes=given.minutes, seed=seed, out=run.folder, resume=True, workers=given.workers
        )
        print(f"Seed {seed}: {last.generation} generations", flush=True)
        with contextlib.closing(open_workers(game, run.settings().launch, given.workers)) as workers:
            results[seed] = check(run, FreshGames(run, workers, given.episodes))
        write_atomically(given.folder / f"{game.name}.json", json.dumps(results, indent=1).encode())
    total = {name: sum(each[name] for each in results.values()) for name in results[seed]}
    print(
        "{clearly_worse} of {changes} new champions were clearly worse than the one before.".format(**total)
    )
    print("{held} of {intervals} printed intervals held the mean on fresh seeds.".format(**total))


if __name__ == "__main__":
    main()
