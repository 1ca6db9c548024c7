"""Racing: everyone plays a little, and only the promising play on."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from screenbot.spec.training import Round

PlayRound = Callable[[int, Sequence[int], int], Sequence[Sequence[float]]]
"""Given a round's number, its candidates and a number of episodes, each candidate's fitnesses."""


@dataclass(frozen=True)
class Standings:
    means: list[float]
    """Each candidate's mean fitness over all that it played."""
    ranked: list[float]
    """The same, but lowered where need be so that the dropped rank below those who went on."""

    @property
    def winner(self) -> int:
        return self.ranked.index(max(self.ranked))


def entrants(rounds: Sequence[Round], population: int) -> list[int]:
    """How many play in each round. All play the first."""
    counts = [population]
    for each in rounds[1:]:
        counts.append(min(counts[-1], max(1, round(each.share * population))))
    return counts


def race(population: int, rounds: Sequence[Round], play: PlayRound) -> Standings:
    results: list[list[float]] = [[] for _ in range(population)]
    order = list(range(population))
    counts = entrants(rounds, population)
    for number, (each, count) in enumerate(zip(rounds, counts, strict=True), start=1):
        running = order[:count]
        for candidate, fitnesses in zip(running, play(number, running, each.episodes), strict=True):
            results[candidate] += fitnesses
        order[:count] = sorted(running, key=lambda candidate: -fmean(results[candidate]))
    means = [fmean(each) for each in results]
    ranked, ceiling = list(means), math.inf
    for candidate in order:
        ranked[candidate] = min(means[candidate], ceiling)
        ceiling = math.nextafter(ranked[candidate], -math.inf)
    return Standings(means, ranked)
