"""The genomes of ivanseidel/IAMDinosaur: a JSON array of networks, as the Synaptic library saves them."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from screenbot.spec.base import Model
from screenbot.spec.genome import Genome, Origin
from screenbot.spec.network import MAX_NODES, Input, NetworkSpec, Node
from screenbot.store.files import read_json, validated
from screenbot.store.importers.base import Importer

# A network sees each range as -1 to 1, which makes these distance / 180, size / 100 and speed / 180 - 1.5.
_SENSORS = (
    Input(value="beam.distance", range=(-180, 180), missing=180),
    Input(value="beam.size", range=(-100, 100), missing=0),
    Input(value="beam.speed", range=(90, 450), missing=270, clip=False),
)


class _Foreign(Model):
    model_config = ConfigDict(extra="ignore")


class _Neuron(_Foreign):
    bias: float
    layer: str | int
    squash: Literal["LOGISTIC"]


class _Connection(_Foreign):
    source: Annotated[int, Field(alias="from", ge=0)]
    to: int
    weight: float
    gater: None = None


class _Network(_Foreign):
    neurons: Annotated[tuple[_Neuron, ...], Field(max_length=MAX_NODES)]
    connections: tuple[_Connection, ...]

    @model_validator(mode="after")
    def _has_the_shape(self) -> Self:
        roles = [each.layer if each.layer in ("input", "output") else "hidden" for each in self.neurons]
        if roles != [*["input"] * len(_SENSORS), *["hidden"] * roles.count("hidden"), "output"]:
            raise ValueError(f"its neurons must be {len(_SENSORS)} inputs, any hidden ones, then one output")
        for each in self.connections:
            if not (each.source < each.to and len(_SENSORS) <= each.to < len(self.neurons)):
                raise ValueError(f"the connection from {each.source} to {each.to} leads to no later neuron")
        return self


def _genome(network: _Network) -> Genome:
    incoming = defaultdict(list)
    for connection in network.connections:
        incoming[connection.to].append(connection)
    nodes = tuple(
        Node(
            bias=neuron.bias,
            activation="logistic",
            sources=tuple(each.source for each in incoming[index]),
            weights=tuple(each.weight for each in incoming[index]),
        )
        for index, neuron in enumerate(network.neurons)
        if neuron.layer != "input"
    )
    last = len(network.neurons) - 1
    return Genome(
        game="dino",
        observation="iamdinosaur",
        sensors=_SENSORS,
        actions=("jump", "duck"),
        controller=NetworkSpec(inputs=len(_SENSORS), nodes=nodes, outputs=(last,), decoding="band"),
        trained=Origin(learner="IAMDinosaur"),
    )


def _read(path: Path) -> list[Genome]:
    networks = enumerate(read_json(path), start=1)
    return [_genome(validated(_Network, each, f"{path}: network {number}")) for number, each in networks]


IMPORTER = Importer("IAMDinosaur's JSON", lambda text: text.lstrip().startswith("["), _read)
