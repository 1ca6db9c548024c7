"""A genetic algorithm over the weights of a network."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import JsonValue

from screenbot.learning.evolution.optimizer import (
    OptimizerConfig,
    Vector,
    first_network,
    to_vector,
    with_vector,
)
from screenbot.spec.network import NetworkSpec


class GaOptimizer:
    """Keeps the elite unchanged, and breeds the rest from it by mutation, with or without crossover."""

    def __init__(self, config: OptimizerConfig) -> None:
        self._config, self._settings = config, config.training.ga
        self._network = first_network(config)
        self._generation = 0
        rng, first, size = config.generator_for(0), to_vector(self._network), config.training.population
        if config.parent:
            self._population = np.array([first, *(self._mutated(first, rng) for _ in range(size - 1))])
        else:
            self._population = rng.normal(size=(size, len(first)))

    def ask(self) -> Sequence[NetworkSpec]:
        return [with_vector(self._network, vector) for vector in self._population]

    def tell(self, fitnesses: Sequence[float]) -> None:
        self._generation += 1
        rng, size = self._config.generator_for(self._generation), len(self._population)
        ranking = np.argsort(np.negative(fitnesses), kind="stable")
        elite = self._population[ranking[: max(1, round(self._settings.elite * size))]]
        children = []
        for number in range(size - len(elite)):
            child = rng.choice(elite)
            if number < round(self._settings.crossover * size):
                cut = rng.integers(len(child) + 1)
                child = np.concatenate([child[:cut], rng.choice(elite)[cut:]])
            children.append(self._mutated(child, rng))
        self._population = np.array([*elite, *children])

    def _mutated(self, vector: Vector, rng: np.random.Generator) -> Vector:
        chosen = rng.random(len(vector)) < self._settings.mutation_rate
        return vector + chosen * rng.normal(0, self._settings.mutation_size, len(vector))

    def state(self) -> JsonValue:
        return {"generation": self._generation, "population": self._population.tolist()}

    def restore(self, state: Any) -> None:
        self._generation = int(state["generation"])
        self._population = np.array(state["population"], dtype=float).reshape(self._population.shape)
