"""CMA-ES over the network that paces a key string."""

import dataclasses
from collections.abc import Sequence

from pydantic import JsonValue

from screenbot.learn.learners.brief import Brief
from screenbot.learn.learners.cma import CmaLearner
from screenbot.learn.learners.keys.ga import checked_seeds
from screenbot.spec.errors import BadInputError
from screenbot.spec.key_sequence import PacedSequenceSpec
from screenbot.spec.key_strings import parse_keys
from screenbot.spec.network import NetworkSpec, Node


class PacedLearner:
    """Starts from a blind string, played just as it is, so feedback has only to improve on it."""

    def __init__(self, brief: Brief) -> None:
        first = brief.parent if isinstance(brief.parent, PacedSequenceSpec) else _unpaced(brief)
        self._keys = first.keys
        self._search = CmaLearner(dataclasses.replace(brief, parent=first.network))

    def ask(self) -> Sequence[PacedSequenceSpec]:
        return [PacedSequenceSpec(keys=self._keys, network=network) for network in self._search.ask()]

    def tell(self, fitnesses: Sequence[float]) -> None:
        self._search.tell(fitnesses)

    def state(self) -> JsonValue:
        return self._search.state()

    def restore(self, state: JsonValue) -> None:
        self._search.restore(state)


def _unpaced(brief: Brief) -> PacedSequenceSpec:
    seeds = checked_seeds(brief)
    if not seeds or not brief.inputs:
        raise BadInputError(
            "The learner paced needs an observation, and a key string to start from: give --genome or --keys."
        )
    if not (steps := len(parse_keys(seeds[0], brief.actions).loop)):
        raise BadInputError("The learner paced needs a key string with a loop.")
    inputs = len(brief.inputs)
    node = Node(bias=0, activation="identity", sources=tuple(range(inputs)), weights=(0,) * inputs)
    outputs = tuple(range(inputs, inputs + steps))
    network = NetworkSpec(inputs=inputs, nodes=(node,) * steps, outputs=outputs, decoding="each")
    return PacedSequenceSpec(keys=seeds[0], network=network)
