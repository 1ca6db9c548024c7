"""The ask/tell protocol, and networks as the vectors that optimizers search over."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from screenbot.spec.base import derive_seed
from screenbot.spec.errors import BadInputError
from screenbot.spec.network import Activation, Input, NetworkSpec, Node, output_count
from screenbot.spec.policies import PolicySpec
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.training import Training

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class OptimizerConfig:
    """Describes the policies that an optimizer is to propose, independently of the game."""

    inputs: tuple[Input, ...]
    actions: tuple[str, ...]
    training: Training
    seed: int
    parent: PolicySpec | None = None
    """A policy to start from."""
    aims: bool = False
    """Whether the policies also move the pointer."""

    def seed_for(self, generation: int) -> int:
        """Return a generation's own seed, so that no random generator's state needs saving."""
        return derive_seed(self.seed, "learner", generation)

    def generator_for(self, generation: int) -> np.random.Generator:
        return np.random.default_rng(self.seed_for(generation))


class Optimizer(Protocol):
    """Proposes policies and is told their fitnesses. It knows nothing of games or workers."""

    def ask(self) -> Sequence[PolicySpec]: ...

    def tell(self, fitnesses: Sequence[float]) -> None:
        """Take one finite number for each candidate of the last `ask`. Higher is better."""

    def state(self) -> JsonValue:
        """Return all that `restore` needs to continue exactly from here, after a `tell`."""

    def restore(self, state: JsonValue) -> None: ...


@runtime_checkable
class EpisodeReviewer(Protocol):
    """An optimizer that also uses how its candidates' episodes ended."""

    def review(self, episodes: Sequence[Sequence[EpisodeRecord]]) -> None:
        """Take each candidate's episodes, just before `tell`."""


def parent_network(config: OptimizerConfig) -> NetworkSpec | None:
    if config.parent is None or isinstance(config.parent, NetworkSpec):
        return config.parent
    raise BadInputError(f"The learner {config.training.learner} evolves networks, and --genome is not one.")


def first_network(config: OptimizerConfig) -> NetworkSpec:
    """Return the parent, or else a layered network whose weights are zero except for `leanings`."""
    if parent := parent_network(config):
        return parent
    shape = config.training.network
    last: Activation = "logistic" if shape.decoding == "band" else "identity"
    layers: list[tuple[int, Activation]] = [(size, shape.activation) for size in shape.hidden]
    layers.append((output_count(shape.decoding, len(config.actions), config.aims), last))
    nodes: list[Node] = []
    below = tuple(range(len(config.inputs)))
    for size, activation in layers:
        first = len(config.inputs) + len(nodes)
        nodes += [Node(bias=0, activation=activation, sources=below, weights=(0,) * len(below))] * size
        below = tuple(range(first, first + size))
    if not shape.hidden and shape.decoding != "band":
        for place, action in enumerate(config.actions):
            weights = tuple(shape.leanings.get(action, {}).get(each.value, 0) for each in config.inputs)
            nodes[place] = nodes[place].model_copy(update={"weights": weights})
    return NetworkSpec(
        inputs=len(config.inputs),
        nodes=tuple(nodes),
        outputs=below,
        decoding=shape.decoding,
        aims=config.aims,
    )


def to_vector(network: NetworkSpec) -> Vector:
    return np.array([number for node in network.nodes for number in (node.bias, *node.weights)], dtype=float)


def with_vector(network: NetworkSpec, vector: Vector | Sequence[float]) -> NetworkSpec:
    numbers = map(float, vector)
    nodes = tuple(
        node.model_copy(update={"bias": next(numbers), "weights": tuple(next(numbers) for _ in node.weights)})
        for node in network.nodes
    )
    return network.model_copy(update={"nodes": nodes})
