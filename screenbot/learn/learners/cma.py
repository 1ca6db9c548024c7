"""CMA-ES over the weights of a network."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import JsonValue

from screenbot.learn.learners.brief import Brief
from screenbot.learn.learners.weights import Vector, first_network, to_vector, with_vector
from screenbot.spec.errors import BadInputError
from screenbot.spec.network import NetworkSpec

# The cmaes package offers no way to save its state as data, so these are read and set by name.
_ARRAYS = {"mean": "_mean", "covariance": "_C", "sigma_path": "_p_sigma", "covariance_path": "_pc"}
_MOST_WEIGHTS = 2_000


class CmaLearner:
    def __init__(self, brief: Brief) -> None:
        from cmaes import CMA  # Late, as it brings in SciPy.

        self._brief = brief
        self._network = first_network(brief)
        mean, settings = to_vector(self._network), brief.training.cma
        if len(mean) > _MOST_WEIGHTS:
            raise BadInputError(
                f"cma takes {_MOST_WEIGHTS} weights at most, not {len(mean)}. Use --learner ga."
            )
        sigma = settings.sigma * (settings.refine if brief.parent else 1)
        self._search = CMA(mean, sigma, population_size=brief.training.population)
        self._asked: list[Vector] = []

    def ask(self) -> Sequence[NetworkSpec]:
        search = self._search
        search.reseed_rng(self._brief.seed_for(search.generation))
        self._asked = [search.ask() for _ in range(search.population_size)]
        if search.generation or self._brief.parent:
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
