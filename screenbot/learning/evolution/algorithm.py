"""One generation of evolution: ask, race, challenge the champion, tell.

In a race every candidate plays a little, and only the best play more.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

from pydantic import JsonValue

from screenbot.learning.algorithm import AlgorithmContext, Iteration
from screenbot.learning.evolution.optimizer import EpisodeReviewer, Optimizer, OptimizerConfig
from screenbot.learning.fitness import known
from screenbot.spec.errors import UnreadableScoreError
from screenbot.spec.genome import Genome, Origin
from screenbot.spec.network import NetworkSpec
from screenbot.spec.policies import PolicySpec
from screenbot.spec.training import Round

PlayRound = Callable[[int, Sequence[int], int], Sequence[Sequence[float | None]]]
"""Takes a round's number, its candidates and an episode count, and returns each candidate's fitnesses."""


@dataclass(frozen=True)
class Standings:
    means: list[float]
    """Each candidate's mean fitness over all that it played. One with no known fitness has the lowest."""
    ranked: list[float]
    """The means, lowered where needed so that eliminated candidates rank below those that advanced."""
    first_round: Iteration
    """The best and the median in the first round, the only one that every candidate plays."""

    @property
    def winner(self) -> int:
        return self.ranked.index(max(self.ranked))


def entrants(rounds: Sequence[Round], population: int) -> list[int]:
    """Return how many candidates play in each round. All play the first."""
    counts = [population]
    for each in rounds[1:]:
        counts.append(min(counts[-1], max(1, round(each.share * population))))
    return counts


def race_episodes(rounds: Sequence[Round], population: int) -> int:
    """Return how many episodes a whole race takes."""
    counts = entrants(rounds, population)
    return sum(count * each.episodes for count, each in zip(counts, rounds, strict=True))


def race(population: int, rounds: Sequence[Round], play: PlayRound) -> Standings:
    results: list[list[float]] = [[] for _ in range(population)]
    order = list(range(population))
    first: list[float] = []
    counts = entrants(rounds, population)
    for number, (each, count) in enumerate(zip(rounds, counts, strict=True), start=1):
        running = order[:count]
        for candidate, fitnesses in zip(running, play(number, running, each.episodes), strict=True):
            results[candidate] += known(fitnesses)
        first = first or [fmean(each) for each in results if each]
        if not first:
            raise UnreadableScoreError
        order[:count] = sorted(running, key=lambda each: -fmean(results[each] or [-math.inf]))
    lowest = min(fmean(each) for each in results if each)
    means = [fmean(each or [lowest]) for each in results]
    ranked, ceiling = list(means), math.inf
    for candidate in order:
        ranked[candidate] = min(means[candidate], ceiling)
        ceiling = math.nextafter(ranked[candidate], -math.inf)
    return Standings(means, ranked, Iteration(max(first), median(first)))


class Evolution:
    """Adapts an ask/tell optimizer to the `Algorithm` protocol."""

    is_finished = False

    def __init__(
        self, make_optimizer: Callable[[OptimizerConfig], Optimizer], context: AlgorithmContext
    ) -> None:
        self._context, self._training = context, context.settings.training
        calibration, parent = context.game.calibration, context.settings.parent
        offered = calibration.observations.get(self._training.observation or "", ())
        policy = parent.controller if parent else None
        self._config = OptimizerConfig(
            inputs=(parent and parent.sensors) or offered,
            actions=parent.actions if parent else calibration.actions,
            training=self._training,
            seed=context.settings.seed,
            parent=policy,
            aims=policy.aims if isinstance(policy, NetworkSpec) else calibration.pointer,
        )
        self._optimizer = make_optimizer(self._config)

    def iterate(self) -> Iteration:
        evaluator, champion, rounds = self._context.evaluator, self._context.champion, self._training.rounds
        genomes = [self._genome(each, number) for number, each in enumerate(self._optimizer.ask(), start=1)]
        evaluator.planned += race_episodes(rounds, len(genomes))
        evaluator.planned += champion.trial_episodes

        def play_round(number: int, candidates: Sequence[int], episodes: int) -> list[list[float | None]]:
            played = evaluator.play(
                {each + 1: genomes[each] for each in candidates}, number, episodes, rounds[number - 1].seconds
            )
            return [[evaluation.fitness for evaluation in each] for each in played]

        standings = race(len(genomes), rounds, play_round)
        champion.challenge(genomes[standings.winner], standings.winner + 1)
        if isinstance(self._optimizer, EpisodeReviewer):
            played, numbers = evaluator.evaluations, range(1, len(genomes) + 1)
            self._optimizer.review(
                [[each.episode for each in played if each.candidate == n] for n in numbers]
            )
        self._optimizer.tell(standings.ranked)
        return standings.first_round

    def save(self, folder: Path) -> JsonValue:
        return self._optimizer.state()

    def load(self, folder: Path, state: JsonValue) -> None:
        self._optimizer.restore(state)

    def _genome(self, policy: PolicySpec, candidate: int) -> Genome:
        generation = self._context.evaluator.generation
        return Genome(
            game=self._context.game.name,
            observation=self._training.observation if policy.uses_sensors else None,
            sensors=self._config.inputs if policy.uses_sensors else (),
            actions=self._config.actions,
            controller=policy,
            trained=Origin(learner=self._training.learner, generation=generation, candidate=candidate),
        )
