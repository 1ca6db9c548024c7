"""Networks of one shape, each as a vector of its biases and weights."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from screenbot.learn.learners.brief import Brief
from screenbot.spec.errors import BadInputError
from screenbot.spec.network import Activation, NetworkSpec, Node, output_count

Vector = NDArray[np.float64]


def parent_network(brief: Brief) -> NetworkSpec | None:
    if brief.parent is None or isinstance(brief.parent, NetworkSpec):
        return brief.parent
    raise BadInputError(f"The learner {brief.training.learner} evolves networks, and --genome is not one.")


def first_network(brief: Brief) -> NetworkSpec:
    """The parent, or else a layered network whose weights are zero but for its leanings."""
    if parent := parent_network(brief):
        return parent
    shape = brief.training.network
    last: Activation = "logistic" if shape.decoding == "band" else "identity"
    layers: list[tuple[int, Activation]] = [(size, shape.activation) for size in shape.hidden]
    layers.append((output_count(shape.decoding, len(brief.actions)), last))
    nodes: list[Node] = []
    below = tuple(range(len(brief.inputs)))
    for size, activation in layers:
        first = len(brief.inputs) + len(nodes)
        nodes += [Node(bias=0, activation=activation, sources=below, weights=(0,) * len(below))] * size
        below = tuple(range(first, first + size))
    if not shape.hidden and shape.decoding != "band":
        for place, action in enumerate(brief.actions):
            weights = tuple(shape.leanings.get(action, {}).get(each.value, 0) for each in brief.inputs)
            nodes[place] = nodes[place].model_copy(update={"weights": weights})
    return NetworkSpec(inputs=len(brief.inputs), nodes=tuple(nodes), outputs=below, decoding=shape.decoding)


def to_vector(network: NetworkSpec) -> Vector:
    return np.array([number for node in network.nodes for number in (node.bias, *node.weights)], dtype=float)


def with_vector(network: NetworkSpec, vector: Vector | Sequence[float]) -> NetworkSpec:
    numbers = map(float, vector)
    nodes = tuple(
        node.model_copy(update={"bias": next(numbers), "weights": tuple(next(numbers) for _ in node.weights)})
        for node in network.nodes
    )
    return network.model_copy(update={"nodes": nodes})
