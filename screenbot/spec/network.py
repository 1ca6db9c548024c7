"""Networks, and the values that they take in."""

import math
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import Model, Range, ValueName

Activation = Literal["identity", "tanh", "logistic", "relu"]
Decoding = Literal["strongest", "each", "band"]
MAX_NODES = 5_000


class Input(Model):
    """One value of an observation."""

    value: ValueName
    range: Range
    """The values that a network sees as -1 and 1."""
    missing: float
    """The value to use when it cannot be read."""
    clip: bool = True
    """Clip the value to its range."""
    ago: Annotated[float, Field(ge=0, le=10)] = 0
    """Take the value as it was this many seconds ago."""


def at_present(inputs: tuple[Input, ...]) -> tuple[Input, ...]:
    """Return each distinct input, with its `ago` set to 0."""
    return tuple(dict.fromkeys(each.model_copy(update={"ago": 0}) for each in inputs))


class Node(Model):
    bias: float
    activation: Activation
    sources: tuple[Annotated[int, Field(ge=0)], ...]
    """Indices into the inputs followed by the nodes."""
    weights: tuple[float, ...]


class NetworkSpec(Model):
    """A feed-forward network of any shape. A node takes from the inputs and from earlier nodes."""

    uses_sensors: ClassVar[bool] = True

    kind: Literal["network"] = "network"
    inputs: Annotated[int, Field(ge=0, le=MAX_NODES)]
    nodes: Annotated[tuple[Node, ...], Field(max_length=MAX_NODES)]
    outputs: tuple[Annotated[int, Field(ge=0)], ...]
    """Indices, counted as `sources` are."""
    decoding: Decoding
    """`strongest` holds the action with the largest output, if that is above 0. `each` holds every action
    whose output is above 0. `band` has one output: the first action above 0.55, the second below 0.45."""
    aims: bool = False
    """Two further outputs give the pointer's x and y, from -1 to 1 across the game."""

    @model_validator(mode="after")
    def _feeds_forward(self) -> Self:
        for index, node in enumerate(self.nodes):
            if len(node.sources) != len(node.weights):
                raise ValueError(f"node {index} needs one weight for each source")
            if any(source >= self.inputs + index for source in node.sources):
                raise ValueError(f"node {index} takes from a node that does not come before it")
        if any(output >= self.inputs + len(self.nodes) for output in self.outputs):
            raise ValueError("an output names a node that does not exist")
        return self

    @model_validator(mode="after")
    def _cannot_overflow(self) -> Self:
        bounds = [1.0] * self.inputs
        for index, node in enumerate(self.nodes):
            pairs = zip(node.sources, node.weights, strict=True)
            bound = abs(node.bias) + sum(abs(weight) * bounds[source] for source, weight in pairs)
            if not math.isfinite(bound):
                raise ValueError(f"node {index} has weights so large that they overflow")
            bounds.append(1 if node.activation in ("tanh", "logistic") else bound)
        return self

    def incompatibility(self, sensors: tuple[Input, ...], actions: tuple[str, ...]) -> str | None:
        """Return why the network does not fit these sensors and actions, or None if it does."""
        if self.inputs != len(sensors):
            return f"the network has {self.inputs} inputs for {len(sensors)} sensors"
        if len(self.outputs) != output_count(self.decoding, len(actions), self.aims):
            return f"the network has {len(self.outputs)} outputs for {len(actions)} actions"
        return None


def output_count(decoding: Decoding, actions: int, aims: bool = False) -> int:
    return (1 if decoding == "band" else actions) + 2 * aims
