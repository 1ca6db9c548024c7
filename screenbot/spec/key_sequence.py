"""The controllers that play a key string."""

from typing import ClassVar, Literal

from screenbot.spec.base import Model
from screenbot.spec.key_strings import parse_keys
from screenbot.spec.network import Input, NetworkSpec


class KeySequenceSpec(Model):
    blind: ClassVar[bool] = True

    kind: Literal["keys"] = "keys"
    keys: str
    """A key string, in the letters of the genome's actions."""

    def misfit(self, sensors: tuple[Input, ...], actions: tuple[str, ...]) -> str | None:
        """Why it cannot serve these actions, if it cannot."""
        try:
            parse_keys(self.keys, actions)
        except ValueError as error:
            return str(error)
        return None


class PacedSequenceSpec(Model):
    """A key string whose loop is hurried or held back, step by step, by what the sensors read."""

    blind: ClassVar[bool] = False

    kind: Literal["paced"] = "paced"
    keys: str
    network: NetworkSpec
    """It has an output for each step of the loop. While that is x, the step passes e^x times as fast."""

    def misfit(self, sensors: tuple[Input, ...], actions: tuple[str, ...]) -> str | None:
        """Why it cannot serve these sensors and actions, if it cannot."""
        try:
            steps = len(parse_keys(self.keys, actions).loop)
        except ValueError as error:
            return str(error)
        if self.network.inputs != len(sensors):
            return f"the network has {self.network.inputs} inputs for {len(sensors)} sensors"
        if not steps or len(self.network.outputs) != steps:
            return f"the network has {len(self.network.outputs)} outputs for a loop of {steps} steps"
        return None
