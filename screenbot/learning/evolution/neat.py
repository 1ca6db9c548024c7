"""NEAT as an ask/tell optimizer, and conversions between neat-python's genomes, networks and JSON."""

import configparser
import contextlib
import graphlib
import itertools
import random
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import neat
from pydantic import JsonValue

from screenbot.learning.evolution.optimizer import OptimizerConfig, parent_network
from screenbot.spec.network import Activation, Decoding, NetworkSpec, Node, output_count

# This maps neat-python's name for each activation to ours and to the gain that neat-python applies.
_ACTIVATIONS: dict[str, tuple[Activation, float]] = {
    "identity": ("identity", 1),
    "relu": ("relu", 1),
    "tanh": ("tanh", 2.5),
    "sigmoid": ("logistic", 5),
}


class NeatOptimizer:
    def __init__(self, setup: OptimizerConfig) -> None:
        self._setup = setup
        parent = parent_network(setup)
        self._decoding = parent.decoding if parent else setup.training.network.decoding
        self._config = _config(setup, output_count(self._decoding, len(setup.actions), setup.aims))
        with _seeded(setup.seed_for(0)):
            self._population = neat.Population(self._config)
            if parent:
                self._descend_from(parent)
        self.restore(self.state())

    def ask(self) -> Sequence[NetworkSpec]:
        genomes = self._population.population.values()
        return [to_network(genome, self._config, self._decoding, self._setup.aims) for genome in genomes]

    def tell(self, fitnesses: Sequence[float]) -> None:
        def assign(genomes: list[tuple[int, Any]], _: object) -> None:
            for (_, genome), fitness in zip(genomes, fitnesses, strict=True):
                genome.fitness = fitness

        # neat-python fails when the species' elites together outnumber the population.
        room = self._config.pop_size // len(self._population.species.species)
        self._config.reproduction_config.elitism = min(self._setup.training.neat.elitism, room)
        with _seeded(self._setup.seed_for(self._population.generation + 1)):
            self._population.run(assign, 1)
        # This makes an unbroken run continue exactly as a resumed one would, and drops growing histories.
        self.restore(self.state())

    def state(self) -> JsonValue:
        population = self._population
        genomes = population.population.values()
        node_indexer = self._config.genome_config.node_indexer
        return {
            "generation": population.generation,
            "genomes": [to_data(genome) for genome in genomes],
            "species": [
                {
                    "key": each.key,
                    "created": each.created,
                    "last_improved": each.last_improved,
                    "representative": each.representative.key,
                    "members": list(each.members),
                    "best": max(each.fitness_history, default=None),
                }
                for each in population.species.species.values()
            ],
            "next_genome": max(population.population) + 1,
            "next_species": _peek(population.species, "indexer"),
            "next_node": _peek(self._config.genome_config, "node_indexer")
            if node_indexer
            else 1 + max(key for genome in genomes for key in genome.nodes),
            "innovations": population.reproduction.innovation_tracker.global_counter,
        }

    def restore(self, state: Any) -> None:
        genomes = {data["key"]: from_data(data) for data in state["genomes"]}
        species = neat.DefaultSpeciesSet(self._config.species_set_config, None)
        species.indexer = itertools.count(state["next_species"])
        for data in state["species"]:
            species.species[data["key"]] = each = neat.species.Species(data["key"], data["created"])
            each.update(genomes[data["representative"]], {key: genomes[key] for key in data["members"]})
            each.last_improved = data["last_improved"]
            each.fitness_history = [] if data["best"] is None else [data["best"]]
        self._population = neat.Population(self._config, (genomes, species, state["generation"]))
        self._population.reproduction.genome_indexer = itertools.count(state["next_genome"])
        self._population.reproduction.innovation_tracker.global_counter = state["innovations"]
        self._config.genome_config.node_indexer = itertools.count(state["next_node"])

    def _descend_from(self, parent: NetworkSpec) -> None:
        population, config = self._population, self._config.genome_config
        keys = list(population.population)
        population.population = {key: from_network(key, parent, config) for key in keys}
        config.node_indexer = itertools.count(1 + max(population.population[keys[0]].nodes))
        for key in keys[1:]:
            population.population[key].mutate(config)
        population.species.speciate(self._config, population.population, 0)


def _peek(owner: object, name: str) -> int:
    """Return the next number of a counter without advancing it."""
    number: int = next(getattr(owner, name))
    setattr(owner, name, itertools.count(number))
    return number


@contextlib.contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed the global generator, which neat-python uses, and restore the caller's state afterwards."""
    theirs = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(theirs)


def _config(setup: OptimizerConfig, outputs: int) -> Any:
    settings = setup.training.neat.model_dump()
    spread = {"init_mean": 0, "init_stdev": 1, "replace_rate": 0.05, "max_value": 100, "min_value": -100}
    fixed = {"init_mean": 1, "init_stdev": 0, "replace_rate": 0, "max_value": 1, "min_value": 1}
    fixed |= {"mutate_rate": 0, "mutate_power": 0}
    sections = {
        "NEAT": {
            "pop_size": setup.training.population,
            "fitness_criterion": "max",
            "fitness_threshold": 0,
            "no_fitness_termination": True,
            "reset_on_extinction": True,
        },
        "DefaultSpeciesSet": {"compatibility_threshold": settings.pop("compatibility_threshold")},
        "DefaultStagnation": {
            "species_fitness_func": "max",
            "max_stagnation": settings.pop("max_stagnation"),
            "species_elitism": 2,
        },
        "DefaultReproduction": {
            "elitism": settings.pop("elitism"),
            "survival_threshold": settings.pop("survival_threshold"),
            "min_species_size": 1,
        },
        "DefaultGenome": {
            **settings,
            **{f"{gene}_{name}": value for gene in ("weight", "bias") for name, value in spread.items()},
            **{f"{gene}_init_type": "gaussian" for gene in ("weight", "bias", "response")},
            **{f"response_{name}": value for name, value in fixed.items()},
            **{f"activation_{name}": "tanh" for name in ("default", "options")},
            **{f"aggregation_{name}": "sum" for name in ("default", "options")},
            **{f"{gene}_mutate_rate": 0 for gene in ("activation", "aggregation")},
            **{f"enabled_rate_to_{state}_add": 0 for state in ("true", "false")},
            "enabled_default": True,
            "enabled_mutate_rate": 0.01,
            "num_inputs": len(setup.inputs),
            "num_outputs": outputs,
            "num_hidden": 0,
            "feed_forward": True,
            "initial_connection": "full_direct",
            "single_structural_mutation": False,
            "structural_mutation_surer": "default",
            "compatibility_disjoint_coefficient": 1,
            "compatibility_weight_coefficient": 0.5,
        },
    }
    parser = configparser.ConfigParser()
    parser.read_dict(sections)
    with tempfile.TemporaryDirectory() as folder:  # neat-python reads its settings only from a file.
        path = Path(folder, "neat.ini")
        with path.open("w") as file:
            parser.write(file)
        kinds = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        return neat.Config(*kinds, str(path))


def to_network(genome: Any, config: Any, decoding: Decoding, aims: bool = False) -> NetworkSpec:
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
            activation = "logistic"  # The band is centred on 0.5.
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
        aims=aims,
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
