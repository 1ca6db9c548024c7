"""neat-python's genomes, to and from our networks and plain data."""

import graphlib
from typing import Any

import neat

from screenbot.spec.network import Activation, Decoding, NetworkSpec, Node

# neat-python's name for each activation, and the factor by which it steepens it.
_ACTIVATIONS: dict[str, tuple[Activation, float]] = {
    "identity": ("identity", 1),
    "relu": ("relu", 1),
    "tanh": ("tanh", 2.5),
    "sigmoid": ("logistic", 5),
}


def to_network(genome: Any, config: Any, decoding: Decoding) -> NetworkSpec:
    inputs, outputs = config.genome_config.input_keys, config.genome_config.output_keys
    incoming: dict[int, dict[int, float]] = {key: {} for key in genome.nodes}
    for (source, target), gene in genome.connections.items():
        if gene.enabled:
            incoming[target][source] = gene.weight
    order = [key for key in graphlib.TopologicalSorter(incoming).static_order() if key in genome.nodes]
    places = {key: place for place, key in enumerate([*inputs, *order])}
    nodes = []
    for key in order:
        activation, gain = _ACTIVATIONS[genome.nodes[key].activation]
        if decoding == "band" and key in outputs and activation == "tanh":
            activation = "logistic"  # The band lies round a half.
        sources = tuple(places[source] for source in incoming[key])
        weights = tuple(gain * weight for weight in incoming[key].values())
        nodes.append(
            Node(bias=gain * genome.nodes[key].bias, activation=activation, sources=sources, weights=weights)
        )
    return NetworkSpec(
        inputs=len(inputs),
        nodes=tuple(nodes),
        outputs=tuple(places[key] for key in outputs),
        decoding=decoding,
    )


def from_network(key: int, network: NetworkSpec, config: Any) -> Any:
    keys = dict(enumerate(config.input_keys)) | dict(zip(network.outputs, config.output_keys, strict=True))
    names = {activation: (name, gain) for name, (activation, gain) in _ACTIVATIONS.items()}
    data: dict[str, Any] = {"key": key, "nodes": [], "connections": []}
    for place, node in enumerate(network.nodes, start=network.inputs):
        target = keys.setdefault(place, len(network.outputs) + place)
        name, gain = names[node.activation]
        data["nodes"].append([target, node.bias / gain, name])
        for source, weight in zip(node.sources, node.weights, strict=True):
            innovation = config.innovation_tracker.get_innovation_number(keys[source], target)
            data["connections"].append([keys[source], target, innovation, weight / gain, True])
    return from_data(data)


def to_data(genome: Any) -> dict[str, Any]:
    return {
        "key": genome.key,
        "nodes": [[gene.key, gene.bias, gene.activation] for gene in genome.nodes.values()],
        "connections": [
            [*gene.key, gene.innovation, gene.weight, gene.enabled] for gene in genome.connections.values()
        ],
    }


def from_data(data: dict[str, Any]) -> Any:
    genome = neat.DefaultGenome(data["key"])
    for key, bias, activation in data["nodes"]:
        genome.nodes[key] = node = neat.genes.DefaultNodeGene(key)
        node.bias, node.activation, node.aggregation = bias, activation, "sum"
        node.response = node.time_constant = 1.0
    for source, target, innovation, weight, enabled in data["connections"]:
        genome.connections[source, target] = gene = neat.genes.DefaultConnectionGene(
            (source, target), innovation
        )
        gene.weight, gene.enabled = weight, enabled
    return genome
