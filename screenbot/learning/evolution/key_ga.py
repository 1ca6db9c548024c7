"""A genetic algorithm over key strings."""

import logging
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from numpy.random import Generator
from pydantic import JsonValue

from screenbot.learning.evolution.key_breeding import Breeder
from screenbot.learning.evolution.optimizer import OptimizerConfig
from screenbot.spec.errors import BadInputError
from screenbot.spec.key_strings import KeySequence, format_keys, parse_keys
from screenbot.spec.policies import KeySequenceSpec, PacedSequenceSpec
from screenbot.spec.results import EpisodeRecord

log = logging.getLogger(__name__)

MAX_SEED_MS = 600_000
MAX_SEED_STEPS = 2_000
_FITNESS_HISTORY = 4
_NEXT_PARENT = 0.6
_TRIES_FOR_NOVELTY = 20


class KeysOptimizer:
    """Tries random strings until enough are viable, then breeds from a pool of the best so far."""

    def __init__(self, config: OptimizerConfig) -> None:
        self._config, self._settings = config, config.training.keys
        for action in (each for group in self._settings.exclusive for each in group):
            if action not in config.actions:
                raise BadInputError(f"keys.exclusive: there is no action {action!r}.")
        self._breeder = Breeder(config.actions, self._settings)
        self._seeds = checked_seeds(config)
        self._generation = 0
        self._pool: dict[str, list[float]] = {}
        """The parents, best first, each with its latest fitnesses."""
        self._founded = bool(self._seeds)
        self._asked: list[str] = []
        self._unviable: set[str] = set()

    def ask(self) -> Sequence[KeySequenceSpec]:
        rng, population = self._config.generator_for(self._generation), self._config.training.population
        parents = list(self._pool) or self._seeds
        retried = min(self._settings.retried, population // 2) if self._founded else 0
        self._asked = parents[:retried] if self._pool else list(parents)
        while len(self._asked) < population:
            self._asked.append(self._novel(parents, rng))
        return [KeySequenceSpec(keys=keys) for keys in self._asked]

    def review(self, episodes: Sequence[Sequence[EpisodeRecord]]) -> None:
        """Take each candidate's episodes before `tell`, and note which candidates are not viable."""
        least = self._settings.viable_score
        self._unviable = {
            keys
            for keys, games in zip(self._asked, episodes, strict=True)
            if least is not None and not self._founded and not _is_viable(games, least)
        }

    def tell(self, fitnesses: Sequence[float]) -> None:
        for keys, fitness in zip(self._asked, fitnesses, strict=True):
            if keys not in self._unviable:
                self._pool[keys] = [*self._pool.get(keys, []), fitness][-_FITNESS_HISTORY:]
        self._generation += 1
        if not self._founded:
            self._founded = len(self._pool) >= self._settings.founders
            log.info("%d viable strings, of the %d to breed from.", len(self._pool), self._settings.founders)
        kept = self._settings.pool if self._founded else None
        self._pool = dict(sorted(self._pool.items(), key=lambda entry: -fmean(entry[1]))[:kept])

    def state(self) -> JsonValue:
        pool: list[JsonValue] = [[keys, [*fitnesses]] for keys, fitnesses in self._pool.items()]
        return {"generation": self._generation, "founded": self._founded, "pool": pool}

    def restore(self, state: Any) -> None:
        self._generation, self._founded = int(state["generation"]), bool(state["founded"])
        self._pool = {keys: [float(each) for each in fitnesses] for keys, fitnesses in state["pool"]}
        for keys in self._pool:
            parse_keys(keys, self._config.actions)

    def _novel(self, parents: Sequence[str], rng: Generator) -> str:
        for _ in range(_TRIES_FOR_NOVELTY):
            sequence = self._child(parents, rng) if self._founded else self._breeder.random(rng)
            keys = format_keys(sequence, self._config.actions)
            if keys not in self._asked and keys not in parents:
                break
        return keys

    def _child(self, parents: Sequence[str], rng: Generator) -> KeySequence:
        def parent() -> KeySequence:
            rank = (rng.geometric(1 - _NEXT_PARENT) - 1) % len(parents)
            return parse_keys(parents[rank], self._config.actions)

        if len(parents) > 1 and rng.random() < self._settings.crossover:
            return self._breeder.crossed(parent(), parent(), rng)
        return self._breeder.mutated(parent(), rng)


def _is_viable(games: Sequence[EpisodeRecord], least_score: float) -> bool:
    falls = sum(game.end == "over" for game in games)
    has_reached = any(game.score is not None and game.score >= least_score for game in games)
    return has_reached and 2 * falls <= len(games)


def checked_seeds(config: OptimizerConfig) -> list[str]:
    """Return the validated strings to start from. A parent genome replaces the settings' seeds."""
    seeds = list(dict.fromkeys(config.training.keys.seeds))
    if isinstance(config.parent, KeySequenceSpec | PacedSequenceSpec):
        seeds = [config.parent.keys]
    elif config.parent:
        raise BadInputError(
            f"The learner {config.training.learner} needs a key string, and --genome has none."
        )
    for number, keys in enumerate(seeds, start=1):
        try:
            opening, loop = parse_keys(keys, config.actions)
        except ValueError as error:
            raise BadInputError(f"Seed {number}: {error}.") from None
        if len(opening + loop) > MAX_SEED_STEPS or sum(step.ms for step in opening + loop) > MAX_SEED_MS:
            limits = f"{MAX_SEED_STEPS:,} steps or {MAX_SEED_MS // 60_000} minutes"
            raise BadInputError(f"Seed {number} has more than {limits}. Shorten it.")
    return seeds
