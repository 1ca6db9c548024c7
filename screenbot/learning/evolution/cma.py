"""CMA-ES over the weights of a network, which either plays by itself or paces a key string."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import JsonValue

from screenbot.learning.evolution.key_ga import checked_seeds
from screenbot.learning.evolution.optimizer import (
    OptimizerConfig,
    Vector,
    first_network,
    to_vector,
    with_vector,
)
from screenbot.spec.errors import BadInputError
from screenbot.spec.key_strings import parse_keys
from screenbot.spec.network import NetworkSpec, Node
from screenbot.spec.policies import PacedSequenceSpec

# The cmaes package offers no way to save its state as data, so these are read and set by name.
_ARRAYS = {"mean": "_mean", "covariance": "_C", "sigma_path": "_p_sigma", "covariance_path": "_pc"}
_MOST_WEIGHTS = 2_000


class CmaOptimizer:
    def __init__(self, config: OptimizerConfig) -> None:
        from cmaes import CMA  # Imported here, as it loads SciPy.

        self._config = config
        self._network = first_network(config)
        mean, settings = to_vector(self._network), config.training.cma
        if len(mean) > _MOST_WEIGHTS:
            raise BadInputError(
                f"cma takes {_MOST_WEIGHTS} weights at most, not {len(mean)}. Use --learner ga."
            )
        sigma = settings.sigma * (settings.refine if config.parent else 1)
        self._search = CMA(mean, sigma, population_size=config.training.population)
        self._asked: list[Vector] = []

    def ask(self) -> Sequence[NetworkSpec]:
        search = self._search
        search.reseed_rng(self._config.seed_for(search.generation))
        self._asked = [search.ask() for _ in range(search.population_size)]
        if search.generation or self._config.parent:
            # The mean has the samples' noise averaged out, and is often better than any of them.
            self._asked[0] = search.mean.copy()
        return [with_vector(self._network, vector) for vector in self._asked]

    def tell(self, fitnesses: Sequence[float]) -> None:
        self._search.tell(
            [(vector, -fitness) for vector, fitness in zip(self._asked, fitnesses, strict=True)]
        )

    def state(self) -> JsonValue:
        arrays = {key: getattr(self._search, name).tolist() for key, name in _ARRAYS.items()}
        return arrays | {"sigma": float(self._search._sigma), "generation": self._search.generation}

    def restore(self, state: Any) -> None:
        for key, name in _ARRAYS.items():
            setattr(self._search, name, np.array(state[key]).reshape(getattr(self._search, name).shape))
        self._search._sigma, self._search._g = float(state["sigma"]), int(state["generation"])


class PacedOptimizer:
    """Evolves a network that adjusts a key string's timing, starting from the unchanged string."""

    def __init__(self, config: OptimizerConfig) -> None:
        first = config.parent if isinstance(config.parent, PacedSequenceSpec) else _unpaced(config)
        self._keys = first.keys
        self._search = CmaOptimizer(dataclasses.replace(config, parent=first.network))

    def ask(self) -> Sequence[PacedSequenceSpec]:
        return [PacedSequenceSpec(keys=self._keys, network=network) for network in self._search.ask()]

    def tell(self, fitnesses: Sequence[float]) -> None:
        self._search.tell(fitnesses)

    def state(self) -> JsonValue:
        return self._search.state()

    def restore(self, state: JsonValue) -> None:
        self._search.restore(state)


def _unpaced(config: OptimizerConfig) -> PacedSequenceSpec:
    seeds = checked_seeds(config)
    if not seeds or not config.inputs:
        raise BadInputError(
            "The learner paced needs an observation, and a key string to start from: give --genome or --keys."
        )
    if not (steps := len(parse_keys(seeds[0], config.actions).loop)):
        raise BadInputError("The learner paced needs a key string with a loop.")
    inputs = len(config.inputs)
    node = Node(bias=0, activation="identity", sources=tuple(range(inputs)), weights=(0,) * inputs)
    outputs = tuple(range(inputs, inputs + steps))
    network = NetworkSpec(inputs=inputs, nodes=(node,) * steps, outputs=outputs, decoding="each")
    return PacedSequenceSpec(keys=seeds[0], network=network)
